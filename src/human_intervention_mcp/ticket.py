"""One open request: its deadline, its draft, and its single outcome."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from human_intervention_mcp import limits
from human_intervention_mcp.answers import InvalidAnswer, is_filled, read_pieces, read_values
from human_intervention_mcp.form import (
    Action,
    Entries,
    Field,
    Form,
    Image,
    NoReply,
    Outcome,
    Reply,
    Responder,
    Settled,
    is_drafted,
    walk,
)
from human_intervention_mcp.storage.secret_files import with_secrets_filed

MORE_TIME_SECONDS = 900
TYPING_MARGIN_SECONDS = 120


class AlreadyEnded(Exception):
    """The request had its outcome before this answer arrived."""


@dataclass(frozen=True)
class Origin:
    """Which call a request came from. A call that is repeated has an equal origin."""

    caller: str
    tool: str
    digest: str
    session_id: str = ""
    run_id: str = ""
    channels: tuple[str, ...] = ()  # where it is sent; none means everywhere


@dataclass
class Draft:
    """What the person has entered and not sent."""

    entries: dict[str, list[str]] = field(default_factory=dict)
    pictures: dict[str, Image] = field(default_factory=dict)

    def copy(self) -> "Draft":
        return Draft(dict(self.entries), dict(self.pictures))

    def shown_in(self, control: Field) -> list[str]:
        return self.entries.get(control.id, control.initial())


class Ticket:
    """Every change is synchronous, so of two that race, exactly one comes first."""

    def __init__(
        self, form: Form, origin: Origin, deadline: float | None, latest: float | None = None
    ) -> None:
        self.id = secrets.token_hex(6)
        self.form = form
        self.origin = origin
        self.opened_at = datetime.now(UTC)
        self.url = self.local_url = ""
        self.draft = Draft()
        self.outcome: Outcome | None = None
        self.ended_at: datetime | None = None
        self.settled: dict[str, Settled] = {}
        self.reached = False  # it has been shown to a person
        self.touched = False  # and they have started on it
        self.version = 0  # counts changes
        self.deadline = deadline
        self._latest = latest  # how far the deadline may move
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._watchers: list[Callable[[], object]] = []
        self._start_timer()

    @property
    def is_open(self) -> bool:
        return self.outcome is None

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(0, self.deadline - self._loop.time())

    @property
    def can_extend(self) -> bool:
        return self.is_open and (self.deadline or 0) < (self._latest or 0)

    def watch(self, watcher: Callable[[], object]) -> Callable[[], None]:
        """Call `watcher` after every change; return the function that stops this."""
        self._watchers.append(watcher)
        return lambda: self._watchers.remove(watcher) if watcher in self._watchers else None

    def on_end(self, callback: Callable[[], object]) -> None:
        self.watch(lambda: self.is_open or callback())

    async def until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        """Wait for `condition` or the end of the request. False means that `seconds` ran out."""
        return await until([self], lambda: condition() or not self.is_open, seconds)

    async def changed_since(self, version: int, seconds: float) -> None:
        await self.until(lambda: self.version != version, seconds)

    def mark_reached(self) -> None:
        if self.is_open and not self.reached:
            self.reached = True
            self._changed()

    def save_draft(self, entries: Entries) -> None:
        """Remember entries, except secrets and consent. A field not mentioned stays as it was."""
        kept = {f.id for f in walk(self.form.fields) if is_drafted(f)}
        kept |= {field.skip_id for field in self.form.fields}
        commented = {item.comments_id for item in self.form.verdicts}
        given = {
            name: list(texts)
            for name, texts in entries.items()
            if name in kept or name.rpartition("-")[0] in commented
        }
        self.draft.entries |= given
        self.touched = True
        self._move_deadline(self._loop.time() + TYPING_MARGIN_SECONDS)

    def attach(self, picture: Image) -> str:
        """Add a picture to the draft and return its name. Raises `ValueError` if it is full."""
        if len(self.draft.pictures) >= limits.ATTACHMENTS:
            raise ValueError(f"is one too many: attach at most {limits.ATTACHMENTS}")
        name = secrets.token_hex(6)
        self.draft.pictures[name] = picture
        self.touched = True
        return name

    def extend(self) -> None:
        self.touched = True
        self._move_deadline((self.deadline or 0) + MORE_TIME_SECONDS)

    def answer(
        self, action_id: str, entries: Entries, by: Responder, pictures: tuple[Image, ...] = ()
    ) -> None:
        """Take an answer, or raise `InvalidAnswer` or `AlreadyEnded`."""
        if not self.is_open:
            raise AlreadyEnded
        action = self.form.action(action_id)
        if action is None:
            labels = ", ".join(known.label for known in self.form.actions)
            raise InvalidAnswer({"": f"Press one of these buttons: {labels}"})
        if self.form.piecemeal and action.tone == "primary":
            self.settle(read_pieces(self.form, entries, by))
        else:
            self.end(Reply(action, self._values(action, entries, bool(pictures)), by, pictures))

    def settle(self, pieces: dict[str, Settled]) -> None:
        """Settle fields of a piecemeal form. The last one ends the request."""
        if late := [name for name in pieces if name in self.settled]:
            raise InvalidAnswer(dict.fromkeys(late, "This one was already settled. Send the rest"))
        self.settled |= pieces
        last = next(iter(pieces.values()))
        if len(self.settled) < len(self.form.fields):
            self._changed()
        elif last.status == "cancelled":
            self.end(NoReply("cancelled"))
        else:
            self.end(Reply(self.form.actions[0], {}, last.by))

    def end(self, outcome: Outcome) -> None:
        """Set the outcome, unless there already is one."""
        if not self.is_open:
            return
        self.outcome, self.ended_at = outcome, datetime.now(UTC)
        if self._timer:
            self._timer.cancel()
        self._changed()
        self._watchers.clear()

    def _values(self, action: Action, entries: Entries, has_pictures: bool) -> dict[str, Any]:
        fields = action.needs(self.form)
        values = read_values(self.form, fields, entries)
        if action.if_empty and not has_pictures and not any(is_filled(f, entries) for f in fields):
            raise InvalidAnswer({fields[0].id: action.if_empty})
        return with_secrets_filed(fields, values)

    def _move_deadline(self, wanted: float) -> None:
        if self.can_extend and self._latest and wanted > (self.deadline or 0):
            self.deadline = min(wanted, self._latest)
            self._start_timer()
            self._changed()

    def _start_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self.deadline is not None:
            self._timer = self._loop.call_at(self.deadline, self.end, NoReply("timeout"))

    def _changed(self) -> None:
        self.version += 1
        for watcher in list(self._watchers):
            watcher()


async def until(
    tickets: list[Ticket], condition: Callable[[], bool], seconds: float | None = None
) -> bool:
    """Wait until a change to one of `tickets` meets `condition`, for at most `seconds`."""
    changed = asyncio.Event()
    stops = [ticket.watch(changed.set) for ticket in tickets]
    try:
        async with asyncio.timeout(seconds):
            while not condition():
                await changed.wait()
                changed.clear()
    except TimeoutError:
        pass
    finally:
        for stop in stops:
            stop()
    return condition()
