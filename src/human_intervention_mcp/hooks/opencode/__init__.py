"""OpenCode's hooks: which of the events that our plugin passes on have something to show.

OpenCode does not wait for a plugin, so a hook serves its page itself. Until it exits, the plugin
tells it of later events and makes its calls: see `link`.
"""

from dataclasses import replace
from importlib import import_module

from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.opencode.conversation import Conversation
from human_intervention_mcp.hooks.opencode.link import Link
from human_intervention_mcp.hooks.page_process import own_page


def handle(event: Event) -> None:
    about = event.payload.get("properties")
    if not isinstance(about, dict):
        return
    conversation = Conversation(Link.over_stdio(), about["sessionID"])
    payload = {**event.payload, "session_id": conversation.id}
    if "id" in about:  # a prompt
        tool, given = conversation.call_of(about)
        payload |= {"tool_name": tool or about.get("permission"), "tool_input": given or about}
    event = replace(event, payload=payload, call=about.get("id"))
    kind = _kind_of(event, conversation)
    if kind not in event.kinds:
        return
    with own_page(event, kind) as served:
        if served:
            pages = import_module(f"{__package__}.pages")  # slow, and most events need no page
            show = pages.show_stop if event.name == "session.idle" else pages.show_prompt
            show(served, conversation)


def is_unattended(event: Event, host_command: list[str]) -> bool:
    return host_command[1:2] == ["run"] and {"-i", "--interactive"}.isdisjoint(host_command)


def _kind_of(event: Event, conversation: Conversation) -> str:
    """Return the kind of hook that shows an event, or "" if none does."""
    match event.name:
        case "question.asked":
            return "plans" if event.tool_name == "plan_exit" else "questions"
        case "permission.asked" if not event.is_own_tool:
            return "permissions"
        # A subagent's end goes to its parent, which carries on.
        case "session.idle" if conversation.is_main:
            is_plan = conversation.recipient().get("agent") == "plan"
            return "plans" if is_plan and "stops" not in event.kinds else "stops"
    return ""
