"""Gemini CLI's hooks: which events start a notice, and which withdraw one. None has an output."""

from dataclasses import replace

from human_intervention_mcp.config.hosts import HOOK_KINDS
from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.gemini_cli.subjects import subject_of_call, subject_of_prompt
from human_intervention_mcp.hooks.page_process import start_page
from human_intervention_mcp.hooks.withdrawal import withdraw, withdraw_call

_KINDS_BY_TOOL = {"ask_user": "questions", "exit_plan_mode": "plans"}


def handle(event: Event) -> None:
    match event.name:
        case "Notification" if event.text("notification_type") == "ToolPermission":
            _on_prompt(event)
        case "AfterTool":
            subject = subject_of_call(event.tool_name, event.tool_input, event.text("cwd"))
            _withdraw_one(replace(event, call=subject), _kind_of(subject.tool))
        case "AfterAgent":
            withdraw(event, HOOK_KINDS)
            if "stops" in event.kinds:
                start_page(event, "stops", "show_end_of_turn")
        case "BeforeAgent" | "SessionEnd":
            withdraw(event, HOOK_KINDS)


def is_unattended(event: Event, host_command: list[str]) -> bool:
    return any(word.partition("=")[0] in ("-p", "--prompt") for word in host_command)


def _on_prompt(event: Event) -> None:
    subject = subject_of_prompt(event.payload["details"])
    event = replace(event, payload={**event.payload, "tool_name": subject.tool}, call=subject)
    kind = _kind_of(subject.tool)
    if kind not in event.kinds or event.is_own_tool:
        return
    if subject.tool == "edit":  # it asks again once the person has changed the edit in an editor
        _withdraw_one(event, kind)
    start_page(event, kind, "show_prompt")


def _withdraw_one(event: Event, kind: str) -> None:
    """Withdraw a call's notice. If that has ended already, those of identical calls are spared."""
    # No event has the call's id, so the event's time stands in for it.
    payload = {**event.payload, "tool_use_id": event.text("timestamp")}
    withdraw_call(replace(event, payload=payload), kind)


def _kind_of(tool: str) -> str:
    return _KINDS_BY_TOOL.get(tool, "permissions")
