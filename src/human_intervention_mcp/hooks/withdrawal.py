"""How a later hook run withdraws a request: each one has a marker file, which it changes."""

import hashlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.storage import state
from human_intervention_mcp.storage.state import private_folder, state_folder

_CLOSED = "closed"
_UNKNOWN = "unknown"
_KEPT_SECONDS = 24 * 3600


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Marker:
    """A request stands until its marker is closed or deleted.

    A host's prompt does not name its call, so the marker holds the call's id once that is known.
    A closed one stays until the turn ends, so that its call is not taken for an identical one.
    """

    path: Path

    @property
    def is_open(self) -> bool:
        return _CLOSED not in self._lines() and self.path.exists()

    @property
    def is_in_state_folder(self) -> bool:
        return self.path.parent == _usual_folder()

    @property
    def call(self) -> str:
        """The digest of its call's id, or "" if that is not known."""
        last = next((line for line in reversed(self._lines()) if line != _CLOSED), _UNKNOWN)
        return "" if last == _UNKNOWN else last

    def twins(self) -> list["Marker"]:
        """Return the markers of all identical calls, this one too, in their hooks' order."""
        return _markers(f"{self.path.stem}.*")

    def claim(self, call_ids: Sequence[str]) -> str | None:
        """Return which of these identical calls is its own. As a rule they come in order."""
        free = {digest(call_id): call_id for call_id in call_ids}
        if own := free.get(self.call):
            return own
        ahead = 0
        for twin in self.twins():
            if twin.call in free:
                del free[twin.call]
            elif twin.path.name < self.path.name and twin.is_open:
                ahead += 1
        if ahead >= len(free):
            return None
        own = list(free.values())[ahead]
        self.belong_to(own)
        return own

    def claim_undecided(self, call_ids: Sequence[str]) -> str | None:
        """Claim by order alone, since a hook that started first can make its marker second."""
        twins = self.twins()
        if self not in twins[: len(call_ids)] or not all(twin.is_open for twin in twins):
            return self.claim(call_ids)
        own = call_ids[twins.index(self)]
        if digest(own) != self.call:
            self.belong_to(own)
        return own

    def belong_to(self, call_id: str) -> None:
        self._add(digest(call_id))

    def close(self) -> None:
        self._add(_CLOSED)

    def close_as_answered(self) -> None:
        """Give up the claim too, since the host will now show which call was its own."""
        self._add(f"{_CLOSED}\n{_UNKNOWN}")

    def delete(self) -> None:
        with suppress(OSError):
            state.delete(self.path)

    def _lines(self) -> list[str]:
        try:
            return self.path.read_text("ascii").split()
        except OSError:
            return []

    def _add(self, line: str) -> None:
        # Without O_CREAT, a marker that has been deleted stays so.
        with suppress(OSError), open(os.open(self.path, os.O_WRONLY | os.O_APPEND), "w") as file:
            print(line, file=file)


def mark_open(event: Event, kind: str, order: str) -> Marker:
    """Make a request's marker. `order` sorts it among those of identical calls."""
    _delete_forgotten()
    name = f"{_session(event)}.{_agent(event)}.{kind}.{digest(event.call)}.{order}-{os.getpid()}"
    try:
        private_folder(state_folder())
        path = private_folder(_usual_folder()) / name
        path.touch(mode=0o600)
    except OSError:
        _spare_folder().mkdir(mode=0o700, exist_ok=True)
        if not _is_our_own(_spare_folder()):
            raise
        path = _spare_folder() / name
        path.touch(mode=0o600)
    return Marker(path)


def mark_alone(event: Event, kind: str, *, beside: Marker) -> Marker | None:
    """Make the only marker of the event's call. None means that another process has made it."""
    path = beside.path.with_name(f"{_session(event)}.{_agent(event)}.{kind}.{digest(event.call)}")
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return None
    return Marker(path)


def withdraw(event: Event, kinds: Iterable[str]) -> None:
    """Withdraw the requests of these kinds that the event's agent made.

    A subagent can still be asking after its parent has moved on, so only the end of the session
    withdraws everyone's.
    """
    agent = "*" if event.name == "SessionEnd" else _agent(event)
    for kind in kinds:
        for marker in _markers(f"{_session(event)}.{agent}.{kind}.*"):
            marker.delete()


def has_open(event: Event, kinds: Iterable[str]) -> bool:
    """Whether any agent of the event's session has a request of one of these kinds."""
    patterns = (f"{_session(event)}.*.{kind}.*" for kind in kinds)
    return any(marker.is_open for pattern in patterns for marker in _markers(pattern))


def withdraw_call(event: Event, kind: str) -> None:
    """Withdraw the request of the one call that has ended, and spare those of identical calls."""
    twins = _markers(f"{_session(event)}.{_agent(event)}.{kind}.{digest(event.call)}.*")
    call_id = event.text("tool_use_id")
    if call_id:
        # One that was already answered comes first, and a claim on this call before none.
        candidates = [twin for twin in twins if twin.call in (digest(call_id), "")]
        candidates.sort(key=lambda twin: (twin.is_open, not twin.call))
    else:
        candidates = [twin for twin in twins if twin.is_open]
    if candidates:
        if call_id:
            candidates[0].belong_to(call_id)
        candidates[0].close()


def _markers(pattern: str) -> list[Marker]:
    paths = state.matching(_usual_folder(), pattern)
    with suppress(OSError):  # as a rule there is no such folder
        if _is_our_own(_spare_folder()):
            paths += state.matching(_spare_folder(), pattern)
    return [Marker(path) for path in sorted(paths, key=lambda path: path.name)]


def _delete_forgotten() -> None:
    """Delete the closed markers of hosts that were killed before their turn ended."""
    for marker in _markers("*"):
        with suppress(OSError):
            if time.time() - marker.path.stat().st_mtime > _KEPT_SECONDS and not marker.is_open:
                marker.delete()


def _usual_folder() -> Path:
    return state_folder() / "hooks"


def _spare_folder() -> Path:
    """Return where markers go when the state folder cannot be written."""
    return Path(tempfile.gettempdir(), f"{APP}-hooks-{digest(str(state_folder()))}")


def _is_our_own(folder: Path) -> bool:
    """Whether no other user made this folder, as any could in a shared temporary one."""
    return sys.platform == "win32" or folder.lstat().st_uid == os.getuid()


def _session(event: Event) -> str:
    return digest(event.text("session_id"))


def _agent(event: Event) -> str:
    return digest(event.text("agent_id"))
