"""Routes that show the form and take its answer: as HTML, or as JSON for the page's script."""

from functools import partial

import anyio.to_thread
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from human_intervention_mcp import limits
from human_intervention_mcp.answers import InvalidAnswer
from human_intervention_mcp.config.settings import BROWSER_CHANNEL
from human_intervention_mcp.form import Choice, Image, Reply, Responder, Toggle, walk
from human_intervention_mcp.page.page import Page, page_of
from human_intervention_mcp.page.pictures import attach
from human_intervention_mcp.ticket import AlreadyEnded, Ticket


async def show(request: Request) -> Response:
    page = page_of(request)
    if request.method == "GET":
        page.ticket.mark_reached()
    return await _form(page, InvalidAnswer({}), 200)


async def submit(request: Request) -> Response:
    page = page_of(request)
    ticket = page.ticket
    try:
        entries = await _receive(request, ticket)
        action, pictures = "".join(entries.get("status", ())), _pictures(ticket, entries)
        channel = "inbox" if entries.get("via") == ["inbox"] else BROWSER_CHANNEL
        ticket.answer(action, entries, Responder(channel), pictures)
    except InvalidAnswer as invalid:
        return await _refusal(request, invalid, 422)
    except AlreadyEnded:
        return await _refusal(request, InvalidAnswer({}), 409)
    if not isinstance(ticket.outcome, Reply):  # some answers of a piecemeal form
        return _carry_on(request)
    page.winner = "".join(entries.get("tab", ()))
    render = partial(page.view.render, reply=ticket.outcome, entries=entries)
    if _wants_json(request):
        return JSONResponse({"receipt": render("receipt.html")})
    return HTMLResponse(render("sent.html"))


async def more_time(request: Request) -> Response:
    page = page_of(request)
    page.ticket.extend()
    if _wants_json(request):  # the script saves its own draft
        return _carry_on(request)
    try:
        await _receive(request, page.ticket)
    except InvalidAnswer as invalid:
        return await _refusal(request, invalid, 422)
    return _carry_on(request)


def _carry_on(request: Request) -> Response:
    if _wants_json(request):
        return JSONResponse({"errors": [], "state": page_of(request).state()})
    return RedirectResponse("./", 303)


async def _receive(request: Request, ticket: Ticket) -> dict[str, list[str]]:
    """Read the posted form, and keep it as the draft whatever becomes of it."""
    # Browsers leave out boxes that are not ticked, so for those, absent means cleared.
    entries: dict[str, list[str]] = {
        field.id: [] for field in walk(ticket.form.fields) if isinstance(field, Choice | Toggle)
    }
    entries |= {field.skip_id: [] for field in ticket.form.fields if ticket.form.piecemeal}
    uploads = []
    async with request.form(
        max_fields=limits.POSTED_FIELDS, max_part_size=limits.PAGE_BODY_BYTES
    ) as posted:
        for name, value in posted.multi_items():
            if not isinstance(value, UploadFile):
                entries.setdefault(name, []).append(value)
            elif value.filename:
                uploads.append((value.filename, await value.read()))
    # A settled question's controls are disabled, and so are not posted either.
    settled = {f.id for f in walk(f for f in ticket.form.fields if f.id in ticket.settled)}
    ticket.save_draft({name: texts for name, texts in entries.items() if name not in settled})
    if not _wants_json(request):  # without the script, unticking is how a picture is removed
        for name in ticket.draft.pictures.keys() - set(entries.get("picture", ())):
            del ticket.draft.pictures[name]
    problems = []
    for filename, data in uploads:
        try:
            entries.setdefault("picture", []).append(await attach(ticket, data))
        except ValueError as error:
            problems.append(f"{filename} {error}")
    if problems:
        raise InvalidAnswer({"": "; ".join(problems)})
    return entries


def _pictures(ticket: Ticket, entries: dict[str, list[str]]) -> tuple[Image, ...]:
    names = dict.fromkeys(entries.get("picture", ()))
    if ticket.is_open and names.keys() - ticket.draft.pictures.keys():
        raise InvalidAnswer({"": "A picture was removed in another tab. Remove it here too"})
    return tuple(picture for name, picture in ticket.draft.pictures.items() if name in names)


def _wants_json(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"


async def _refusal(request: Request, invalid: InvalidAnswer, status: int) -> Response:
    page = page_of(request)
    if _wants_json(request):
        errors = invalid.listed(page.ticket.form)
        return JSONResponse({"errors": errors, "state": page.state()}, status)
    return await _form(page, invalid, status)


async def _form(page: Page, invalid: InvalidAnswer, status: int) -> Response:
    # The thread gets a copy, since the loop goes on changing the draft.
    render = partial(page.view.render_form, draft=page.ticket.draft.copy(), invalid=invalid)
    return HTMLResponse(await anyio.to_thread.run_sync(render, abandon_on_cancel=True), status)
