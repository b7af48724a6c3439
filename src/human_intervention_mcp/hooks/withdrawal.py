"""How a later hook run withdraws a request: each open one has a marker file, which is deleted."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.storage.state import private_folder, state_folder


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def mark_open(event: Event, kind: str) -> Path:
    """Make a request's marker. The request stands for as long as the file does."""
    private_folder(state_folder())
    name = f"{_session(event)}.{_agent(event)}.{kind}.{_call(event)}.{os.urandom(6).hex()}"
    marker = private_folder(_folder()) / name
    marker.touch(mode=0o600)
    return marker


def withdraw(event: Event, kinds: Iterable[str], *, only_its_call: bool = False) -> None:
    """Withdraw the open requests of these kinds that the event's agent made.

    A subagent can still be asking after its parent has moved on, so only the end of the session
    withdraws everyone's. `only_its_call` spares those about another tool or another input.
    """
    agent = "*" if event.name == "SessionEnd" else _agent(event)
    call = _call(event) if only_its_call else "*"
    for kind in kinds:
        for marker in _folder().glob(f"{_session(event)}.{agent}.{kind}.{call}.*"):
            marker.unlink(missing_ok=True)


def _folder() -> Path:
    return state_folder() / "hooks"


def _session(event: Event) -> str:
    return digest(event.text("session_id"))


def _agent(event: Event) -> str:
    return digest(event.text("agent_id"))


def _call(event: Event) -> str:
    """Identify a call by what stays the same once the person's answer is added to its input."""
    match event.tool_name, event.tool_input:
        case "AskUserQuestion", {"questions": questions}:
            return digest([event.tool_name, questions])
        case "ExitPlanMode", _:
            return digest(event.tool_name)
    return digest([event.tool_name, event.tool_input])
