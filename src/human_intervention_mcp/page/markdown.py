"""An agent's Markdown as HTML that can neither run nor fetch anything."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

from human_intervention_mcp.page.highlight import highlighted_lines, visible
from human_intervention_mcp.text.markdown import is_inflated

_LINK_ATTRIBUTES = {"target": "_blank", "rel": "noopener noreferrer"}
_COMMENTED = {"paragraph_open", "heading_open", "list_item_open", "tr_open", "fence", "code_block"}
_DIRECTED = {"p", "ul", "ol", "blockquote", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"}


def render_markdown(text: str, deadline: float, with_lines: bool = False) -> Markup:
    """Render `text`, colouring its code until `deadline` on this thread's CPU clock.

    `with_lines` gives each block the indexes of its first and last source lines, for comments.
    """
    if with_lines:
        text = re.sub(r"\r(?!\n)", " ", text)  # the parser would count a line that listings do not
    parser, env = _parser(), {"deadline": deadline}
    tokens = parser.parse(text, env)
    if is_inflated(tokens):
        return as_source(text)
    _fit_to_page(tokens)
    if with_lines:
        _note_source_lines(tokens, text.split("\n"))
    return Markup(parser.renderer.render(tokens, parser.options, env))


def as_source(text: str) -> Markup:
    return Markup(f'<pre class="plain">{visible(text)}</pre>')


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802 - the library's name
        return url.strip().lower().startswith(("http://", "https://", "mailto:"))


class _Renderer(RendererHTML):
    """Each method renders the token type that it is named after."""

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        language = next(iter(token.info.split()), "")
        lines = token.content.removesuffix("\n").split("\n")
        code = "\n".join(highlighted_lines(lines, language, env["deadline"]))
        place = self.renderAttrs(token)
        return f'<div class="code" data-copy{place}><pre><code>{code}</code></pre></div>\n'

    code_block = fence

    def code_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"<code>{visible(tokens[idx].content)}</code>"

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        link = Token("link_open", "a", 1, attrs={"href": token.attrs["src"], **_LINK_ATTRIBUTES})
        label = escape(token.content or str(token.attrs["src"]))
        return f"<a{self.renderAttrs(link)}>Image: {label}</a>"

    def list_item_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        meta, lines = tokens[idx].meta, self.renderAttrs(tokens[idx])
        if "checked" not in meta:
            return f"<li{lines}>"
        state = 'checked aria-label="Done"' if meta["checked"] else 'aria-label="Not done"'
        return f'<li class="task"{lines}><input type="checkbox" disabled {state}> '

    def table_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return '<div class="table" tabindex="0"><table>'

    def table_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</table></div>"


@cache
def _parser() -> MarkdownIt:
    options = {"tasklists": True, "alerts": True, "breaks": True, "maxNesting": 30}
    return _Parser("js-default", options, renderer_cls=_Renderer)


def _note_source_lines(tokens: list[Token], source: list[str]) -> None:
    for token in tokens:
        if token.map and token.type in _COMMENTED:
            first, last = token.map[0], min(token.map[1], len(source)) - 1
            while last > first and not source[last].strip():
                last -= 1
            token.attrs.update({"data-first": first, "data-last": last})


def _fit_to_page(tokens: list[Token]) -> None:
    open_levels: list[str] = []
    for index, token in enumerate(tokens):
        if token.nesting == 1 and token.tag in _DIRECTED:
            token.attrs["dir"] = "auto"
        if style := token.attrs.pop("style", None):  # the CSP would block it
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        if token.type == "heading_open":  # the page has its h1, and levels must not be skipped
            open_levels = [*(tag for tag in open_levels if tag < token.tag), token.tag]
            token.tag = tokens[index + 2].tag = f"h{min(6, len(open_levels) + 1)}"
        if token.type == "th_open" and not tokens[index + 1].content:
            token.tag = tokens[index + 2].tag = "td"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs.update(_LINK_ATTRIBUTES)
