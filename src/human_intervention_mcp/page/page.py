"""What the routes share about one request's page."""

from dataclasses import dataclass
from typing import Any

from starlette.requests import Request

from human_intervention_mcp.entered import Row
from human_intervention_mcp.page import wording
from human_intervention_mcp.page.view import View
from human_intervention_mcp.ticket import Ticket


@dataclass
class Page:
    ticket: Ticket
    view: View
    accepted: str = ""  # the attempt whose answer was taken last, as its tab named it
    receipt: list[Row] | None = None  # set once an answer through this page has ended the request
    streams: int = 0

    def state(self) -> dict[str, Any]:
        """Return what an open tab needs to stay current."""
        ticket = self.ticket
        settled = [field for field in ticket.form.fields if field.id in ticket.settled]
        return {
            "secondsLeft": ticket.seconds_left,
            "canExtend": ticket.can_extend,
            "ending": None if ticket.is_open else wording.ending(ticket),
            "delivery": wording.delivery(ticket) if ticket.delivery else None,
            "finished": ticket.is_finished,
            "accepted": self.accepted,
            "answeredHere": self.receipt is not None,
            "draftRevision": ticket.draft.revision,
            "remaining": wording.remaining(ticket),
            "settled": {field.id: wording.settlement(ticket, field) for field in settled},
            "settledEntries": ticket.settled_entries(),
        }


def page_of(request: Request) -> Page:
    page: Page = request.scope["page"]
    return page
