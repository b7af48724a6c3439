"""Claude Code's hooks: which events have something to show, and which withdraw what is shown.

Most events have nothing to show, so the pages are imported only by the process that serves one.
"""

from human_intervention_mcp.config.hook_kinds import HOOK_KINDS
from human_intervention_mcp.hooks.event import Event, Output
from human_intervention_mcp.hooks.page_process import await_decision, detach, is_page_process
from human_intervention_mcp.hooks.withdrawal import withdraw, withdraw_call

_KINDS_BY_TOOL = {"AskUserQuestion": "questions", "ExitPlanMode": "plans"}


def handle(event: Event) -> Output | None:
    """Return what to print. Only a permission request, which all three prompts are, has any."""
    kind = _KINDS_BY_TOOL.get(event.tool_name, "permissions")
    match event.name:
        case "PermissionRequest":
            return _on_prompt(event, kind)
        case "PostToolUse" | "PostToolUseFailure":
            withdraw_call(event, kind)
        case "Stop":
            _on_end_of_turn(event)
        case "UserPromptSubmit":
            withdraw(event, ["stops"])
        case "SessionEnd":
            withdraw(event, HOOK_KINDS)
    return None


def _on_prompt(event: Event, kind: str) -> Output | None:
    if kind not in event.kinds or not event.tool_name or event.is_own_tool:
        return None
    if not isinstance(event.tool_input, dict):
        raise ValueError("tool_input is not a JSON object")
    if _needs_the_terminal(event):
        if detach(event, kind):
            from human_intervention_mcp.hooks.claude_code_pages import show_notice

            show_notice(event)
        return None
    # The page has to outlive the hook, to learn whether the host used the answer.
    if not is_page_process(event):
        return await_decision(event, kind)
    from human_intervention_mcp.hooks.claude_code_pages import show_prompt

    show_prompt(event, kind)
    return None


def _needs_the_terminal(event: Event) -> bool:
    """Whether it is an MCP tool that requires user interaction, which no hook can allow.

    Its suggestions are an empty list. Another MCP tool has one, or under an ask rule no list.
    """
    return event.tool_name.startswith("mcp__") and event.payload.get("permission_suggestions") == []


def _on_end_of_turn(event: Event) -> None:
    if not is_page_process(event):
        withdraw(event, HOOK_KINDS)
    if "stops" in event.kinds and detach(event, "stops"):
        from human_intervention_mcp.hooks.claude_code_pages import show_end_of_turn

        show_end_of_turn(event)
