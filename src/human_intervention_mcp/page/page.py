"""What the routes share about one request's page."""

from dataclasses import dataclass
from typing import Any

from starlette.requests import Request

from human_intervention_mcp.page import wording
from human_intervention_mcp.page.view import View
from human_intervention_mcp.ticket import Ticket


@dataclass
class Page:
    ticket: Ticket
    view: View
    winner: str = ""  # the mark of the tab whose answer was taken
    streams: int = 0

    def state(self) -> dict[str, Any]:
        """Return what an open tab needs to stay current."""
        ticket = self.ticket
        return {
            "secondsLeft": ticket.seconds_left,
            "canExtend": ticket.can_extend,
            "ending": wording.ending(ticket.outcome) if ticket.outcome else None,
            "winner": self.winner,
            "remaining": wording.remaining(ticket),
            "settled": {
                field.id: wording.settlement(field, ticket.settled[field.id])
                for field in ticket.form.fields
                if field.id in ticket.settled
            },
        }


def page_of(request: Request) -> Page:
    page: Page = request.scope["page"]
    return page
