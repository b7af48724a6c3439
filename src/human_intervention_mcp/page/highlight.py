"""Code as HTML. Colours are classes, because the CSP forbids inline styles."""

import html
import re
from itertools import groupby, pairwise

from human_intervention_mcp.text.colouring import coloured_lines
from human_intervention_mcp.text.lexer_process import Piece
from human_intervention_mcp.text.terminal import INVISIBLE, code_point

_MOST_NAMED = 200  # in one stretch of text, since a name makes a character fifty times as long
_MOST_BLANK_LINES = 4
_BLANK = re.compile(r"[ \t]*")


def visible(text: str, invisible: re.Pattern[str] = INVISIBLE) -> str:
    """Escape text, and show by name or by a mark any character that would hide or reorder it."""
    named = invisible.sub(_named, html.escape(text), count=_MOST_NAMED)
    return invisible.sub("\N{REPLACEMENT CHARACTER}", named)


def _named(found: re.Match[str]) -> str:
    return f'<span class="invisible">{code_point(found[0])}</span>'


def code_html(lines: list[str], language: str, deadline: float) -> str:
    """Return lines as HTML. `language` is a name such as python, or a file's name.

    A long run of blank lines is counted instead, or it could push what follows out of sight.
    """
    parts = []
    pairs = zip(lines, coloured_lines(lines, language, deadline), strict=True)
    for is_blank, run in groupby(pairs, lambda pair: _BLANK.fullmatch(pair[0]) is not None):
        rendered = [pieces_html(pieces, []) for _, pieces in run]
        text = "\n".join(rendered)
        if is_blank and len(rendered) > _MOST_BLANK_LINES:  # the hidden text is for copying
            count = f"{len(rendered):,} blank lines"
            text = f'<span class="gap" data-count="{count}"><span hidden>{text}</span></span>'
        parts.append(text)
    return "\n".join(parts)


def pieces_html(pieces: list[Piece], marked: list[tuple[int, int]]) -> str:
    """Return a line's HTML, with these stretches of its characters marked."""
    edges = [edge for stretch in marked for edge in stretch]
    parts = []
    position = 0
    for style, text in pieces:
        end = position + len(text)
        cuts = [position, *(edge for edge in edges if position < edge < end), end]
        for start, stop in pairwise(cuts):
            part = span(style, visible(text[start - position : stop - position]))
            is_marked = any(first <= start < last for first, last in marked)
            parts.append(f"<mark>{part}</mark>" if is_marked else part)
        position = end
    return "".join(parts).replace("</mark><mark>", "")


def span(classes: str, content: str) -> str:
    return f'<span class="{classes}">{content}</span>' if classes else content
