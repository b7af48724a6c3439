"""Routes that keep an open tab and the server in step."""

import json
from collections.abc import AsyncIterator

from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from human_intervention_mcp.page.page import Page, page_of

_HEARTBEAT_SECONDS = 20  # proxies drop a silent stream
_ENTRIES = TypeAdapter(dict[str, list[str]])


async def save_draft(request: Request) -> Response:
    try:
        page_of(request).ticket.save_draft(_ENTRIES.validate_json(await request.body()))
    except ValidationError:
        raise HTTPException(400, "A draft maps each name to a list of texts.") from None
    return Response(status_code=204)


async def events(request: Request) -> Response:
    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(_states(page_of(request)), 200, headers, "text/event-stream")


async def _states(page: Page) -> AsyncIterator[str]:
    ticket = page.ticket
    while True:
        seen, state = ticket.version, page.state()
        yield f"data: {json.dumps(state)}\n\n"
        if state["ending"]:
            return
        await ticket.changed_since(seen, _HEARTBEAT_SECONDS)
