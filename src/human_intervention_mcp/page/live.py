"""Routes that keep an open tab and the server in step."""

import json
from collections.abc import AsyncIterator

from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from human_intervention_mcp.entered import own_rows
from human_intervention_mcp.page.page import Page, page_of
from human_intervention_mcp.page.posted import writer_of

# Browsers open six connections to a port. One has to stay free for the answer.
STREAMS_PER_PORT = 5
_HEARTBEAT_SECONDS = 20  # proxies drop a silent stream
_ENTRIES = TypeAdapter(dict[str, list[str]])


async def save_draft(request: Request) -> Response:
    """Save a tab's changes, and tell it of those that other tabs have made."""
    ticket = page_of(request).ticket
    writer = writer_of(request.query_params)
    try:
        entries = _ENTRIES.validate_json(await request.body())
    except ValidationError:
        raise HTTPException(400, "A draft maps each name to a list of texts.") from None
    if entries:
        ticket.save_draft(entries, writer)
    newer = ticket.draft.unseen_by(writer)
    described = {row.name: row.text for row in own_rows(ticket.form.fields, newer)}
    return JSONResponse({"revision": ticket.draft.revision, "newer": newer, "described": described})


async def current_state(request: Request) -> Response:
    return JSONResponse(page_of(request).state())


async def events(request: Request) -> Response:
    headers, page = {"X-Accel-Buffering": "no"}, page_of(request)
    is_browser = request.headers.get("accept") == "text/event-stream"
    if is_browser and sum(p.streams for p in request.scope["pages"].values()) >= STREAMS_PER_PORT:
        once = f"data: {json.dumps(page.state() | {'poll': True})}\n\n"
        return Response(once, media_type="text/event-stream")
    return StreamingResponse(_states(page), 200, headers, "text/event-stream")


async def _states(page: Page) -> AsyncIterator[str]:
    ticket = page.ticket
    page.streams += 1
    try:
        while True:
            seen, state = ticket.version, page.state()
            yield f"data: {json.dumps(state)}\n\n"
            if state["finished"]:
                return
            await ticket.changed_since(seen, _HEARTBEAT_SECONDS)
    finally:
        page.streams -= 1
