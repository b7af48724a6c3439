"""Numbered lines as HTML. Only the first chunks are rendered with the page."""

from collections.abc import Iterable
from itertools import groupby

from markupsafe import Markup

from human_intervention_mcp.model.listing import Comment, Listing
from human_intervention_mcp.page.diff_files import File, files_of, tree_of
from human_intervention_mcp.page.highlight import pieces_html, visible
from human_intervention_mcp.text.colouring import coloured_lines
from human_intervention_mcp.text.differences import Spans, changed_words
from human_intervention_mcp.text.lexer_process import Piece
from human_intervention_mcp.text.lines import Line

_SIGNS = {"added": "+", "removed": "−"}
_ROWS_AT_FIRST = 600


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


class ListingView:
    def __init__(self) -> None:
        self._files: dict[Listing, list[File]] = {}
        self._rows: dict[tuple[Listing, range], Markup] = {}
        self._rows_left = _ROWS_AT_FIRST

    def start_page(self) -> None:
        self._rows_left = _ROWS_AT_FIRST

    def files(self, listing: Listing) -> list[File]:
        if listing not in self._files:
            self._files[listing] = files_of(listing)
        return self._files[listing]

    def is_rendered_at_once(self, chunk: range, comments: Iterable[Comment], hidden: bool) -> bool:
        """Decide on a chunk, in the page's order. A comment needs its rows, wherever it is."""
        if any(comment.span[0] in chunk or comment.span[-1] in chunk for comment in comments):
            return True
        if hidden or self._rows_left <= 0:
            return False
        self._rows_left -= len(chunk)
        return True

    def rows(self, listing: Listing, chunk: range, deadline: float) -> Markup:
        if (listing, chunk) not in self._rows:
            self._rows[listing, chunk] = rows_html(listing, chunk, deadline)
        return self._rows[listing, chunk]

    plain = staticmethod(plain_html)
    tree = staticmethod(tree_of)
