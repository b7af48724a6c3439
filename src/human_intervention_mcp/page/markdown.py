"""An agent's Markdown as HTML that can neither run nor fetch anything."""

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
_DIRECTED = {"p", "ul", "ol", "blockquote", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"}


def render_markdown(text: str, deadline: float) -> Markup:
    """Render `text`, colouring its code until `deadline` on this thread's CPU clock."""
    parser, env = _parser(), {"deadline": deadline}
    tokens = parser.parse(text, env)
    if is_inflated(tokens):
        return as_source(text)
    _fit_to_page(tokens)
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
        return f'<div class="code" data-copy><pre><code>{code}</code></pre></div>\n'

    code_block = fence

    def code_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"<code>{visible(tokens[idx].content)}</code>"

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        link = Token("link_open", "a", 1, attrs={"href": token.attrs["src"], **_LINK_ATTRIBUTES})
        label = escape(token.content or str(token.attrs["src"]))
        return f"<a{self.renderAttrs(link)}>Image: {label}</a>"

    def list_item_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        if "checked" not in (meta := tokens[idx].meta):
            return "<li>"
        state = 'checked aria-label="Done"' if meta["checked"] else 'aria-label="Not done"'
        return f'<li class="task"><input type="checkbox" disabled {state}> '

    def table_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return '<div class="table" tabindex="0"><table>'

    def table_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</table></div>"


@cache
def _parser() -> MarkdownIt:
    options = {"tasklists": True, "alerts": True, "breaks": True, "maxNesting": 30}
    return _Parser("js-default", options, renderer_cls=_Renderer)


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
