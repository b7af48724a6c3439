"""Keep each request's draft on disk as it is typed, until its answer has been delivered."""

from functools import partial

import anyio.to_thread

from human_intervention_mcp.channels.warn_once import WarnOnce
from human_intervention_mcp.lifecycle.request import Request, until
from human_intervention_mcp.model.draft import Draft
from human_intervention_mcp.model.form import Reply
from human_intervention_mcp.storage import drafts

_GATHERING_SECONDS = 0.05  # an answer that is collected at once is never written at all


class DraftKeeper:
    def __init__(self) -> None:
        self._warning = WarnOnce("Drafts cannot be kept on disk")
        self._followed: set[Request] = set()

    def restore(self, request: Request) -> None:
        """Give a new request the draft that an earlier process kept for it."""
        # If a twin is here, the draft on disk is that one's, and the registry knows it better.
        has_twin = any(other.origin == request.origin for other in self._followed)
        self._followed.add(request)
        kept = None if has_twin else drafts.load(request.origin, request.form)
        if kept:
            request.take_draft(*kept)

    async def follow(self, request: Request) -> None:
        try:
            await self._write_changes(request)
        finally:
            self._followed.discard(request)

    async def _write_changes(self, request: Request) -> None:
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
                save = partial(
                    drafts.save, request.origin, request.form, written, is_first=is_first
                )
                try:
                    await anyio.to_thread.run_sync(save)
                    is_first = False
                except OSError as error:
                    self._warning.report(str(error))
        if _is_delivered(request) and (not is_first or written != Draft()):
            await anyio.to_thread.run_sync(drafts.delete, request.origin)


def _is_delivered(request: Request) -> bool:
    return isinstance(request.outcome, Reply) and request.delivery == "collected"


def _unsent(request: Request) -> Draft:
    """Copy the draft, without the questions of a questionnaire that are already settled."""
    settled = request.settled_entries()
    entries = {name: texts for name, texts in request.draft.entries.items() if name not in settled}
    return Draft(entries, dict(request.draft.pictures))
