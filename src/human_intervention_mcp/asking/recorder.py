"""What goes to disk about a request. A failure here is logged, and never costs an answer."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import anyio.to_thread

from human_intervention_mcp.channels.warn_once import WarnOnce
from human_intervention_mcp.config import limits
from human_intervention_mcp.lifecycle.describe import state_of, summary_of
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.form import Form, Markdown, NoReply, Reply
from human_intervention_mcp.storage import history, records, web_inbox

_RESULT_HEAD_START_SECONDS = 0.01  # the result goes out before the writing competes with it


class Recorder:
    def __init__(self) -> None:
        self._record_warning = WarnOnce("Open requests cannot be listed for `pending` and `inbox`")
        self._history_warning = WarnOnce("The history cannot be written")

    def note_open(self, request: Request) -> None:
        try:
            path = records.write(summary_of(request))
        except OSError as error:
            self._record_warning.report(str(error))
            return
        if request.form.notice:  # it can be read in the inbox even if we are killed
            self._report_to_inbox(request)
        request.on_end(lambda: self._note_end(request, path))

    def _note_end(self, request: Request, record: Path) -> None:
        self._report_to_inbox(request)
        _remove(record)
        if not request.is_finished:
            request.on_finish(lambda: self._report_to_inbox(request))

    def _report_to_inbox(self, request: Request) -> None:
        """Tell a running web inbox what it must know once the request's page has gone."""
        if web_inbox.presence() is None:
            return
        report: dict[str, object] = {
            "summary": asdict(summary_of(request)),
            "state": asdict(state_of(request)),
        }
        if request.form.notice:
            report["notice"] = _notice_text(request.form) or request.form.title
            # Only a notice whose process has ended is still worth the person's attention.
            report["is_dismissed"] = request.outcome not in (None, NoReply("shutdown"))
        try:
            web_inbox.leave_report(request.id, report)
        except OSError as error:
            self._record_warning.report(str(error))

    async def note_ended(self, request: Request) -> None:
        await asyncio.sleep(_RESULT_HEAD_START_SECONDS)
        try:
            await anyio.to_thread.run_sync(history.append, _entry(request), abandon_on_cancel=True)
        except OSError as error:
            self._history_warning.report(str(error))


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _entry(request: Request) -> dict[str, object]:
    """Describe how a request ended. What the person entered is left out altogether."""
    form, outcome, summary = request.form, request.outcome, summary_of(request)
    assert outcome
    assert request.ended_at
    entry: dict[str, object] = {
        "time": request.ended_at.isoformat(timespec="seconds"),
        "id": summary.id,
        "agent": summary.agent,
        "project": summary.project,
        "directory": summary.directory,
        "tool": summary.tool,
        "question": summary.title,
        "seconds": round((request.ended_at - request.opened_at).total_seconds(), 1),
    }
    if isinstance(outcome, Reply):
        by = outcome.by
        unnamed = "agent" if by.channel == "agent" else "person"
        entry.update(outcome=outcome.action.id, answered_by=by.name or unnamed, channel=by.channel)
    else:
        entry.update(outcome=outcome.reason, answered_by=None, channel=None)
    if form.takes_partial_answers:
        entry["answers_sent"] = request.sent_answers
    if request.delivery not in (None, "collected"):
        entry["ended_as"], entry["outcome"] = entry["outcome"], request.delivery
    if form.notice:  # it can outlive its server unread
        entry["notice"] = _notice_text(form)[: limits.HISTORY_NOTICE_CHARS]
    return entry


def _notice_text(form: Form) -> str:
    return "\n".join(block.text for block in form.blocks if isinstance(block, Markdown)).strip()
