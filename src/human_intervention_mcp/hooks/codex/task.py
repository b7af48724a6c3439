"""The task of a Codex conversation that calls one of our own tools."""

import glob

from human_intervention_mcp.config.hosts import codex_home
from human_intervention_mcp.hooks.codex import transcript
from human_intervention_mcp.storage.state import matching


def task_of(conversation_id: str) -> str:
    if not conversation_id:
        return ""
    if name := transcript.thread_name(conversation_id):
        return name
    pattern = f"sessions/*/*/*/rollout-*-{glob.escape(conversation_id)}.jsonl"
    found = matching(codex_home(), pattern)
    return transcript.last_asked(str(found[0])) if found else ""
