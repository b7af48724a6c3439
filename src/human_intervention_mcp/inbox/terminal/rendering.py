"""An agent's text as rich renderables. It is never markup, and its control characters are named."""

import difflib
import re

from markdown_it.token import Token
from rich.console import Group, RenderableType
from rich.markdown import Markdown as RichMarkdown
from rich.syntax import Syntax
from rich.text import Text

from human_intervention_mcp.model import form
from human_intervention_mcp.text.lines import Line
from human_intervention_mcp.text.markdown import is_inflated, parse_markdown
from human_intervention_mcp.text.terminal import printable

_LINE_STYLES = {"added": "green", "removed": "red", "hunk": "cyan", "file": "bold", "note": "dim"}
_SIGNS = {"added": "+", "removed": "-", "context": " "}


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def markdown(text: str) -> RenderableType:
    rendered = RichMarkdown("", hyperlinks=False, code_theme="ansi_dark")
    # rich's own parser hides raw HTML. And parsing can decode an escape, so cleaning comes after.
    rendered.parsed = parse_markdown(text)
    if is_inflated(rendered.parsed):
        return plain(text)
    _fit_to_rich(rendered.parsed)
    for parent in rendered.parsed:
        for token in (parent, *(parent.children or ())):
            token.content = printable(token.content)
            if token.type == "image":  # shown as its description, like a link
                token.type, token.tag, token.children = "text", "", None
                token.content = f"[image: {token.content}] {token.attrs['src']}"
    return rendered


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
    match content:
        case form.Markdown():
            body = markdown(content.text)
        case form.Code():
            body = Syntax(
                printable(content.text),
                content.language or "text",
                theme="ansi_dark",
                word_wrap=True,
            )
        case form.Terminal():  # only colour codes pass, and rich turns those into styles
            pieces = re.split(r"(\x1b\[[0-9;]*m)", content.text)
            body = Text.from_ansi(
                "".join(p if n % 2 else printable(p) for n, p in enumerate(pieces))
            )
        case form.Image():
            body = Text(f"{content.width}×{content.height}. Open the page in a browser to see it.")
    return Group(plain(content.heading, "bold dim"), body) if content.heading else body


def line(shown: Line, comment: str = "") -> Text:
    gutter = "" if shown.number is None else f"{shown.number:>4} {_SIGNS.get(shown.kind, '')}"
    text = Text.assemble(
        (gutter, "dim"), plain(shown.text.expandtabs(4), _LINE_STYLES.get(shown.kind, ""))
    )
    return text + plain(f"\n     ↳ {comment}", "yellow") if comment else text


def changes(before: str, after: str) -> Text:
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))[
        2:
    ]
    colours = {"+": "green", "-": "red"}
    shown = [plain(text, colours.get(text[0], "cyan")) for text in lines]
    return Text("\n").join(shown) or Text("Nothing changed yet.", "dim")
