"""Claude Code's hooks: which events have something to show, and which withdraw what is shown."""

import os
from dataclasses import replace

from human_intervention_mcp.config.hosts import HOOK_KINDS, WAITING_NOTIFICATIONS
from human_intervention_mcp.hooks.event import Event, Output
from human_intervention_mcp.hooks.page_process import await_decision, start_page
from human_intervention_mcp.hooks.withdrawal import has_open, withdraw, withdraw_call

_KINDS_BY_TOOL = {"AskUserQuestion": "questions", "ExitPlanMode": "plans"}
_PROMPTS = ("questions", "plans", "permissions")
_UNSEEN = "unseen"  # the kind of a marker for a prompt that we know only by its notification


def handle(event: Event) -> Output | None:
    """Return what to print. Only a permission request, which all three prompts are, has any."""
    event = replace(event, call=_call_of(event))
    kind = _KINDS_BY_TOOL.get(event.tool_name, "permissions")
    match event.name:
        case "PermissionRequest":
            return _on_prompt(event, kind)
        case "PostToolUse" | "PostToolUseFailure":
            withdraw_call(event, kind)
        case "Notification":
            _on_notification(event)
        case "Stop" | "StopFailure":
            withdraw(event, [*HOOK_KINDS, _UNSEEN])
            # A subagent's end goes to its parent, which carries on.
            if "stops" in event.kinds and not event.text("agent_id"):
                start_page(event, "stops", "show_end_of_turn")
        case "UserPromptSubmit":
            # When a background task wakes the agent, the person has still not replied.
            if not event.text("prompt").lstrip().startswith("<task-notification>"):
                withdraw(event, ["stops", _UNSEEN])
        case "SessionEnd":
            withdraw(event, [*HOOK_KINDS, _UNSEEN])
        case "ModStart" | "ModReceipt":
            _on_mod(event)
    return None


def is_unattended(event: Event, host_command: list[str]) -> bool:
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"


def _on_prompt(event: Event, kind: str) -> Output | None:
    if kind not in event.kinds or not event.tool_name or event.is_own_tool:
        return None
    if _needs_the_terminal(event):
        start_page(event, kind, "show_notice")
        return None
    return await_decision(event, kind, "show_prompt")


def _on_notification(event: Event) -> None:
    reason = event.text("notification_type")
    if "permissions" not in event.kinds or reason not in WAITING_NOTIFICATIONS:
        return
    # The host sends this one for the prompts that have a page, too.
    if reason == "permission_prompt" and has_open(event, _PROMPTS):
        return
    withdraw(event, [_UNSEEN])  # the terminal shows one prompt at a time
    start_page(event, _UNSEEN, "show_notification")


def _on_mod(event: Event) -> None:
    from human_intervention_mcp.hooks.claude_code import courier  # no other event needs psutil

    if event.name == "ModReceipt":
        courier.leave_receipt(event)
    elif event.payload.get("isInteractive"):  # any other run ends with its turn
        courier.serve(event)


def _needs_the_terminal(event: Event) -> bool:
    """Whether it is an MCP tool that requires user interaction, which no hook can allow.

    Its suggestions are an empty list. Another MCP tool has one, or under an ask rule no list.
    """
    return event.tool_name.startswith("mcp__") and event.payload.get("permission_suggestions") == []


def _call_of(event: Event) -> object:
    """Identify a call by what stays the same once the person's answer is added to its input."""
    match event.tool_name, event.tool_input:
        case "AskUserQuestion", {"questions": questions}:
            return [event.tool_name, questions]
        case "ExitPlanMode", _:
            return event.tool_name
    return [event.tool_name, event.tool_input]
