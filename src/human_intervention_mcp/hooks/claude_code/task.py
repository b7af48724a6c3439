"""The task of a Claude Code conversation that calls one of our own tools."""

import glob
from contextlib import suppress

import psutil

from human_intervention_mcp.config.hosts import claude_code_home
from human_intervention_mcp.hooks.claude_code import conversation
from human_intervention_mcp.storage.state import matching
from human_intervention_mcp.text.surrogates import read_json


def task_of(conversation_id: str) -> str:
    """Return the task. The id that Claude Code gave our server is stale after /clear."""
    present_id = _present_conversation()
    if not present_id:
        return ""
    found = matching(claude_code_home(), f"projects/*/{glob.escape(present_id)}.jsonl")
    return conversation.task_in(str(found[0])) if found else ""


def _present_conversation() -> str:
    """Return the id that Claude Code keeps in a file for its process."""
    with suppress(psutil.Error):
        for process in psutil.Process().parents():  # a launcher, such as uvx, may stand between
            with suppress(OSError, ValueError):
                path = claude_code_home() / "sessions" / f"{process.pid}.json"
                match read_json(path.read_bytes()):
                    case {"sessionId": str(present_id)}:
                        return present_id
    return ""
