"""Routes for the agent's screenshot and the person's attachments."""

import anyio.to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from human_intervention_mcp.form import Image
from human_intervention_mcp.page.page import page_of
from human_intervention_mcp.ticket import Ticket


async def screenshot(request: Request) -> Response:
    images = dict(enumerate(page_of(request).view.images))
    return _response(images.get(request.path_params["index"]))


async def upload(request: Request) -> Response:
    try:
        return JSONResponse({"name": await attach(page_of(request).ticket, await request.body())})
    except ValueError as error:
        return JSONResponse({"problem": str(error)}, 422)


async def attachment(request: Request) -> Response:
    pictures, name = page_of(request).ticket.draft.pictures, request.path_params["name"]
    if request.method == "DELETE":
        pictures.pop(name, None)
        return Response(status_code=204)
    return _response(pictures.get(name))


async def attach(ticket: Ticket, data: bytes) -> str:
    """Re-encode a picture into the draft. `ValueError` completes "The picture …"."""
    from human_intervention_mcp.images import as_attachment  # Pillow is slow to import

    if not ticket.form.takes_pictures:
        raise ValueError("cannot be attached to this kind of request")
    return ticket.attach(await anyio.to_thread.run_sync(as_attachment, data))


def _response(image: Image | None) -> Response:
    if image is None:
        raise HTTPException(404)
    return Response(image.data, media_type=image.mime_type)
