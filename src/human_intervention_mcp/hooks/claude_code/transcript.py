"""What Claude Code's transcript says about a prompt. Its format is undocumented.

No hook runs between a yes in the terminal and the end of the tool, so only this can tell in time.
Rows are written late, but each is stamped with the moment that it happened.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.withdrawal import Marker
from human_intervention_mcp.text.surrogates import read_json

RECENT_BYTES = 1_000_000  # no more of what came before an event is read


def transcript_path(event: Event) -> Path:
    """Return the transcript of the event's own agent. A subagent has one to itself."""
    path = Path(event.text("transcript_path"))
    if agent := event.text("agent_id"):
        return path.parent / path.stem / "subagents" / f"agent-{agent}.jsonl"
    return path


def is_call_of(event: Event, call: dict[str, Any]) -> bool:
    """Whether a call in the transcript has the event's tool and input."""
    if call.get("name") != event.tool_name or not isinstance(call.get("input"), dict):
        return False
    if event.tool_name == "ExitPlanMode":  # the host fills in the plan from its file
        return True
    # The host also fills in defaults, so only what both have is compared.
    asked = event.tool_input
    return isinstance(asked, dict) and all(
        asked.get(name, value) == value for name, value in call["input"].items()
    )


@dataclass(frozen=True)
class DecisionRow:
    """A row that shows that the prompt has been decided."""

    time: float  # 0 if the row has none
    has_started: bool = False  # the tool runs, and the row does not say who allowed it
    is_rejected: bool = False  # and the turn ended, for which the row names nobody
    source: str = ""  # who decided: "hook", or a word such as "user_temporary"


class Transcript:
    """Follows the call that a prompt is about.

    The payload has no id, so calls are found by their input, and the marker claims one of them.
    """

    def __init__(self, event: Event, marker: Marker, asked_at: float) -> None:
        self._event, self._marker, self._asked_at = event, marker, asked_at
        self._path = transcript_path(event)
        self._old_bytes = os.path.getsize(self._path) if os.path.isfile(self._path) else 0
        call_bytes = len(json.dumps(event.tool_input))  # its own row is needed, however long
        self._position = max(0, self._old_bytes - RECENT_BYTES - call_bytes)
        self._calls: dict[str, list[DecisionRow]] = {}  # those still undecided when the hook ran
        self._own: str | None = None
        self._message_id: object = None

    def decisions(self) -> list[DecisionRow]:
        """Read what has been added, and return every decision so far of the prompt's own call."""
        self._read_new_rows()
        undecided = [call for call, decisions in self._calls.items() if not decisions]
        if len(undecided) == len(self._calls):
            self._own = self._marker.claim_undecided(undecided)
        elif self._own not in self._calls:
            self._own = self._marker.claim(list(self._calls))
        if self._own and _hook_time(self._calls[self._own]):  # it was an identical page's call
            self._own = self._marker.claim(undecided) or self._own
        return self._calls[self._own] if self._own else []

    def has_one_call_left(self) -> bool:
        """Whether exactly one of the identical calls was undecided at the last reading."""
        return sum(not decisions for decisions in self._calls.values()) == 1

    def decisions_since(self, sent_at: float) -> list[DecisionRow]:
        """Return the decisions of the call that took our answer, or else of the one claimed."""
        self._read_new_rows()
        own = self._calls.get(self._own or next(iter(self._calls), ""), [])
        # Rows are stamped in whole milliseconds.
        taken = (s for s in (own, *self._calls.values()) if _hook_time(s) > sent_at - 0.001)
        return next(taken, own)

    def _read_new_rows(self) -> None:
        for line in self._new_lines():
            try:
                self._read(read_json(line))
            except (ValueError, TypeError):  # not a row that we know
                continue

    def _new_lines(self) -> Iterator[bytes]:
        if not os.path.isfile(self._path):
            return
        with self._path.open("rb") as file:
            file.seek(self._position)
            for line in file:
                if not line.endswith(b"\n"):  # still being written
                    return
                self._position += len(line)
                if b'"tool_use' in line or b'"toolUseI' in line:
                    yield line

    def _read(self, row: Any) -> None:
        match row:
            case {"type": "call-started", "toolUseId": str(call)}:
                if call in self._calls or is_call_of(self._event, row):
                    self._note(call, DecisionRow(_time_of(row), has_started=True))
            case {"attachment": {"type": "hook_permission_decision", "toolUseID": str(call)}}:
                if call in self._calls:
                    self._note(call, DecisionRow(_time_of(row), source="hook"))
            case {"message": {"content": list(blocks)}}:
                for block in blocks:
                    self._read_block(row, block)

    def _read_block(self, row: dict[str, Any], block: Any) -> None:
        match block:
            case {"type": "tool_use", "id": str(call)} if is_call_of(self._event, block):
                self._add(call, row["message"].get("id"))
            case {"type": "tool_result", "tool_use_id": str(call)} if call in self._calls:
                is_rejected = row.get("toolDenialKind") == "user-rejected"
                result = DecisionRow(_time_of(row), is_rejected=is_rejected, source=_source_of(row))
                self._note(call, result)

    def _add(self, call: str, message_id: object) -> None:
        if message_id != self._message_id:  # the model has moved on from any that got no result
            self._calls = {
                other: decisions for other, decisions in self._calls.items() if decisions
            }
            self._message_id = message_id
        self._calls.setdefault(call, [])

    def _note(self, call: str, decision: DecisionRow) -> None:
        is_old = (
            decision.time < self._asked_at if decision.time else self._position <= self._old_bytes
        )
        if is_old:  # an earlier call with the same input
            self._calls.pop(call, None)
        else:
            self._calls.setdefault(call, []).append(decision)


def _hook_time(decisions: list[DecisionRow]) -> float:
    """Return when a hook's decision was taken for a call, or 0."""
    return next((decision.time for decision in decisions if decision.source == "hook"), 0)


def _time_of(row: dict[str, Any]) -> float:
    return datetime.fromisoformat(row["timestamp"]).timestamp() if "timestamp" in row else 0


def _source_of(row: dict[str, Any]) -> str:
    match row:
        case {"permissionDecision": {"source": str(source)}}:
            return source
    return ""
