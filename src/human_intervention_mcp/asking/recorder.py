"""What goes to disk about a request. A failure here is logged, and never costs an answer."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from human_intervention_mcp.asking.history_entry import history_entry, notice_text
from human_intervention_mcp.channels.warn_once import WarnOnce
from human_intervention_mcp.config.settings import HistorySettings
from human_intervention_mcp.lifecycle.describe import state_of, summary_of
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.form import NoReply
from human_intervention_mcp.storage import history, process_folders, records, web_inbox

_RESULT_HEAD_START_SECONDS = 0.01  # the result goes out before the writing competes with it


class Recorder:
    def __init__(self, settings: HistorySettings) -> None:
        self._settings = settings
        self._if_killed: dict[str, Path] = {}
        self._writer = ThreadPoolExecutor(1)  # several threads would append in any order
        self._record_warning = WarnOnce("Open requests cannot be listed for `pending` and `inbox`")
        self._history_warning = WarnOnce("The history cannot be written")

    def note_open(self, request: Request) -> None:
        try:
            path = records.write(summary_of(request))
        except OSError as error:
            self._record_warning.report(str(error))
            return
        self._prepare_for_a_kill(request)
        if request.form.notice:  # it can be read in the inbox even if we are killed
            self._report_to_inbox(request)
        request.on_end(lambda: self._note_end(request, path))

    def _note_end(self, request: Request, record: Path) -> None:
        self._report_to_inbox(request)
        if request.is_finished:
            _remove(record)
            return
        with suppress(OSError):
            record = records.mark_ended(record)
        request.on_finish(lambda: _remove(record))
        request.on_finish(lambda: self._report_to_inbox(request))
        later = asyncio.get_running_loop().call_later
        later(_RESULT_HEAD_START_SECONDS, self._prepare_for_a_kill, request)

    def _report_to_inbox(self, request: Request) -> None:
        """Tell a running web inbox what it must know once the request's page has gone."""
        if web_inbox.presence() is None:
            return
        report: dict[str, object] = {
            "summary": asdict(summary_of(request)),
            "state": asdict(replace(state_of(request), sent_entries=None)),
        }
        if request.form.notice:
            report["notice"] = notice_text(request.form) or request.form.title
            # Only a notice whose process has ended is still worth the person's attention.
            report["is_dismissed"] = request.outcome not in (None, NoReply("shutdown"))
        try:
            web_inbox.leave_report(request.id, report)
        except OSError as error:
            self._record_warning.report(str(error))

    def _prepare_for_a_kill(self, request: Request) -> None:
        if not self._settings.enabled or request.is_finished:
            return
        try:
            entry = history_entry(request, with_answers=self._settings.answers)
            self._if_killed[request.id] = process_folders.leave_history_entry(request.id, entry)
        except OSError as error:
            self._history_warning.report(str(error))

    async def note_finished(self, request: Request) -> None:
        """Write the request's line in the history."""
        await asyncio.sleep(_RESULT_HEAD_START_SECONDS)
        entry = history_entry(request, with_answers=self._settings.answers)
        if_killed = self._if_killed.pop(request.id, None)
        try:
            await asyncio.wrap_future(self._writer.submit(_append, entry, if_killed))
        except OSError as error:
            self._history_warning.report(str(error))


def _append(entry: dict[str, object], if_killed: Path | None) -> None:
    try:
        history.append(entry)
    finally:
        if if_killed:
            _remove(if_killed)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
