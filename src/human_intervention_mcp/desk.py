"""The open requests of one process, and what outlives a call: drafts and uncollected outcomes."""

import asyncio
from collections.abc import Callable
from math import inf

from human_intervention_mcp import limits
from human_intervention_mcp.config.settings import ServerSettings
from human_intervention_mcp.errors import ToolError
from human_intervention_mcp.form import Form, NoReply
from human_intervention_mcp.ticket import Draft, Origin, Ticket

_LONGEST_HOLD_SECONDS = 24 * 3600


class Desk:
    """`present` puts a new ticket in front of the person, or raises `ToolError`."""

    def __init__(self, settings: ServerSettings, present: Callable[[Ticket], None]) -> None:
        self._settings = settings
        self._present = present
        self.open_tickets: dict[str, Ticket] = {}
        self.observers: list[Callable[[Ticket], None]] = []  # told of each request that ends
        self._drafts: dict[Origin, tuple[Form, Draft]] = {}
        self._held: dict[Ticket, asyncio.TimerHandle | None] = {}

    @property
    def longest_call(self) -> float | None:
        """How long a call can last and still return before the host gives up on it."""
        limit = self._settings.host_timeout_seconds
        return limit - min(10, limit * 0.15) if limit else None

    def open(self, form: Form, origin: Origin, started: float) -> Ticket:
        """Put a form to the person. `started` is when the call began, on the loop's clock."""
        self._make_room(form)
        ticket = Ticket(form, origin, *self._deadlines(form, started))
        try:
            self._present(ticket)
        except ToolError:
            ticket.end(NoReply("unreachable"))
            raise
        earlier_form, draft = self._drafts.pop(origin, (None, None))
        if draft and earlier_form and earlier_form.fields == form.fields:
            ticket.draft = draft
        self.open_tickets[ticket.id] = ticket
        ticket.on_end(lambda: self._ended(ticket))
        return ticket

    def hold(self, ticket: Ticket) -> None:
        """Keep a request whose call had to return, for the repeated call to rejoin."""
        self._held[ticket] = None

    def rejoin(self, origin: Origin) -> Ticket | None:
        """Hand a held request to a repeat of its call. Each hold is handed over once."""
        ticket = next((held for held in self._held if held.origin == origin), None)
        if ticket and (expiry := self._held.pop(ticket)):
            expiry.cancel()
        return ticket

    def abandon(self, ticket: Ticket) -> None:
        """The caller is gone. Even an answer that just missed it comes back as a draft."""
        ticket.end(NoReply("cancelled"))
        self._keep_draft(ticket)

    def close(self) -> None:
        for ticket in list(self.open_tickets.values()):
            ticket.end(NoReply("shutdown"))
        for ticket in list(self._held):
            self._expire(ticket)

    def _make_room(self, form: Form) -> None:
        notices = [ticket for ticket in self.open_tickets.values() if ticket.form.notice]
        waiting = len(self.open_tickets) - len(notices)
        if form.notice and len(notices) >= limits.OPEN_NOTICES:
            notices[0].end(NoReply("timeout"))
        if not form.notice and waiting >= self._settings.max_open_requests:
            raise ToolError(
                f"{waiting} requests are already waiting for the person "
                "(server.max_open_requests). Wait for an answer before asking more."
            )

    def _deadlines(self, form: Form, started: float) -> tuple[float | None, float | None]:
        """Return the deadline, and the latest that it can be moved to."""
        allowed = min(self._settings.response_timeout_seconds or inf, form.time_limit or inf)
        if form.notice or allowed == inf:
            return None, None
        if self.longest_call and allowed < (self._settings.host_timeout_seconds or 0):
            latest = None if form.time_limit else started + self.longest_call
            return started + min(allowed, self.longest_call), latest
        return started + allowed, None

    def _ended(self, ticket: Ticket) -> None:
        del self.open_tickets[ticket.id]
        if isinstance(ticket.outcome, NoReply):
            self._keep_draft(ticket)
        if ticket in self._held:
            self._await_collection(ticket)
        for observer in self.observers:
            observer(ticket)

    def _await_collection(self, ticket: Ticket) -> None:
        # An outcome at the last moment still gets one call's time to be collected.
        left = _LONGEST_HOLD_SECONDS if ticket.seconds_left is None else ticket.seconds_left
        seconds = max(left, self.longest_call or 0)
        self._held[ticket] = asyncio.get_running_loop().call_later(seconds, self._expire, ticket)
        uncollected = [held for held, expiry in self._held.items() if expiry]
        if len(uncollected) > limits.UNCOLLECTED_OUTCOMES:
            self._expire(uncollected[0])

    def _expire(self, ticket: Ticket) -> None:
        if expiry := self._held.pop(ticket):
            expiry.cancel()
        self._keep_draft(ticket)

    def _keep_draft(self, ticket: Ticket) -> None:
        if ticket.draft != Draft():
            self._drafts[ticket.origin] = (ticket.form, ticket.draft)
        if len(self._drafts) > limits.KEPT_DRAFTS:
            del self._drafts[next(iter(self._drafts))]
