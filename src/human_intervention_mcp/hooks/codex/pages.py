"""Codex's pages: a question, a permission prompt's notice, and the end of a turn."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from human_intervention_mcp.hooks.codex import daemon
from human_intervention_mcp.hooks.codex.transcript import read_turn
from human_intervention_mcp.hooks.event import Event, Output
from human_intervention_mcp.hooks.forms import (
    DECLINED,
    distinct,
    permission_notice,
    questions_form,
    stop_form,
)
from human_intervention_mcp.hooks.page_process import marker_of, send_decision
from human_intervention_mcp.hooks.prompt import IN_TERMINAL, context_of_event, prompt, settings_of
from human_intervention_mcp.hooks.tool_input import act_of
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.form import Delivery, Markdown, NoReply, Option, Reply
from human_intervention_mcp.model.questions import Question, answers_to

_STAYS_IN_PLAN_MODE = Markdown(
    "A reply from here leaves Codex in Plan mode. To have it start on the plan, use its terminal.",
    heading="Replying",
)


def show_permission(event: Event) -> None:
    async def withdraw_when_answered(request: Request) -> None:
        if await daemon.prompt_ends(event.text("agent_id") or event.text("session_id")):
            request.end(IN_TERMINAL)

    settings, context = settings_of(event), context_of_event(event)
    prompt(
        event,
        settings,
        permission_notice(context, act_of(event.tool_name, event.tool_input, context.directory)),
        companion=withdraw_when_answered,
    )
    marker_of(event).close()


def show_end_of_turn(event: Event) -> None:
    async def deliver(reply: Reply) -> Delivery:
        if not reply.is_yes:  # dismissed, so there is nothing to deliver
            return "collected"
        return await daemon.queue_message(event.text("session_id"), reply.note)

    settings = settings_of(event)
    turn = read_turn(event.text("transcript_path"), event.text("turn_id"))
    if turn.is_superseded:
        return
    message, plan = event.text("last_assistant_message"), turn.plan
    plan_apart = "" if plan.strip() in message else plan
    if plan_apart:
        message = f"{message.rstrip()}\n\n{plan}".lstrip("\n")
    context = context_of_event(event)
    form = stop_form(context, message, settings.server.max_markdown_chars, takes_reply=True)
    if plan:
        blocks = (*form.blocks, _STAYS_IN_PLAN_MODE)
        form = replace(form, title="The agent has proposed a plan", category="Plan", blocks=blocks)
    prompt(event, settings, form, opens_tab=False, also_shown=plan_apart, deliver=deliver)


def ask_questions(event: Event) -> None:
    """Show the questions. A hook can only deny their call, so its reason carries the answer."""
    questions = [_question(item) for item in event.tool_input["questions"]]

    async def deliver(reply: Reply) -> Delivery:
        is_told = _tell_model(event, _what_they_said(questions, reply))
        return "collected" if is_told else "uncollected"

    form = questions_form(context_of_event(event), questions)
    settings = settings_of(event)
    outcome = prompt(event, settings, form, is_only_on_page=True, deliver=deliver)
    # After a silent hook the async tool would return at once, and the model would carry on.
    if isinstance(outcome, NoReply) and outcome.reason == "timeout":
        from human_intervention_mcp.tools.base import TIMED_OUT  # too slow to precede the page

        _tell_model(event, TIMED_OUT)


def _question(item: dict[str, Any]) -> Question:
    """Read either tool's question. The async one has a `title`, and plain texts as options."""
    text = item.get("question") or item.get("title")
    if not isinstance(text, str):
        raise ValueError("a question has no text")
    options = distinct([_option(option) for option in item.get("options") or ()])
    return Question(text, str(item.get("header") or ""), options)


def _option(option: str | dict[str, Any]) -> Option:
    if isinstance(option, str):
        return Option(option, option)
    label = str(option["label"])
    return Option(label, label, str(option.get("description") or ""))


def _what_they_said(questions: Sequence[Question], reply: Reply) -> str:
    if not reply.is_yes:
        parts = [DECLINED]
    else:
        parts = ["The person answered:"]
        parts += [_answer(answer) for answer in answers_to(questions, reply.values)]
    if reply.note.strip():
        parts.append(f"Their note: {reply.note}")
    # Codex puts a full stop and the tool's name after this, which must not join the person's words.
    parts.append("That is their whole reply, so do not ask these questions again")
    return "\n\n".join(parts)


def _answer(answer: dict[str, Any]) -> str:
    lines = [f"Chosen: {label}" for label in answer["selected"]]
    if answer["note"].strip():
        lines.append(f"In their own words: {answer['note']}")
    question = json.dumps(answer["question"], ensure_ascii=False)  # so it cannot pose as an answer
    return "\n".join([f"Question: {question}", *(lines or ["Left unanswered."])])


def _tell_model(event: Event, reason: str) -> bool:
    """Deny the call with a reason, and say whether the waiting hook got that.

    Codex runs hooks in a login shell, and cannot parse stdout if a profile has printed there.
    With status 2 it reads stderr as plain text instead. PowerShell would turn that status into 1.
    """
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    output = Output({"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}})
    if sys.platform != "win32":
        output = replace(output, stderr=reason, status=2)
    return send_decision(event, output)
