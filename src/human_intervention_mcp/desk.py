"""The open requests of one process, and what outlives a call: drafts and uncollected outcomes."""

import asyncio
from collections.abc import Callable
from math import inf

from human_intervention_mcp import limits
from human_intervention_mcp.config.settings import ServerSettings
from human_intervention_mcp.draft import Draft
from human_intervention_mcp.errors import ToolError
from human_intervention_mcp.form import Form, NoReply
from human_intervention_mcp.ticket import Origin, Ticket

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
        self._held_past_deadline: set[Ticket] = set()

    @property
    def longest_call(self) -> float | None:
        """How long a call can last and still return before the host gives up on it."""
        limit = self._settings.host_timeout_seconds
        return limit - min(10, limit * 0.15) if limit else None

    def open(self, form: Form, origin: Origin, started: float) -> Ticket:
        """Put a form to the person. `started` is when the call began, on the loop's clock."""
        self._make_room(form)
        ticket = Ticket(form, origin, *self._deadlines(form, origin, started))
        try:
            self._present(ticket)
        except ToolError:
            ticket.end(NoReply("unreachable"))
            raise
        if origin in self._drafts:
            earlier, draft = self._drafts.pop(origin)
            ticket.draft = draft.carried_over(earlier, form)
            if earlier != form:
                ticket.replaces = earlier
        self.open_tickets[ticket.id] = ticket
        ticket.on_end(lambda: self._ended(ticket))
        return ticket

    def hold(self, ticket: Ticket, *, past_deadline: bool = False) -> None:
        """Keep a request that no call is waiting on, so that a later one can collect it."""
        self._held[ticket] = None
        if past_deadline:
            self._held_past_deadline.add(ticket)

    def rejoin(self, origin: Origin) -> Ticket | None:
        """Hand a held request to a repeat of its call. Each hold is handed over once."""
        ticket = next((held for held in self._held if held.origin == origin), None)
        if ticket:
            self._release(ticket)
        return ticket

    def collect(self, ticket: Ticket) -> None:
        """The caller has been given the outcome."""
        self._release(ticket)
        ticket.finish("collected")

    def abandon(self, ticket: Ticket) -> None:
        """The caller is gone. Even an answer that just missed it comes back as a draft."""
        ticket.end(NoReply("cancelled"))
        self._expire(ticket)

    def outdate(self, ticket: Ticket) -> None:
        """What the request shows has changed, so no answer to it counts. Its words are kept."""
        ticket.end(NoReply("outdated"))
        ticket.finish("outdated")
        self._drafts[ticket.origin] = (ticket.form, ticket.draft)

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

    def _deadlines(
        self, form: Form, origin: Origin, started: float
    ) -> tuple[float | None, float | None]:
        """Return the deadline, and the latest that it can be moved to."""
        allowed = min(self._settings.response_timeout_seconds or inf, form.time_limit or inf)
        if form.notice or allowed == inf:
            return None, None
        deadline = started + allowed
        latest: float | None
        if not origin.has_host:
            latest = inf
        elif not self.longest_call:  # the host's limit is unknown
            latest = None
        elif allowed < (self._settings.host_timeout_seconds or 0):
            latest = started + self.longest_call
            deadline = min(deadline, latest)
        else:  # the call returns `pending` and is repeated, for as long as it takes
            latest = inf if origin.can_rejoin else None
        return deadline, None if form.time_limit else latest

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
        left = ticket.seconds_left
        if left is None or ticket in self._held_past_deadline:
            left = _LONGEST_HOLD_SECONDS
        seconds = max(left, self.longest_call or 0)
        self._held[ticket] = asyncio.get_running_loop().call_later(seconds, self._expire, ticket)
        uncollected = [held for held, expiry in self._held.items() if expiry]
        if len(uncollected) > limits.UNCOLLECTED_OUTCOMES:
            self._expire(uncollected[0])

    def _expire(self, ticket: Ticket) -> None:
        self._release(ticket)
        ticket.finish("uncollected")
        self._keep_draft(ticket)

    def _release(self, ticket: Ticket) -> None:
        self._held_past_deadline.discard(ticket)
        if expiry := self._held.pop(ticket, None):
            expiry.cancel()

    def _keep_draft(self, ticket: Ticket) -> None:
        if ticket.draft.entries or ticket.draft.pictures:
            self._drafts[ticket.origin] = (ticket.form, ticket.draft)
        if len(self._drafts) > limits.KEPT_DRAFTS:
            del self._drafts[next(iter(self._drafts))]
