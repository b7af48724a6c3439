"""Routes that show the form and take its answer: as HTML, or as JSON for the page's script."""

import secrets
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import anyio.to_thread
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from human_intervention_mcp.answers import InvalidAnswer, WouldDrop
from human_intervention_mcp.draft import Writer
from human_intervention_mcp.entered import Row, same_texts, sent_rows
from human_intervention_mcp.form import NOTE, Reply
from human_intervention_mcp.page.page import Page, page_of
from human_intervention_mcp.page.posted import Posted, receive, submission_of
from human_intervention_mcp.ticket import AlreadyEnded

_NO_ERRORS = InvalidAnswer({})


async def show(request: Request) -> Response:
    page = page_of(request)
    if request.method == "GET":
        page.ticket.mark_reached()
    if page.receipt is not None:
        return HTMLResponse(page.view.render("sent.html", rows=page.receipt))
    return await _form(page, None, 200)


async def submit(request: Request) -> Response:
    page = page_of(request)
    ticket = page.ticket
    posted = await receive(request, ticket)
    try:
        ticket.answer(submission_of(request, ticket, posted))
    except InvalidAnswer as invalid:
        return await _refusal(request, posted, 422, invalid)
    except WouldDrop as dropping:
        return await _ask_first(request, posted, dropping.rows)
    except AlreadyEnded:
        return await _refusal(request, posted, 409, _NO_ERRORS)
    page.accepted = posted.text("attempt")
    if not isinstance(ticket.outcome, Reply):  # some answers of a piecemeal form
        return await _carry_on(request, posted)
    entries = posted.entries | {NOTE: [ticket.outcome.note]}
    fields = ticket.outcome.action.needs(ticket.form)
    page.receipt = sent_rows((f for f in fields if f.id not in ticket.settled), entries)
    await ticket.allow_collection()
    if _wants_json(request):
        receipt = page.view.render("receipt.html", rows=page.receipt)
        return JSONResponse({"receipt": receipt, "state": page.state()})
    return HTMLResponse(page.view.render("sent.html", rows=page.receipt))


async def more_time(request: Request) -> Response:
    page = page_of(request)
    page.ticket.extend()
    if _wants_json(request):  # the script saves its own draft
        return JSONResponse({"errors": [], "state": page.state()})
    posted = await receive(request, page.ticket)
    if posted.picture_problems:
        return await _form(page, posted, 422, InvalidAnswer({"": posted.picture_problems[0]}))
    return await _carry_on(request, posted)


def _wants_json(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"


async def _carry_on(request: Request, posted: Posted) -> Response:
    page = page_of(request)
    if _wants_json(request):
        return JSONResponse({"errors": [], "state": page.state()})
    if _disputed(page, posted):  # loading the page again would show the other tab's words instead
        return await _form(page, posted, 200)
    return RedirectResponse("./", 303)


async def _refusal(
    request: Request, posted: Posted, status: int, invalid: InvalidAnswer
) -> Response:
    page = page_of(request)
    if _wants_json(request):
        errors = invalid.listed(page.ticket.form)
        return JSONResponse({"errors": errors, "state": page.state()}, status)
    return await _form(page, posted, status, invalid)


async def _ask_first(request: Request, posted: Posted, rows: list[Row]) -> Response:
    """Show what the button would leave out, and offer to send it in the note."""
    page = page_of(request)
    unsent = {"action": page.ticket.form.action(posted.text("status")), "rows": rows}
    if not _wants_json(request):
        return await _form(page, posted, 422, unsent=unsent)
    message = "That button would leave out some of what you entered"
    reply = {
        "errors": InvalidAnswer({"": message}).listed(page.ticket.form),
        "unsent": [asdict(row) for row in rows],
        "question": page.view.render("unsent.html", unsent=unsent),
        "state": page.state(),
    }
    return JSONResponse(reply, 422)


def _disputed(page: Page, posted: Posted) -> dict[str, list[str]]:
    """Return this tab's entries for the controls that hold newer ones in the draft."""
    return {
        name: posted.entries[name]
        for name, newer in page.ticket.draft.unseen_by(posted.writer).items()
        if name in posted.entries and not same_texts(newer, posted.entries[name])
    }


async def _form(
    page: Page,
    posted: Posted | None,
    status: int,
    invalid: InvalidAnswer = _NO_ERRORS,
    unsent: dict[str, Any] | None = None,
) -> Response:
    draft = page.ticket.draft.copy()  # for the thread, since the loop goes on changing the draft
    writer = Writer(secrets.token_hex(6), draft.revision)
    if posted:
        own = _disputed(page, posted)
        draft.entries |= own
        writer = replace(writer, tab=posted.writer.tab or writer.tab, disputed=frozenset(own))
    draft.entries |= page.ticket.settled_entries()
    render = partial(
        page.view.render_form, draft=draft, writer=writer, invalid=invalid, unsent=unsent
    )
    return HTMLResponse(await anyio.to_thread.run_sync(render, abandon_on_cancel=True), status)
