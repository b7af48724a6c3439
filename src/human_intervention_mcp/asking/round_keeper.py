"""Give a review the last round of each of its items, and keep this round for the next."""

import anyio.to_thread

from human_intervention_mcp.channels.warn_once import WarnOnce
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.form import NOTE, Form, Reply, ReviewItem
from human_intervention_mcp.model.rounds import Revision, Round
from human_intervention_mcp.storage import rounds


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
