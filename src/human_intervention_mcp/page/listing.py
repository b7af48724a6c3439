"""A chunk of numbered lines as HTML. Thousands of rows are too many to go through a template."""

from itertools import groupby

from markupsafe import Markup

from human_intervention_mcp.model.listing import Listing
from human_intervention_mcp.page.highlight import pieces_html, visible
from human_intervention_mcp.text.changed_words import Spans, changed_words
from human_intervention_mcp.text.colouring import coloured_lines
from human_intervention_mcp.text.lexer_process import Piece
from human_intervention_mcp.text.lines import Line

_SIGNS = {"added": "+", "removed": "−"}


def plain_html(listing: Listing, chunk: range) -> Markup:
    """Render lines as one cheap text, which the script exchanges for rows when they come near."""
    texts = []
    for line in listing.lines[chunk.start : chunk.stop]:
        if not line.is_content:
            texts.append(line.text)
            continue
        gutter = "".join(f"{number or '':>5} " for number in _numbers(listing, line))
        texts.append(f"{gutter}{_SIGNS.get(line.kind, ' ')} {line.text}")
    text = "\n".join(texts)
    return Markup(f"<pre>{visible(text)}</pre>")


def rows_html(listing: Listing, chunk: range, deadline: float) -> Markup:
    """Render lines as rows that can be commented on, coloured until `deadline`."""
    lines = listing.lines[chunk.start : chunk.stop]
    coloured = _coloured(listing, lines, deadline)
    parts = []
    for is_change, run in groupby(range(len(lines)), lambda at: lines[at].kind in _SIGNS):
        positions = list(run)
        marks = _marks(lines, positions) if is_change else {}
        rows = "".join(
            _row(listing, chunk[at], pieces_html(coloured[at], marks.get(at, [])))
            for at in positions
        )
        parts.append(f'<div class="change">{rows}</div>' if is_change else rows)
    return Markup("".join(parts))


def _coloured(listing: Listing, lines: list[Line], deadline: float) -> list[list[Piece]]:
    coloured = []
    for is_content, run in groupby(lines, lambda line: line.is_content):
        together = list(run)
        language = together[0].file if listing.is_diff else listing.language
        texts = [line.text for line in together]
        coloured += coloured_lines(texts, language if is_content else "", deadline)
    return coloured


def _marks(lines: list[Line], positions: list[int]) -> dict[int, Spans]:
    """Pair a change's removed lines with its added ones, in order, and compare each pair."""
    removed = [at for at in positions if lines[at].kind == "removed"]
    added = [at for at in positions if lines[at].kind == "added"]
    marks = {}
    for old, new in zip(removed, added, strict=False):
        marks[old], marks[new] = changed_words(lines[old].text, lines[new].text)
    return marks


def _numbers(listing: Listing, line: Line) -> tuple[int | None, ...]:
    return (line.old, line.new) if listing.is_diff else (line.new,)


def _row(listing: Listing, index: int, code: str) -> str:
    line = listing.lines[index]
    if not line.is_content:
        return f'<div class="line-{line.kind}">{code}</div>'
    gutter = "".join(f'<span class="num">{n or ""}</span>' for n in _numbers(listing, line))
    classes = f"row {line.kind}{' crlf' if line.crlf else ''}"
    return f'<div class="{classes}" data-row="{index}">{gutter}<code>{code}</code></div>'
