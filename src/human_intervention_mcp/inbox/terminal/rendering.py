"""An agent's text as rich renderables. It is never markup, and its control characters are named."""

import re
from itertools import groupby
from typing import ClassVar, Self, assert_never

from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.markdown import Markdown as RichMarkdown
from rich.markdown import MarkdownElement
from rich.padding import Padding
from rich.text import Text

from human_intervention_mcp.model import form
from human_intervention_mcp.text.colouring import coloured_lines, work_clock
from human_intervention_mcp.text.differences import unified_diff
from human_intervention_mcp.text.lines import Line, unix_newlines
from human_intervention_mcp.text.markdown import is_inflated, parse_markdown
from human_intervention_mcp.text.terminal import printable

_LINE_STYLES = {"added": "green", "removed": "red", "hunk": "cyan", "file": "bold", "note": "dim"}
_SIGNS = {"added": "+", "removed": "-", "context": " "}
_CODE_STYLES = {
    "c": "dim",
    "k": "magenta",
    "s": "yellow",
    "n": "bright_blue",
    "f": "bright_green",
    "t": "bright_cyan",
    "added": "green",
    "removed": "red",
}
_LONG_CODE_LINES = 10
_MOST_BLANK_LINES = 2
_LEXING_SECONDS = 0.3  # the inbox takes no key meanwhile


class _Fence(MarkdownElement):
    """Code that is already coloured. rich's own element would run a lexer with no time limit."""

    def __init__(self, code: Text) -> None:
        self._code = code

    @classmethod
    def create(cls, markdown: RichMarkdown, token: Token) -> Self:
        return cls(token.meta["code"])

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(self._code, 1)


class _Markdown(RichMarkdown):
    elements: ClassVar = RichMarkdown.elements | {"fence": _Fence, "code_block": _Fence}


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def markdown(text: str, *, is_document: bool = False) -> RenderableType:
    rendered = _Markdown("", hyperlinks=False)
    # rich's own parser hides raw HTML. And parsing can decode an escape, so cleaning comes after.
    rendered.parsed = parse_markdown(text, is_document=is_document)
    if is_inflated(rendered.parsed, text):
        return plain(text)
    _fit_to_rich(rendered.parsed)
    deadline = work_clock() + _LEXING_SECONDS
    for parent in rendered.parsed:
        if parent.type in ("fence", "code_block"):
            language = parent.info.partition(" ")[0]
            parent.meta["code"] = _code(parent.content.rstrip(), language, deadline)
        for token in (parent, *(parent.children or ())):
            token.content = printable(token.content)
            if token.type == "image":  # shown as its description, like a link
                token.type, token.tag, token.children = "text", "", None
                token.content = f"[image: {token.content}] {token.attrs['src']}"
    return rendered


def _code(text: str, language: str, deadline: float) -> Text:
    code = Text(tab_size=4)
    lines = coloured_lines(printable(text).split("\n"), language, deadline)
    for is_blank, group in groupby(lines, lambda line: not any(text.strip() for _, text in line)):
        run = list(group)
        if is_blank and len(run) > _MOST_BLANK_LINES:  # they would push what follows out of sight
            code.append(f"({len(run)} blank lines)\n", "reverse")
            continue
        for pieces in run:
            code.append_tokens((piece, _CODE_STYLES.get(style)) for style, piece in pieces)
            code.append("\n")
    code.remove_suffix("\n")
    return code


def _fit_to_rich(tokens: list[Token]) -> None:
    """Express alerts, tasks and bare links in the tokens that rich knows."""
    box = ""
    for token in tokens:
        token.type = token.type.replace("alert_title_", "paragraph_")
        token.type = token.type.replace("alert_", "blockquote_")
        if "checked" in token.meta:
            box = "[x] " if token.meta["checked"] else "[ ] "
        if token.children:  # rich would print a bare link's address twice
            token.children = [child for child in token.children if child.info != "auto"]
            if box:
                token.children.insert(0, Token("text", "", 0, content=box))
                box = ""


def block(content: form.Block) -> RenderableType:
    body: RenderableType
    heading = content.heading
    match content:
        case form.Markdown():
            body = markdown(content.text)
        case form.Code():
            body = _code(content.text, content.language, work_clock() + _LEXING_SECONDS)
            count = content.text.removesuffix("\n").count("\n") + 1
            if count > _LONG_CODE_LINES:
                heading = f"{heading} ({count} lines)" if heading else f"{count} lines"
        case form.Terminal():  # only colour codes pass, and rich turns those into styles
            pieces = re.split(r"(\x1b\[[0-9;]*m)", content.text)
            body = Text.from_ansi(
                "".join(p if n % 2 else printable(p) for n, p in enumerate(pieces))
            )
        case form.Image():
            body = Text(f"{content.width}×{content.height}. Open the page in a browser to see it.")
        case _:
            assert_never(content)
    return Group(plain(heading, "bold dim"), body) if heading else body


def line(shown: Line, comment: str = "") -> Text:
    gutter = "" if shown.number is None else f"{shown.number:>4} {_SIGNS.get(shown.kind, '')}"
    text = Text.assemble(
        (gutter, "dim"), plain(shown.text.expandtabs(4), _LINE_STYLES.get(shown.kind, ""))
    )
    return text + plain(f"\n     ↳ {comment}", "yellow") if comment else text


def changes(before: str, after: str) -> Text:
    diff = unified_diff(unix_newlines(before), unix_newlines(after), "", context=0)
    lines = diff.split("\n")[2:]  # without the two that name files
    colours = {"+": "green", "-": "red"}
    shown = [plain(text, colours.get(text[0], "cyan")) for text in lines]
    return Text("\n").join(shown) or Text("Nothing changed yet.", "dim")
