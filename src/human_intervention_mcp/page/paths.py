"""Completion for path fields. It lists names, and never anything inside a file."""

import os
from itertools import islice

from starlette.exceptions import HTTPException
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse, Response

from human_intervention_mcp.model.form import Text, walk
from human_intervention_mcp.page.page import page_of

_MOST_SCANNED = 20_000
_MOST_OFFERED = 50


def complete_path(http: HttpRequest) -> Response:
    """Not async, so that Starlette runs it in a thread: a network folder can be slow."""
    form = page_of(http).request.form
    if not any(isinstance(f, Text) and f.style == "path" for f in walk(form.fields)):
        raise HTTPException(404)
    typed = http.query_params.get("typed", "")
    start = os.path.basename(typed)
    folder = typed.removesuffix(start)
    try:
        path = os.path.join(form.context.directory, os.path.expanduser(folder))
        with os.scandir(path) as listing:
            names = [
                folder + entry.name + (os.sep if os.path.isdir(entry) else "")
                for entry in islice(listing, _MOST_SCANNED)
                if _is_offered(entry.name, start)
            ]
    except (OSError, ValueError):
        names = []
    return JSONResponse(sorted(names)[:_MOST_OFFERED])


def _is_offered(name: str, start: str) -> bool:
    is_hidden = name.startswith(".") and not start
    return name.lower().startswith(start.lower()) and name.isprintable() and not is_hidden
