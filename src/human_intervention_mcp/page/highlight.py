"""Code as HTML. Colours are classes, because the CSP forbids inline styles."""

import html
import re
import threading
import time
from itertools import pairwise

from human_intervention_mcp.page.lexer_process import Piece, lex
from human_intervention_mcp.text.terminal import INVISIBLE, code_point

# Past these bounds the code is still shown, only without colour.
_LONGEST_LEXED_LINE = 1_000
_LONGEST_LEXED_TEXT = 400_000
_LEXING_SECONDS = 2

_spent = threading.local()  # the CPU time that lexers have used on each thread's behalf


def visible(text: str) -> str:
    """Escape text, and show by name any character that would hide or reorder it."""
    return INVISIBLE.sub(_named, html.escape(text))


def _named(found: re.Match[str]) -> str:
    return f'<span class="invisible" data-code="{ord(found[0])}">{code_point(found[0])}</span>'


def highlighted_lines(lines: list[str], language: str, deadline: float) -> list[str]:
    """Return HTML for each line. `language` is a name such as python, or a file's name."""
    return [pieces_html(pieces, []) for pieces in coloured_lines(lines, language, deadline)]


def coloured_lines(lines: list[str], language: str, deadline: float) -> list[list[Piece]]:
    """Divide each line into pieces of one colour, until `deadline` on `work_clock`."""
    text = "\n".join(lines)
    longest = max(map(len, lines), default=0)
    fits = len(text) <= _LONGEST_LEXED_TEXT and longest <= _LONGEST_LEXED_LINE
    seconds = min(deadline - work_clock(), _LEXING_SECONDS)
    if not language or not fits or seconds <= 0:
        return [[("", line)] for line in lines]
    pieces, spent = lex(text + "\n", language, seconds)
    _spent.seconds = getattr(_spent, "seconds", 0) + spent
    coloured: list[list[Piece]] = [[]]
    for style, token in pieces:
        for index, piece in enumerate(token.split("\n")):
            if index:
                coloured.append([])
            if piece:
                coloured[-1].append((style, piece))
    return coloured[: len(lines)]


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


def work_clock() -> float:
    """Return this thread's CPU time and its lexers'. A busy machine thus shows the same page."""
    return time.thread_time() + float(getattr(_spent, "seconds", 0))


def lexing_deadline() -> float:
    return work_clock() + _LEXING_SECONDS


def span(classes: str, content: str) -> str:
    return f'<span class="{classes}">{content}</span>' if classes else content
