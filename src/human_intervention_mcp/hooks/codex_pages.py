"""The pages that Codex does not wait for: a permission prompt's notice, and the end of a turn."""

from dataclasses import replace
from typing import Any

from human_intervention_mcp.hooks import codex_daemon
from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.forms import permission_notice, stop_form
from human_intervention_mcp.hooks.page_process import marker_of
from human_intervention_mcp.hooks.prompt import IN_TERMINAL, context_of_event, prompt, settings_of
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.form import Delivery, Markdown, Reply

_AGENT = "Codex"
_STAYS_IN_PLAN_MODE = Markdown(
    "A reply from here leaves Codex in Plan mode. To have it start on the plan, use its terminal.",
    heading="Replying",
)


def show_permission(event: Event, tool_input: Any) -> None:
    async def withdraw_when_answered(request: Request) -> None:
        if await codex_daemon.prompt_ends(event.text("agent_id") or event.text("session_id")):
            request.end(IN_TERMINAL)

    settings = settings_of(event)
    prompt(
        event,
        settings,
        permission_notice(context_of_event(event, _AGENT), event.tool_name, tool_input),
        quiet_seconds=settings.hooks.after_seconds,
        companion=withdraw_when_answered,
    )
    marker_of(event).close()


def show_end_of_turn(event: Event, plan: str) -> None:
    async def hand_over(reply: Reply) -> Delivery:
        if not reply.is_yes:  # dismissed, so there is nothing to deliver
            return "collected"
        return await codex_daemon.queue_message(event.text("session_id"), reply.note)

    settings = settings_of(event)
    message = event.text("last_assistant_message")
    plan_apart = "" if plan.strip() in message else plan
    if plan_apart:
        message = f"{message.rstrip()}\n\n{plan}".lstrip("\n")
    context = context_of_event(event, _AGENT)
    shown = message if message.strip() else "It left no message."
    form = stop_form(context, shown, settings.server.max_markdown_chars, takes_reply=True)
    if plan:
        blocks = (*form.blocks, _STAYS_IN_PLAN_MODE)
        form = replace(form, title="The agent has proposed a plan", category="Plan", blocks=blocks)
    prompt(event, settings, form, opens_tab=False, also_shown=plan_apart, hand_over=hand_over)
