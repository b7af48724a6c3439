"""Show one of Claude Code's prompts beside its terminal's, where the first answer wins."""

import asyncio
import time
from functools import partial

from human_intervention_mcp.config.settings import Settings
from human_intervention_mcp.hooks import claude_code_decisions as decisions
from human_intervention_mcp.hooks.claude_code_transcript import Sign, Transcript
from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.forms import permission_notice, stop_form
from human_intervention_mcp.hooks.page_process import (
    POLL_SECONDS,
    asked_at,
    marker_of,
    send_decision,
)
from human_intervention_mcp.hooks.prompt import IN_TERMINAL, context_of_event, prompt, settings_of
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.form import Delivery, Form, Reply

_AGENT = "Claude Code"
_CONFIRMATION_SECONDS = 5


def show_prompt(event: Event, kind: str) -> None:
    """Show a question, plan or permission prompt, and have the waiting hook print the decision."""
    settings, context = settings_of(event), context_of_event(event, _AGENT)
    marker = marker_of(event)
    transcript = Transcript(event, marker, asked_at(event))

    def build() -> decisions.Prompt:
        if kind == "questions":
            return decisions.questions_prompt(event, context)
        if kind == "plans":
            return decisions.plan_prompt(event, context, settings.server.max_markdown_chars)
        return decisions.permission_prompt(event, context)

    latest = build()

    def is_decided() -> bool:
        return bool(transcript.signs()) or not marker.is_open

    async def reread() -> Form:
        nonlocal latest
        if not is_decided():  # or the change may be the work of this very call
            latest = await asyncio.to_thread(build)
        return latest.form

    async def hand_over(reply: Reply) -> Delivery:
        if is_decided():
            return "ignored"
        output = {"hookEventName": "PermissionRequest", "decision": latest.decide(reply)}
        marker.close_as_answered()  # first, or the call's end could withdraw an identical one
        sent_at = time.time()
        if not send_decision(event, {"hookSpecificOutput": output}):
            return "uncollected"
        only_allows = kind == "permissions" and reply.is_yes
        give_up = time.monotonic() + _CONFIRMATION_SECONDS
        while time.monotonic() < give_up:
            signs = transcript.signs_of_answer(sent_at)
            if delivery := _delivery(signs, sent_at, only_allows=only_allows):
                return delivery
            await asyncio.sleep(0.05)
        # A tool that started anyway cannot have been denied.
        return (
            "ignored" if transcript.signs_of_answer(sent_at) and not reply.is_yes else "unconfirmed"
        )

    prompt(
        event,
        settings,
        latest.form,
        quiet_seconds=0 if kind == "plans" else _quiet_seconds(event, settings),
        reread=reread,
        companion=partial(_withdraw_when_answered, transcript),
        hand_over=hand_over,
    )
    marker.close()


def show_notice(event: Event) -> None:
    """Show a permission prompt that only the terminal can decide."""
    settings, context = settings_of(event), context_of_event(event, _AGENT)
    marker = marker_of(event)
    prompt(
        event,
        settings,
        permission_notice(context, event.tool_name, event.tool_input),
        quiet_seconds=_quiet_seconds(event, settings),
        companion=partial(_withdraw_when_answered, Transcript(event, marker, asked_at(event))),
    )
    marker.close()


def show_end_of_turn(event: Event) -> None:
    settings, context = settings_of(event), context_of_event(event, _AGENT)
    message = event.text("last_assistant_message").strip() or "It left no message."
    form = stop_form(context, message, settings.server.max_markdown_chars, takes_reply=False)
    prompt(event, settings, form, opens_tab=False)


def _quiet_seconds(event: Event, settings: Settings) -> float:
    # The terminal shows a background subagent's prompt only once the hook has returned.
    return 0 if event.text("agent_id") else settings.hooks.after_seconds


async def _withdraw_when_answered(transcript: Transcript, request: Request) -> None:
    while not transcript.signs():
        await asyncio.sleep(POLL_SECONDS)
    request.end(IN_TERMINAL)


def _delivery(signs: list[Sign], sent_at: float, *, only_allows: bool) -> Delivery | None:
    """Say whose answer the host used, once the signs show it."""
    for sign in signs:
        if 0 < sign.time < sent_at:
            return "ignored"
        if sign.source:
            return "collected" if sign.source == "hook" else "ignored"
        # Who allowed a command is written only when it ends, which can be hours away.
        if sign.has_started and sign.time and only_allows:
            return "collected"
    return None
