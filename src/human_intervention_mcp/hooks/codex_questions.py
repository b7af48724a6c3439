"""Answer Codex's own question tools. A hook can only deny a call, so the reason is the answer."""

import json
from collections.abc import Sequence
from typing import Any

from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.forms import DECLINED, distinct, questions_form
from human_intervention_mcp.hooks.page_process import send_decision
from human_intervention_mcp.hooks.prompt import context_of_event, prompt, settings_of
from human_intervention_mcp.model.form import Delivery, NoReply, Option, Reply
from human_intervention_mcp.model.questions import Question, answers_to


def ask_questions(event: Event) -> None:
    """Show the questions, and have the waiting hook tell the model how that ended."""
    questions = [_question(item) for item in event.tool_input["questions"]]

    async def hand_over(reply: Reply) -> Delivery:
        is_told = _tell_model(event, _what_they_said(questions, reply))
        return "collected" if is_told else "uncollected"

    form = questions_form(context_of_event(event, "Codex"), questions)
    settings = settings_of(event)
    outcome = prompt(event, settings, form, hand_over=hand_over)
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
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return send_decision(event, {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}})
