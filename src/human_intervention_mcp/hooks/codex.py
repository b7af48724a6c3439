"""Codex's hooks: which events have something to show, and which withdraw what is shown.

Most events have nothing to show, so the pages are imported only by the process that serves one.
"""

from dataclasses import replace

from human_intervention_mcp.config.hook_kinds import CODEX_QUESTION_TOOLS
from human_intervention_mcp.hooks.codex_transcript import read_turn
from human_intervention_mcp.hooks.event import Event, Output
from human_intervention_mcp.hooks.page_process import await_decision, detach, is_page_process
from human_intervention_mcp.hooks.withdrawal import withdraw, withdraw_call

_WHOLE_INPUT = "whole_tool_input"


def handle(event: Event) -> Output | None:
    """Return what to print. Only a question has an output."""
    match event.name:
        case "PreToolUse":
            return _on_tool_call(event)
        case "PermissionRequest":
            _on_permission_prompt(_without_description(event))
        case "PostToolUse":
            withdraw_call(_without_description(event), "permissions")
        case "Stop":
            _on_end_of_turn(event)
        case "UserPromptSubmit":
            withdraw(event, ["permissions", "stops"])
        case "SessionEnd":
            withdraw(event, ["permissions", "stops", "questions"])
    return None


def _on_tool_call(event: Event) -> Output | None:
    if "questions" not in event.kinds or event.tool_name not in CODEX_QUESTION_TOOLS:
        return None
    # Esc kills the hook outright. A page in another process can then say what happened.
    if not is_page_process(event):
        return await_decision(event, "questions")
    from human_intervention_mcp.hooks.codex_questions import ask_questions

    ask_questions(event)
    return None


def _on_permission_prompt(event: Event) -> None:
    if "permissions" not in event.kinds or not event.tool_name or event.is_own_tool:
        return
    if detach(event, "permissions"):  # the terminal shows no prompt until the hook has returned
        from human_intervention_mcp.hooks.codex_pages import show_permission

        show_permission(event, event.payload[_WHOLE_INPUT])


def _on_end_of_turn(event: Event) -> None:
    turn = read_turn(event.text("transcript_path"), event.text("turn_id"))
    if turn.is_superseded:  # Codex does not wait for this hook, so the next message can overtake it
        return
    if not is_page_process(event):
        withdraw(event, ["permissions", "stops"])
    is_wanted = "stops" in event.kinds or ("plans" in event.kinds and turn.plan)
    if is_wanted and detach(event, "stops"):
        from human_intervention_mcp.hooks.codex_pages import show_end_of_turn

        show_end_of_turn(event, turn.plan)


def _without_description(event: Event) -> Event:
    """Make a call read the same in every event. Only its prompt has the agent's description."""
    call = event.tool_input
    if isinstance(call, dict):
        call = {name: value for name, value in call.items() if name != "description"}
    payload = {_WHOLE_INPUT: event.tool_input, **event.payload, "tool_input": call}
    return replace(event, payload=payload)
