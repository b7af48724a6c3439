"""Code as HTML. Colours are classes, because the CSP forbids inline styles."""

import html
import re
from itertools import pairwise

from human_intervention_mcp.text.colouring import coloured_lines
from human_intervention_mcp.text.lexer_process import Piece
from human_intervention_mcp.text.terminal import INVISIBLE, code_point

_MOST_NAMED = 200  # in one stretch of text, since a name makes a character fifty times as long


def visible(text: str) -> str:
    """Escape text, and show by name or by a mark any character that would hide or reorder it."""
    named = INVISIBLE.sub(_named, html.escape(text), count=_MOST_NAMED)
    return INVISIBLE.sub("\N{REPLACEMENT CHARACTER}", named)


def _named(found: re.Match[str]) -> str:
    return f'<span class="invisible">{code_point(found[0])}</span>'


def highlighted_lines(lines: list[str], language: str, deadline: float) -> list[str]:
    """Return HTML for each line. `language` is a name such as python, or a file's name."""
    return [pieces_html(pieces, []) for pieces in coloured_lines(lines, language, deadline)]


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
