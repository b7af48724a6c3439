"""Code and terminal output as HTML. Colours are classes, because the CSP forbids inline styles."""

import html
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from human_intervention_mcp.text.terminal import INVISIBLE, code_point

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from rich.style import Style

# Some lexers are quadratic. Past these bounds the code is still shown, only without colour.
_LONGEST_LEXED_LINE = 1_000
_LONGEST_LEXED_TEXT = 400_000
_LEXING_SECONDS = 2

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
    text = "\n".join(lines)
    fits = (
        len(text) <= _LONGEST_LEXED_TEXT and max(map(len, lines), default=0) <= _LONGEST_LEXED_LINE
    )
    lexer = _lexer(language) if language and fits and time.thread_time() < deadline else None
    if lexer is None:
        return [visible(line) for line in lines]
    rendered: list[list[str]] = [[]]
    for style, token in _tokens(lexer, text, deadline):
        for index, piece in enumerate(token.split("\n")):
            if index:
                rendered.append([])
            if piece:
                rendered[-1].append(_span(style, visible(piece)))
    return ["".join(pieces) for pieces in rendered[: len(lines)]]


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


def _span(classes: str, content: str) -> str:
    return f'<span class="{classes}">{content}</span>' if classes else content


def terminal_html(output: str) -> Markup:
    """Render settled terminal output with its ANSI colours."""
    if "\x1b" not in output:
        return Markup(visible(output))
    from rich.ansi import AnsiDecoder

    decoder, lines = AnsiDecoder(), []
    for line in map(decoder.decode_line, output.split("\n")):
        plain, pieces, position = line.plain, [], 0
        for start, end, style in line.spans:
            classes = "" if isinstance(style, str) else _ansi_classes(style)
            pieces += [visible(plain[position:start]), _span(classes, visible(plain[start:end]))]
            position = end
        lines.append("".join(pieces) + visible(plain[position:]))
    return Markup("\n".join(lines))


def _ansi_classes(style: "Style") -> str:
    from rich.color import ColorSystem

    classes = [name for name in ("bold", "italic", "underline") if getattr(style, name)]
    # A background shows as an inverted label: arbitrary pairs of colours can be unreadable.
    background = style.bgcolor if style.bgcolor and not style.bgcolor.is_default else None
    if (colour := background or style.color) and not colour.is_default:
        classes.append(f"ansi{(colour.downgrade(ColorSystem.STANDARD).number or 0) % 8}")
    if background or style.reverse:
        classes.append("inverse")
    return " ".join(classes)
