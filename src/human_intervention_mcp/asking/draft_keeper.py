"""Keep each request's draft on disk as it is typed, until its answer has been delivered."""

import anyio.to_thread

from human_intervention_mcp.channels.warn_once import WarnOnce
from human_intervention_mcp.lifecycle.request import Request, until
from human_intervention_mcp.model.caller import Origin
from human_intervention_mcp.model.draft import Draft
from human_intervention_mcp.model.form import Reply
from human_intervention_mcp.storage import drafts

_GATHERING_SECONDS = 0.05  # an answer that is collected at once is never written at all


class DraftKeeper:
    def __init__(self) -> None:
        self._warning = WarnOnce("Drafts cannot be kept on disk")
        self._latest: dict[Origin, Request] = {}

    def restore(self, request: Request) -> None:
        """Give a new request the draft that an earlier process kept for it."""
        # If a twin is here, the draft on disk is that one's, and the registry knows it better.
        has_twin = request.origin in self._latest
        self._latest[request.origin] = request
        kept = None if has_twin else drafts.load(request.origin, request.form)
        if kept:
            request.take_draft(*kept)

    async def follow(self, request: Request) -> None:
        try:
            await self._write_changes(request)
        finally:
            if self._latest.get(request.origin) is request:
                del self._latest[request.origin]

    async def _write_changes(self, request: Request) -> None:
        written = _unsent(request)

        def has_news() -> bool:
            return request.is_finished or _unsent(request) != written

        while not request.is_finished:
            await until([request], has_news)
            await until([request], lambda: request.is_finished, _GATHERING_SECONDS)
            if isinstance(request.outcome, Reply) and request.delivery == "collected":
                break
            if _unsent(request) != written:
                written = _unsent(request)
                await self._write(request, written)
        is_delivered = isinstance(request.outcome, Reply) and request.delivery == "collected"
        if is_delivered and written != Draft():
            await anyio.to_thread.run_sync(drafts.delete, request.origin)
        elif not is_delivered and _unsent(request) != written:
            await self._write(request, _unsent(request))

    async def _write(self, request: Request, draft: Draft) -> None:
        try:
            await anyio.to_thread.run_sync(drafts.save, request.origin, request.form, draft)
        except OSError as error:
            self._warning.report(str(error))


def _unsent(request: Request) -> Draft:
    """Copy the draft, without the questions of a questionnaire that are already settled."""
    settled = request.settled_entries()
    entries = {name: texts for name, texts in request.draft.entries.items() if name not in settled}
    return Draft(entries, dict(request.draft.pictures))
