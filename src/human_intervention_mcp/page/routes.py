"""The routes of one request's page."""

from functools import partial

import anyio.to_thread
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, Router

from human_intervention_mcp import limits
from human_intervention_mcp.answers import InvalidAnswer
from human_intervention_mcp.config.settings import BrowserSettings
from human_intervention_mcp.form import Choice, Form, Reply, Responder, Toggle, walk
from human_intervention_mcp.page import assets
from human_intervention_mcp.page.view import View
from human_intervention_mcp.ticket import AlreadyEnded, Ticket


class Page:
    def __init__(self, ticket: Ticket, settings: BrowserSettings) -> None:
        self.ticket = ticket
        self.view = View(ticket, settings)


def _page(request: Request) -> Page:
    page: Page = request.scope["page"]
    return page


async def show(request: Request) -> Response:
    page = _page(request)
    if request.method == "GET":
        page.ticket.mark_reached()
    return await _form_response(page)


async def submit(request: Request) -> Response:
    page = _page(request)
    ticket = page.ticket
    async with request.form(
        max_fields=limits.POSTED_FIELDS, max_part_size=limits.PAGE_BODY_BYTES
    ) as posted:
        entries = _entries(ticket.form, posted)
        action = str(posted.get("status", ""))
    ticket.save_draft(entries)
    try:
        ticket.answer(action, entries, Responder("browser"))
    except InvalidAnswer as invalid:
        return await _form_response(page, invalid, 422)
    except AlreadyEnded:
        return await _form_response(page, None, 409)
    assert isinstance(ticket.outcome, Reply)
    return HTMLResponse(page.view.render("sent.html", reply=ticket.outcome, entries=entries))


async def image(request: Request) -> Response:
    images, index = _page(request).view.images, request.path_params["index"]
    if index >= len(images):
        raise HTTPException(404)
    return Response(images[index].data, media_type=images[index].mime_type)


async def script(request: Request) -> Response:
    if (source := assets.scripts().get(request.path_params["name"])) is None:
        raise HTTPException(404)
    return Response(source, media_type="text/javascript")


def _entries(form: Form, posted: FormData) -> dict[str, list[str]]:
    # Browsers leave out boxes that are not ticked, so for those, absent means cleared.
    entries: dict[str, list[str]] = {
        field.id: [] for field in walk(form.fields) if isinstance(field, Choice | Toggle)
    }
    for name, value in posted.multi_items():
        if isinstance(value, str):
            entries.setdefault(name, []).append(value)
    return entries


async def _form_response(
    page: Page, invalid: InvalidAnswer | None = None, status: int = 200
) -> Response:
    invalid = invalid or InvalidAnswer({})
    render = partial(page.view.render_form, draft=page.ticket.draft, invalid=invalid)
    return HTMLResponse(await anyio.to_thread.run_sync(render, abandon_on_cancel=True), status)


ROUTER = Router(
    [
        Route("/", show),
        Route("/", submit, methods=["POST"]),
        Route("/images/{index:int}", image),
        Route("/static/{name}", script),
    ],
    redirect_slashes=False,
)
