"""What the end of Claude Code's transcript says about a conversation. Its format is undocumented.

A transcript that is missing or strange only means less context.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from human_intervention_mcp.hooks.claude_code.transcript import (
    RECENT_BYTES,
    is_call_of,
    transcript_path,
)
from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.prompt import context_of_event
from human_intervention_mcp.model.form import Context
from human_intervention_mcp.storage.files import read_file
from human_intervention_mcp.text.surrogates import read_json

Row = dict[str, Any]


class Conversation:
    """The latest rows of the conversation that an event belongs to, as they are now."""

    def __init__(self, event: Event) -> None:
        self._event = event
        self._rows = _latest_first(event.text("transcript_path"))

    def context(self) -> Context:
        event, rows, subagent = self._event, self._rows, ""
        if event.text("agent_id"):
            rows, subagent = _latest_first(str(transcript_path(event))), _subagent(event)
        said = _said_before_call(event, rows)
        return context_of_event(event, task=_task(self._rows), said=said, subagent=subagent)

    def host_version(self) -> str:
        return _latest(self._rows, "version")

    def unfinished_calls(self) -> set[str]:
        """Return the ids of the calls in the agent's last message that have no result yet."""
        calls, ended = set(), set()
        last_message = next(filter(None, map(_message_id, self._rows)), None)
        for row in self._rows:
            for block in _blocks(row):
                match block:
                    case {"type": "tool_use", "id": str(call)} if _message_id(row) == last_message:
                        calls.add(call)
                    case {"type": "tool_result", "tool_use_id": str(call)}:
                        ended.add(call)
        return calls - ended


def task_in(path: str) -> str:
    """Return the task of the conversation whose transcript this is."""
    return _task(_latest_first(path))


def _task(rows: list[Row]) -> str:
    name = _latest(rows, "customTitle") or _latest(rows, "aiTitle")
    messages = (_text(row) for row in rows if _is_from_person(row))
    return name or next(filter(None, messages), "")


def _latest(rows: list[Row], key: str) -> str:
    return next((row[key] for row in rows if isinstance(row.get(key), str)), "")


def _latest_first(path: str) -> list[Row]:
    rows = []
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - RECENT_BYTES))
            for line in reversed(file.read(RECENT_BYTES).split(b"\n")):
                with suppress(ValueError, RecursionError):  # cut off, or still being written
                    rows.append(read_json(line))
    return [row for row in rows if isinstance(row, dict)]


def _is_from_person(row: Row) -> bool:
    match row:
        case {"type": "user", "origin": {"kind": "human"} | {"kind": "plugin", "asUser": True}}:
            return True
    return False


def _said_before_call(event: Event, rows: list[Row]) -> str:
    """Return the words of the message that made the event's call."""
    for row in rows:
        if _message_id(row) and any(is_call_of(event, block) for block in _blocks(row)):
            parts = (_text(part) for part in rows[::-1] if _message_id(part) == _message_id(row))
            return "\n\n".join(filter(None, parts))
    return ""


def _subagent(event: Event) -> str:
    """Name a subagent by its type, and by what its parent called its job."""
    name = event.text("agent_type") or "unnamed"
    with suppress(ValueError):
        path = transcript_path(event).with_suffix(".meta.json")
        match read_json(read_file(str(path), RECENT_BYTES)):
            case {"description": str(job)} if job.strip():
                return f"{name}: {job}"
    return name


def _message_id(row: Row) -> str:
    match row:
        case {"type": "assistant", "message": {"id": str(message_id)}}:
            return message_id
    return ""


def _blocks(row: Row) -> Iterator[dict[str, Any]]:
    match row:
        case {"message": {"content": str(text)}}:
            yield {"type": "text", "text": text}
        case {"message": {"content": list(blocks)}}:
            yield from (block for block in blocks if isinstance(block, dict))


def _text(row: Row) -> str:
    texts = (block.get("text") for block in _blocks(row) if block.get("type") == "text")
    return "\n\n".join(text for text in texts if isinstance(text, str)).strip()
