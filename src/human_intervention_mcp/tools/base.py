"""What a tool is, and what it returns when nobody answers."""

import inspect
from dataclasses import dataclass
from typing import Any, ClassVar

import anyio.to_thread

from human_intervention_mcp.errors import NobodyAnswered, ToolError
from human_intervention_mcp.form import Form, Image, NoReply, Outcome, Reply
from human_intervention_mcp.ticket import Ticket
from human_intervention_mcp.tools.arguments import Arguments
from human_intervention_mcp.tools.call import Call

TIMED_OUT = (
    "Nobody answered in time. This is not permission: do not go ahead, and do not ask again. "
    "Stop, and report what you were waiting for."
)
PENDING = {
    "status": "pending",
    "message": (
        "The person has not answered yet, and the request is still open. This is not permission. "
        "Repeat this call now, unchanged, to keep waiting. Do nothing else first."
    ),
    "metadata": {"timed_out": False},
}


@dataclass(frozen=True)
class Result:
    value: Any
    images: tuple[Image, ...] = ()
    is_yes: bool = False  # a person agreed or answered; scripts branch on this
    note: str = ""  # the person's note, where `value` has no place for one


class Tool(Arguments):
    """A tool's arguments and behaviour. Its docstring is the description that the model reads."""

    name: ClassVar[str]
    use: ClassVar[str] = ""  # completes "Use NAME …" in the server's instructions
    always_load: ClassVar[bool] = False

    @classmethod
    def summary(cls) -> str:
        return " ".join((inspect.getdoc(cls) or "").split())

    async def run(self, call: Call) -> Result:
        raise NotImplementedError


class BlockingTool(Tool):
    """A tool that shows one form and returns when it has an outcome."""

    # The silences that its result can express. Any other is an error.
    reported: ClassVar[tuple[str, ...]] = ("timeout",)

    def form(self, call: Call) -> Form:
        """Build the form. This runs in a thread, so it may read files and decode pictures."""
        raise NotImplementedError

    def result(self, outcome: Outcome, ticket: Ticket) -> Any:
        raise NotImplementedError

    def reads_files(self) -> bool:
        """Whether the same arguments can come to ask about something else."""
        return False

    def is_yes(self, reply: Reply) -> bool:
        return reply.is_positive

    async def run(self, call: Call) -> Result:
        ticket = call.desk.rejoin(call.origin)
        try:
            if ticket is None:
                ticket = call.open(await self._build(call))
            elif self.reads_files() and not isinstance(ticket.outcome, NoReply):
                ticket = call.reopen_if_changed(ticket, await self._build(call))
            while ticket.is_open:
                await call.wait_for_end(ticket)
                if ticket.is_open:
                    break
                ticket = await self._check_files(call, ticket)
        except BaseException:
            if ticket:
                call.desk.abandon(ticket)
            raise
        if not ticket.is_open:
            call.desk.collect(ticket)
        return self._conclude(call, ticket)

    async def _build(self, call: Call) -> Form:
        return await anyio.to_thread.run_sync(self.form, call, abandon_on_cancel=True)

    async def _check_files(self, call: Call, ticket: Ticket) -> Ticket:
        """Ask afresh if a yes has just been given to files that have changed since."""
        if not self.reads_files() or values_of(ticket.outcome) is None:
            return ticket
        try:
            form = await self._build(call)
        except ToolError as error:
            if not ticket.form.verdicts:  # doing the step may well have removed its screenshot
                return ticket
            raise ToolError(
                f"A file changed during the review, so nothing is approved: {error}"
            ) from None
        return call.reopen_if_changed(ticket, form)

    def _conclude(self, call: Call, ticket: Ticket) -> Result:
        match outcome := ticket.outcome:
            case None if call.caller.is_anonymous:  # the repeat could be someone else's call
                call.desk.abandon(ticket)
                raise NobodyAnswered(
                    "Nobody answered within the host's limit, so do not go ahead. To wait longer, "
                    "this connection must send the headers x-agent-identity and x-agent-session-id."
                )
            case None:
                call.desk.hold(ticket)
                return Result(PENDING)
            case Reply():
                value = self.result(outcome, ticket)
                note = "" if isinstance(value, dict) else outcome.note.strip()
                return Result(value, outcome.attachments, self.is_yes(outcome), note)
            case NoReply() if outcome.reason in self.reported:
                return Result(self.result(outcome, ticket))
            case NoReply():
                raise NobodyAnswered(
                    outcome.detail or "The server stopped before anyone answered. Do not go ahead."
                )


def status_of(outcome: Outcome, **values: Any) -> dict[str, Any]:
    """Return the result shape that `core` and `review` share."""
    answered = isinstance(outcome, Reply)
    return {
        "status": outcome.action.id if isinstance(outcome, Reply) else "blocked",
        "message": outcome.note if isinstance(outcome, Reply) else TIMED_OUT,
        **values,
        "metadata": {"timed_out": not answered},
    }


def values_of(outcome: Outcome | None) -> dict[str, Any] | None:
    """Return the fields' values if the person pressed the primary button."""
    return dict(outcome.values) if isinstance(outcome, Reply) and outcome.is_positive else None
