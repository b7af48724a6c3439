"""What goes to disk about a request. A failure here is logged, and never costs an answer."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

import anyio.to_thread

from human_intervention_mcp import limits
from human_intervention_mcp.channels.faults import Faults
from human_intervention_mcp.form import Markdown, Reply
from human_intervention_mcp.storage import history
from human_intervention_mcp.storage.records import Record
from human_intervention_mcp.ticket import Ticket

_RESULT_HEAD_START_SECONDS = 0.01  # the result goes out before the writing competes with it


class Books:
    def __init__(self) -> None:
        self._record_faults = Faults("Open requests cannot be listed for `pending` and `inbox`")
        self._history_faults = Faults("The history cannot be written")

    def note_open(self, ticket: Ticket) -> None:
        record = Record(
            **_identity(ticket),
            opened_at=ticket.opened_at.isoformat(),
            title=ticket.form.title,
            url=ticket.url,
            local_url=ticket.local_url,
            pid=os.getpid(),
        )
        try:
            path = record.write()
        except OSError as error:
            self._record_faults.report(str(error))
        else:
            ticket.on_end(lambda: _remove(path))

    async def note_ended(self, ticket: Ticket) -> None:
        await asyncio.sleep(_RESULT_HEAD_START_SECONDS)
        try:
            await anyio.to_thread.run_sync(history.append, _entry(ticket), abandon_on_cancel=True)
        except OSError as error:
            self._history_faults.report(str(error))


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _identity(ticket: Ticket) -> dict[str, str]:
    context = ticket.form.context
    return {
        "id": ticket.id,
        "agent": context.agent,
        "project": context.project,
        "directory": context.directory,
        "tool": ticket.origin.tool,
    }


def _entry(ticket: Ticket) -> dict[str, object]:
    """Describe how a request ended. What the person entered is left out altogether."""
    form, outcome = ticket.form, ticket.outcome
    assert outcome
    assert ticket.ended_at
    by = outcome.by if isinstance(outcome, Reply) else None
    entry: dict[str, object] = {
        "time": ticket.ended_at.isoformat(timespec="seconds"),
        **_identity(ticket),
        "question": form.title,
        "outcome": outcome.action.id if isinstance(outcome, Reply) else outcome.reason,
        "answered_by": by and (by.name or ("agent" if by.channel == "agent" else "person")),
        "channel": by and by.channel,
        "seconds": round((ticket.ended_at - ticket.opened_at).total_seconds(), 1),
    }
    if form.piecemeal:
        entry["answers_sent"] = ticket.sent_answers
    if ticket.delivery in ("uncollected", "outdated"):
        entry["ended_as"], entry["outcome"] = entry["outcome"], ticket.delivery
    if form.notice:  # it can outlive its server unread
        text = "\n".join(block.text for block in form.blocks if isinstance(block, Markdown))
        entry["notice"] = text.strip()[: limits.HISTORY_NOTICE_CHARS]
    return entry
