"""The task of a Codex conversation that calls one of our own tools."""

import glob

from human_intervention_mcp.config.hosts import codex_home
from human_intervention_mcp.hooks.codex import transcript


def task_of(conversation_id: str) -> str:
    if not conversation_id:
        return ""
    if name := transcript.thread_name(conversation_id):
        return name
    pattern = f"sessions/*/*/*/rollout-*-{glob.escape(conversation_id)}.jsonl"
    return transcript.last_asked(str(next(codex_home().glob(pattern), "")))
