"""Codex's hooks: which events have something to show, and which withdraw what is shown."""

import os
from dataclasses import replace

from human_intervention_mcp.config.hosts import CODEX, CODEX_QUESTION_TOOLS
from human_intervention_mcp.hooks.codex.transcript import read_turn, was_started_by_exec
from human_intervention_mcp.hooks.event import Event, Output
from human_intervention_mcp.hooks.page_process import await_decision, start_page
from human_intervention_mcp.hooks.withdrawal import withdraw, withdraw_call


def handle(event: Event) -> Output | None:
    """Return what to print. Only a question has an output."""
    event = replace(event, call=_call_of(event))
    match event.name:
        case "PreToolUse":
            if "questions" in event.kinds and event.tool_name in CODEX_QUESTION_TOOLS:
                return await_decision(event, "questions", "ask_questions")
        case "PermissionRequest":
            # The terminal shows no prompt until the hook has returned, so the hook never waits.
            if "permissions" in event.kinds and event.tool_name and not event.is_own_tool:
                start_page(event, "permissions", "show_permission")
        case "PostToolUse":
            withdraw_call(event, "permissions")
        case "Stop":
            _on_end_of_turn(event)
        case "UserPromptSubmit":
            # A message can join a turn whose approvals still wait, so their pages stay.
            withdraw(event, ["permissions", "stops"])
            if "stops" in event.kinds and _can_be_followed(event):
                start_page(event, "stops", "turns.follow")
        case "SessionEnd":
            withdraw(event, ["approvals", "permissions", "stops", "questions"])
    return None


def is_unattended(event: Event, host_command: list[str]) -> bool:
    # The transcript tells only how a session began, and one can be resumed the other way.
    if host_command and os.path.basename(host_command[0]).lower().startswith(CODEX.program):
        return not {"exec", "e"}.isdisjoint(host_command)
    return was_started_by_exec(event.text("transcript_path"))


def _can_be_followed(event: Event) -> bool:
    """Whether a turn has a transcript and is the main agent's, who is told of a subagent's end."""
    return all(map(event.text, ("transcript_path", "turn_id"))) and not event.text("agent_id")


def _on_end_of_turn(event: Event) -> None:
    turn = read_turn(event.text("transcript_path"), event.text("turn_id"))
    if turn.is_superseded:  # Codex does not wait for this hook, so the next message can overtake it
        return
    withdraw(event, ["approvals", "permissions", "stops"])
    if "stops" in event.kinds or ("plans" in event.kinds and turn.plan):
        start_page(event, "stops", "show_end_of_turn")


def _call_of(event: Event) -> object:
    """Identify a call without the agent's description, which only its prompt has."""
    given = event.tool_input
    if isinstance(given, dict):
        given = {name: value for name, value in given.items() if name != "description"}
    return [event.tool_name, given]
