"""Code as HTML. Colours are classes, because the CSP forbids inline styles."""

import html
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from human_intervention_mcp.text.terminal import INVISIBLE, code_point

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Some lexers are quadratic. Past these bounds the code is still shown, only without colour.
_LONGEST_LEXED_LINE = 1_000
_LONGEST_LEXED_TEXT = 400_000
_LEXING_SECONDS = 2

Piece = tuple[str, str]  # a colour's class, and text

_TOKEN_CLASSES = (
    ("Token.Comment", "c"),
    ("Token.Keyword.Constant", "n"),
    ("Token.Keyword", "k"),
    ("Token.Operator.Word", "k"),
    ("Token.Literal.String", "s"),
    ("Token.Literal.Number", "n"),
    ("Token.Name.Builtin", "n"),
    ("Token.Name.Attribute", "n"),
    ("Token.Name.Function", "f"),
    ("Token.Name.Class", "f"),
    ("Token.Name.Decorator", "f"),
    ("Token.Name.Tag", "t"),
    ("Token.Generic.Inserted", "added"),
    ("Token.Generic.Deleted", "removed"),
    ("Token.Generic.Heading", "n"),
    ("Token.Generic.Subheading", "n"),
)


def visible(text: str) -> str:
    """Escape text, and show by name any character that would hide or reorder it."""
    return INVISIBLE.sub(_named, html.escape(text))


def _named(found: re.Match[str]) -> str:
    return f'<span class="invisible" data-code="{ord(found[0])}">{code_point(found[0])}</span>'


def highlighted_lines(lines: list[str], language: str, deadline: float) -> list[str]:
    """Return HTML for each line. `language` is a name such as python, or a file's name."""
    return [pieces_html(pieces, []) for pieces in coloured_lines(lines, language, deadline)]


def coloured_lines(lines: list[str], language: str, deadline: float) -> list[list[Piece]]:
    """Divide each line into pieces of one colour, until `deadline` on this thread's CPU clock."""
    text = "\n".join(lines)
    longest = max(map(len, lines), default=0)
    fits = len(text) <= _LONGEST_LEXED_TEXT and longest <= _LONGEST_LEXED_LINE
    lexer = _lexer(language) if language and fits and time.thread_time() < deadline else None
    if lexer is None:
        return [[("", line)] for line in lines]
    coloured: list[list[Piece]] = [[]]
    for style, token in _tokens(lexer, text, deadline):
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


def lexing_deadline() -> float:
    # CPU time, so that a machine that is busy with a build still shows the same page.
    return time.thread_time() + _LEXING_SECONDS


def _tokens(lexer: "Lexer", text: str, deadline: float) -> Iterator[tuple[str, str]]:
    """Yield pieces that always add up to `text`, even if the lexer drops or rewrites some."""
    text, position = text + "\n", 0
    styles: dict[object, str] = {}
    for _, kind, token in lexer.get_tokens_unprocessed(text):
        if time.thread_time() > deadline or not text.startswith(token, position):
            break
        if kind not in styles:
            matching = (style for name, style in _TOKEN_CLASSES if str(kind).startswith(name))
            styles[kind] = next(matching, "")
        position += len(token)
        yield styles[kind], token
    yield "", text[position:]


@lru_cache(maxsize=256)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    try:
        return (get_lexer_for_filename if "." in language else get_lexer_by_name)(language)
    except ClassNotFound:
        return None


def span(classes: str, content: str) -> str:
    return f'<span class="{classes}">{content}</span>' if classes else content
