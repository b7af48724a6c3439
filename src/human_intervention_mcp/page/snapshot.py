"""The form and its draft as JSON, for the terminal inbox."""

from dataclasses import dataclass, replace
from functools import cache

from pydantic import TypeAdapter
from starlette.requests import Request
from starlette.responses import Response

from human_intervention_mcp.form import Form, Image
from human_intervention_mcp.page import wording
from human_intervention_mcp.page.page import page_of


@dataclass(frozen=True)
class Snapshot:
    form: Form
    entries: dict[str, list[str]]
    pictures: list[str]
    revision: int = 0
    asked_again: str = ""


@cache
def snapshot_adapter() -> TypeAdapter[Snapshot]:
    return TypeAdapter(Snapshot)


async def snapshot(request: Request) -> Response:
    ticket = page_of(request).ticket
    ticket.mark_reached()
    blocks = (replace(b, data=b"") if isinstance(b, Image) else b for b in ticket.form.blocks)
    form, draft = replace(ticket.form, blocks=tuple(blocks)), ticket.draft
    body = snapshot_adapter().dump_json(
        Snapshot(
            form, draft.entries, list(draft.pictures), draft.revision, wording.asked_again(ticket)
        )
    )
    return Response(body, media_type="application/json")


async def shown(request: Request) -> Response:
    page_of(request).ticket.mark_reached()
    return Response(status_code=204)
