"""The task behind a call of one of our own tools, which comes with no event and no transcript."""

import glob
import os
from contextlib import suppress
from pathlib import Path

from human_intervention_mcp.config.hosts import CLAUDE_CODE, CODEX, claude_code_home, codex_home
from human_intervention_mcp.hooks.claude_code import conversation
from human_intervention_mcp.hooks.codex import transcript
from human_intervention_mcp.text.surrogates import read_json
from human_intervention_mcp.text.terminal import shortened


def task_of_call(client: str, conversation_id: str) -> str:
    """Return what the calling host says the conversation is about, or "" if it does not."""
    task = ""
    if client == CODEX.client and conversation_id:
        name = f"rollout-*-{glob.escape(conversation_id)}.jsonl"
        task = transcript.thread_name(conversation_id) or transcript.last_asked(
            _find(codex_home() / "sessions", f"*/*/*/{name}")
        )
    elif client == CLAUDE_CODE.client and (present_id := _claude_codes_conversation()):
        path = _find(claude_code_home() / "projects", f"*/{glob.escape(present_id)}.jsonl")
        task = conversation.task_in(path)
    return shortened(task)


def _claude_codes_conversation() -> str:
    """Claude Code keeps the id in a file for its process. Our variable is stale after /clear."""
    import psutil  # no other host's call needs it

    with suppress(psutil.Error):
        for process in psutil.Process().parents():  # a launcher, such as uvx, may stand between
            with suppress(OSError, ValueError):
                path = claude_code_home() / "sessions" / f"{process.pid}.json"
                match read_json(path.read_bytes()):
                    case {"sessionId": str(present_id)}:
                        return present_id
    return ""


def _find(folder: Path, pattern: str) -> str:
    return next((os.path.join(folder, name) for name in glob.iglob(pattern, root_dir=folder)), "")
