"""Render a request through the templates."""

import colorsys
import os
import threading
import time
import zlib
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from human_intervention_mcp.config.settings import BrowserSettings
from human_intervention_mcp.lifecycle import wording
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model import hints
from human_intervention_mcp.model.entered import comment_label, own_rows
from human_intervention_mcp.model.form import Code, Context, Listing
from human_intervention_mcp.page import assets
from human_intervention_mcp.page.highlight import (
    highlighted_lines,
    lexing_deadline,
    terminal_html,
    visible,
)
from human_intervention_mcp.page.listing import listing_html
from human_intervention_mcp.page.markdown import as_source, render_markdown

# How many seconds Markdown may take beyond the lexers' time. The rest is shown as its source.
_PATIENCE = 5


@cache
def environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(assets.TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        styles=Markup(assets.styles()),
        scripts=list(assets.scripts()),
        wording=wording,
        hints=hints,
        in_inbox=False,
        inbox_icon=lambda: _icon_url("1f62d9", "?"),
        comment_label=comment_label,
        own_rows=own_rows,
    )
    environment.filters.update(icon=_icon, visible=lambda text: Markup(visible(text)))
    return environment


class View:
    """One request's HTML. Whatever is slow to render is rendered once."""

    def __init__(self, request: Request, settings: BrowserSettings) -> None:
        self._request = request
        self._settings = settings
        self._lock = threading.Lock()
        self._lexing_deadline = 0.0
        self._markdown: dict[str, Markup] = {}
        self._listings: dict[Listing, Markup] = {}
        self.images = request.form.images

    def render(self, template: str, **values: Any) -> str:
        request = self._request
        return (
            environment()
            .get_template(template)
            .render(
                view=self, request=request, form=request.form, settings=self._settings, **values
            )
        )

    def render_whole(self, template: str, **values: Any) -> str:
        """Render a page with the request's blocks. This can take seconds, so use a thread."""
        with self._lock:
            self._lexing_deadline = lexing_deadline()
            return self.render(template, **values)

    def markdown(self, text: str) -> Markup:
        if text not in self._markdown and time.thread_time() > self._lexing_deadline + _PATIENCE:
            self._markdown[text] = as_source(text)
        if text not in self._markdown:
            self._markdown[text] = render_markdown(text, self._lexing_deadline)
        return self._markdown[text]

    def listing(self, listing: Listing) -> Markup:
        if listing not in self._listings:
            self._listings[listing] = listing_html(listing, self._lexing_deadline)
        return self._listings[listing]

    def code(self, block: Code) -> Markup:
        lines = block.text.split("\n")
        return Markup("\n".join(highlighted_lines(lines, block.language, self._lexing_deadline)))

    def terminal(self, text: str) -> Markup:
        return terminal_html(text)


def _icon(context: Context) -> str:
    """Return the project's initial on a colour that stays the same for one running agent."""
    identity = ascii((os.getpid(), context.agent, context.project)).encode()
    colour = colorsys.hls_to_rgb(zlib.crc32(identity) % 360 / 360, 0.36, 0.62)
    initial = next((letter for letter in context.project if letter.isalnum()), "?").upper()
    return _icon_url("".join(f"{round(part * 255):02x}" for part in colour), initial)


def _icon_url(fill: str, initial: str) -> str:
    svg = environment().get_template("icon.svg").render(fill=fill, initial=initial)
    return "data:image/svg+xml," + quote(svg)


def warm_up() -> None:
    """Compile the templates and the Markdown parser, which the first page would wait for."""
    for name in environment().list_templates(filter_func=lambda name: "/" not in name):
        environment().get_template(name)
    render_markdown("*A* `page`", 0)
    assets.security_headers()
