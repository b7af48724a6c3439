"""Show one of Claude Code's prompts beside its terminal's, where the first answer wins."""

import asyncio
import time
from functools import partial

from human_intervention_mcp.hooks.claude_code import decisions as prompts
from human_intervention_mcp.hooks.claude_code.transcript import DecisionRow, Transcript
from human_intervention_mcp.hooks.event import Event, Output
from human_intervention_mcp.hooks.forms import permission_notice, stop_form
from human_intervention_mcp.hooks.page_process import (
    POLL_SECONDS,
    asked_at,
    kind_of,
    marker_of,
    send_decision,
)
from human_intervention_mcp.hooks.prompt import IN_TERMINAL, context_of_event, prompt, settings_of
from human_intervention_mcp.hooks.tool_input import act_of
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.form import Delivery, Form, Reply

_CONFIRMATION_SECONDS = 5


def show_prompt(event: Event) -> None:
    """Show a question, plan or permission prompt, and have the waiting hook print the decision."""
    settings, context = settings_of(event), context_of_event(event)
    marker, kind = marker_of(event), kind_of(event)
    transcript = Transcript(event, marker, asked_at(event))

    def build() -> prompts.Prompt:
        if kind == "questions":
            return prompts.questions_prompt(event, context)
        if kind == "plans":
            return prompts.plan_prompt(event, context, settings.server.max_markdown_chars)
        return prompts.permission_prompt(event, context)

    latest = build()

    def is_decided() -> bool:
        return bool(transcript.decisions()) or not marker.is_open

    async def reread() -> Form:
        nonlocal latest
        if not is_decided():  # or the change may be the work of this very call
            latest = await asyncio.to_thread(build)
        return latest.form

    async def deliver(reply: Reply) -> Delivery:
        if is_decided():
            return "ignored"
        output = {"hookEventName": "PermissionRequest", "decision": latest.decide(reply)}
        marker.close_as_answered()  # first, or the call's end could withdraw an identical one
        sent_at = time.time()
        if not send_decision(event, Output({"hookSpecificOutput": output})):
            return "uncollected"
        only_allows = kind == "permissions" and reply.is_yes
        give_up = time.monotonic() + _CONFIRMATION_SECONDS
        while time.monotonic() < give_up:
            decisions = transcript.decisions_since(sent_at)
            if delivery := _delivery(decisions, sent_at, only_allows=only_allows):
                return delivery
            await asyncio.sleep(0.05)
        # A tool that started anyway cannot have been denied.
        return (
            "ignored" if transcript.decisions_since(sent_at) and not reply.is_yes else "unconfirmed"
        )

    prompt(
        event,
        settings,
        latest.form,
        reread=reread,
        companion=partial(_withdraw_when_answered, transcript),
        deliver=deliver,
    )
    marker.close()


def show_notice(event: Event) -> None:
    """Show a permission prompt that only the terminal can decide."""
    settings, context = settings_of(event), context_of_event(event)
    marker = marker_of(event)
    prompt(
        event,
        settings,
        permission_notice(context, act_of(event.tool_name, event.tool_input, context.directory)),
        companion=partial(_withdraw_when_answered, Transcript(event, marker, asked_at(event))),
    )
    marker.close()


def show_end_of_turn(event: Event) -> None:
    settings, context = settings_of(event), context_of_event(event)
    message = event.text("last_assistant_message")
    form = stop_form(context, message, settings.server.max_markdown_chars, takes_reply=False)
    prompt(event, settings, form, opens_tab=False)


async def _withdraw_when_answered(transcript: Transcript, request: Request) -> None:
    while not transcript.decisions():
        await asyncio.sleep(POLL_SECONDS)
    request.end(IN_TERMINAL)


def _delivery(
    decisions: list[DecisionRow], sent_at: float, *, only_allows: bool
) -> Delivery | None:
    """Say whose answer the host used, once the decisions show it."""
    for decision in decisions:
        if 0 < decision.time < sent_at:
            return "ignored"
        if decision.source:
            return "collected" if decision.source == "hook" else "ignored"
        # Who allowed a command is written only when it ends, which can be hours away.
        if decision.has_started and decision.time and only_allows:
            return "collected"
    return None
