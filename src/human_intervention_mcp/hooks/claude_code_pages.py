"""Show one of Claude Code's prompts beside its terminal's, where the first answer wins."""

import asyncio
import time

from human_intervention_mcp.hooks import claude_code_decisions as decisions
from human_intervention_mcp.hooks.claude_code_transcript import Sign, Transcript
from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.forms import stop_form
from human_intervention_mcp.hooks.page_process import POLL_SECONDS, marker_of, send_decision
from human_intervention_mcp.hooks.prompt import IN_TERMINAL, context_of_event, prompt, settings_of
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.form import Delivery, Reply

_AGENT = "Claude Code"
_CONFIRMATION_SECONDS = 5


def show_prompt(event: Event, kind: str) -> None:
    """Show a question, plan or permission prompt, and have the waiting hook print the decision."""
    settings, context = settings_of(event), context_of_event(event, _AGENT)
    if kind == "questions":
        form, decide = decisions.questions_prompt(event, context)
    elif kind == "plans":
        form, decide = decisions.plan_prompt(event, context, settings.server.max_markdown_chars)
    else:
        form, decide = decisions.permission_prompt(event, context)
    marker = marker_of(event)
    transcript = Transcript(event, asked_at=marker.stat().st_mtime)

    async def withdraw_when_answered(request: Request) -> None:
        while not transcript.signs():
            await asyncio.sleep(POLL_SECONDS)
        request.end(IN_TERMINAL)

    async def hand_over(reply: Reply) -> Delivery:
        if transcript.signs() or not marker.exists():
            return "ignored"
        output = {"hookEventName": "PermissionRequest", "decision": decide(reply)}
        sent_at = time.time()
        if not send_decision({"hookSpecificOutput": output}):
            return "uncollected"
        only_allows = kind == "permissions" and reply.is_yes
        give_up = time.monotonic() + _CONFIRMATION_SECONDS
        while time.monotonic() < give_up:
            if delivery := _delivery(transcript.signs(), sent_at, only_allows=only_allows):
                return delivery
            await asyncio.sleep(0.05)
        # A tool that started anyway cannot have been denied.
        return "ignored" if transcript.signs() and not reply.is_yes else "unconfirmed"

    # The terminal shows a background subagent's prompt only once the hook has returned.
    opens_at_once = kind == "plans" or event.text("agent_id")
    prompt(
        event,
        settings,
        form,
        quiet_seconds=0 if opens_at_once else settings.hooks.after_seconds,
        companion=withdraw_when_answered,
        hand_over=hand_over,
    )


def show_end_of_turn(event: Event) -> None:
    settings, context = settings_of(event), context_of_event(event, _AGENT)
    message = event.text("last_assistant_message").strip() or "It left no message."
    form = stop_form(context, message, settings.server.max_markdown_chars, takes_reply=False)
    prompt(event, settings, form, opens_tab=False)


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
