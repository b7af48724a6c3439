"""What Codex's transcript says about a session and its turns. Its format is undocumented."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from human_intervention_mcp.config import limits
from human_intervention_mcp.text.surrogates import read_json


@dataclass(frozen=True)
class Turn:
    plan: str = ""
    is_superseded: bool = False  # another turn has begun


def read_turn(path: str, turn_id: str) -> Turn:
    """Describe a turn. A transcript that is missing or strange has no plan."""
    plan, has_later_turn = "", False
    for row in _latest_first(path):
        is_other_turn = bool(turn_id) and row.get("turn_id", turn_id) != turn_id
        match row:
            case {"type": "task_started"} if is_other_turn:
                has_later_turn = True
            case {"type": "task_started"}:
                return Turn(plan, is_superseded=has_later_turn)
            case {"item": {"type": "Plan", "text": str(text)}} if not is_other_turn:
                plan = plan or text
    return Turn(plan)


def was_started_by_exec(path: str) -> bool:
    """Whether `codex exec` began the session, as its first row says."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        match read_json(file.readline(limits.HOOK_PAYLOAD_BYTES)):
            case {"payload": {"originator": "codex_exec"}}:
                return True
    return False


def _latest_first(path: str) -> Iterator[dict[str, Any]]:
    """Yield the rows near the end that may start a turn or hold a plan."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - limits.HOOK_PAYLOAD_BYTES))
        lines = file.readlines()
    for line in reversed(lines):
        if b'"task_started"' not in line and b'"Plan"' not in line:
            continue
        try:
            row = read_json(line)
        except ValueError:  # it is cut off, or still being written
            continue
        if isinstance(row, dict) and isinstance(row.get("payload"), dict):
            yield row["payload"]
