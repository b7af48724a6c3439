"""What a tool is, and what it returns when nobody answers."""

import inspect
from dataclasses import dataclass
from typing import Any, ClassVar

import anyio.to_thread

from human_intervention_mcp.errors import NobodyAnswered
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
            if ticket is None or self.reads_files():
                form = await anyio.to_thread.run_sync(self.form, call, abandon_on_cancel=True)
                if ticket and ticket.form.fields != form.fields:
                    call.desk.abandon(ticket)  # its answer is about what the files held before
                    ticket = None
                ticket = ticket or call.open(form)
            await call.wait_for_end(ticket)
        except BaseException:
            if ticket:
                call.desk.abandon(ticket)
            raise
        return self._conclude(call, ticket)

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
                return Result(
                    self.result(outcome, ticket), outcome.attachments, self.is_yes(outcome)
                )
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


def values_of(outcome: Outcome) -> dict[str, Any] | None:
    """Return the fields' values if the person pressed the primary button."""
    return dict(outcome.values) if isinstance(outcome, Reply) and outcome.is_positive else None
