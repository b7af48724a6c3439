"""Keep on disk what a person has written: a request's draft, and the last round of a review."""

from functools import partial
from itertools import count
from pathlib import Path

import anyio.to_thread

from human_intervention_mcp.channels.warn_once import WarnOnce
from human_intervention_mcp.lifecycle.request import Request, until
from human_intervention_mcp.model.draft import Draft
from human_intervention_mcp.model.form import NOTE, Form, Reply, ReviewItem
from human_intervention_mcp.model.rounds import Revision, Round
from human_intervention_mcp.storage import drafts, rounds

_GATHERING_SECONDS = 0.05  # an answer that is collected at once is never written at all


class DraftKeeper:
    def __init__(self) -> None:
        self._warning = WarnOnce("Drafts cannot be kept on disk")
        self._folders: dict[Request, Path] = {}  # of the requests that are still followed

    def restore(self, request: Request) -> None:
        """Give a new request a folder of its own, and any draft that was left for it."""
        in_use = {folder for other, folder in self._folders.items() if not other.is_finished}
        try:
            folders = (drafts.own_folder(request.origin, twin) for twin in count())
            folder = next(folder for folder in folders if folder not in in_use)
        except OSError as error:
            self._warning.report(str(error))
            return
        # A request that has only just ended has a newer draft in memory than the one on disk.
        if folder not in self._folders.values():
            drafts.adopt(folder)
            if kept := drafts.load(folder, request.form):
                request.take_draft(*kept)
        self._folders[request] = folder

    async def follow(self, request: Request) -> None:
        if request not in self._folders:
            return
        try:
            await self._write_changes(request, self._folders[request])
        finally:
            del self._folders[request]

    async def _write_changes(self, request: Request, folder: Path) -> None:
        written = _unsent(request)
        is_first = True

        def has_news() -> bool:
            return request.is_finished or _unsent(request) != written

        while not (request.is_finished and _unsent(request) == written):
            await until([request], has_news)
            await until([request], lambda: request.is_finished, _GATHERING_SECONDS)
            if _is_delivered(request):
                break
            if _unsent(request) != written:
                written = _unsent(request)
                save = partial(drafts.save, folder, request.form, written, is_first=is_first)
                try:
                    await anyio.to_thread.run_sync(save)
                    is_first = False
                except OSError as error:
                    self._warning.report(str(error))
        if _is_delivered(request) and (not is_first or written != Draft()):
            await anyio.to_thread.run_sync(drafts.delete, folder)


def _is_delivered(request: Request) -> bool:
    return isinstance(request.outcome, Reply) and request.delivery == "collected"


def _unsent(request: Request) -> Draft:
    """Copy the draft, without the questions of a questionnaire that are already settled."""
    settled = request.settled_entries()
    entries = {name: texts for name, texts in request.draft.entries.items() if name not in settled}
    return Draft(entries, dict(request.draft.pictures))


class RoundKeeper:
    def __init__(self) -> None:
        self._warning = WarnOnce("A review cannot be kept for its next round")

    def restore(self, request: Request) -> None:
        for item in request.form.review_items:
            earlier = rounds.load(request.origin, item.key)
            if earlier and earlier.is_earlier_version_of(_title(request.form, item), item.subject):
                request.revisions[item.id] = Revision(earlier, item.subject)

    async def keep(self, request: Request) -> None:
        """Keep a round that has been answered, here or in the host's terminal."""
        outcome = request.outcome
        if not outcome or not (isinstance(outcome, Reply) or outcome.reason == "withdrawn"):
            return
        kept = {}
        for item in request.form.review_items:
            said = (row for row in request.sent if row.name.partition("-")[0] in (item.id, NOTE))
            title, subject = _title(request.form, item), item.subject
            kept[item.key] = Round(title, subject.text, tuple(subject.files), tuple(said))
        try:
            await anyio.to_thread.run_sync(rounds.save, request.origin, kept)
        except OSError as error:
            self._warning.report(str(error))


def _title(form: Form, item: ReviewItem) -> str:
    return f"{form.title}: {item.label}"
