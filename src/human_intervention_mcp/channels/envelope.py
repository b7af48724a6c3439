"""Any request as the JSON that channels and REST clients are given."""

from typing import Any

from human_intervention_mcp.form import (
    CONSENT,
    NOTE,
    Choice,
    Field,
    Form,
    Markdown,
    Terminal,
    Text,
    walk,
)
from human_intervention_mcp.ticket import Ticket


def questions_of(form: Form) -> list[Field]:
    """Return what an `answers` list can fill. The note counts where it can be the answer."""
    note_counts = bool(form.actions[0].if_empty)
    return [f for f in form.fields if (f.id != NOTE or note_counts) and f not in form.verdicts]


def kind_of(form: Form) -> str:
    if form.verdicts:
        return "review"
    asks_more = any(field != CONSENT for field in questions_of(form))
    return "question" if form.notice or asks_more else "approval"


def envelope(ticket: Ticket, channels: list[str]) -> dict[str, Any]:
    form, origin = ticket.form, ticket.origin
    payload = {"title": form.title, "message": _message(form), **form.details}
    if form.risk:
        payload["riskLevel"] = form.risk
    if form.verdicts:
        payload["items"] = [_item(item) for item in form.verdicts]
    else:
        payload["questions"] = [
            _question(f) for f in questions_of(form) if f.id not in ticket.settled
        ]
    ids = {"sessionId": origin.session_id, "runId": origin.run_id}
    return {
        "requestId": ticket.id,
        "kind": kind_of(form),
        "status": "pending",
        **{name: value for name, value in ids.items() if value},
        "agent": form.context.agent,
        "project": form.context.project,
        "payload": payload,
        "routing": {"channels": channels},
        "actions": [action.id for action in form.actions],
    }


def _message(form: Form) -> str:
    parts = []
    for block in form.blocks:
        if isinstance(block, Markdown) and block.text.strip():
            parts.append(f"**{block.heading}**\n\n{block.text}" if block.heading else block.text)
        elif isinstance(block, Terminal):
            parts.append("    " + block.text.replace("\n", "\n    "))
    return "\n\n".join(parts)


def _question(field: Field) -> dict[str, Any]:
    question: dict[str, Any] = {
        "id": field.key or field.id,
        "question": field.label,
        "required": field.required,
    }
    if isinstance(field, Choice):
        question["options"] = [option.label for option in field.options if not option.is_write_in]
        question["multiple"] = field.multiple
        if follow_ups := [_question(f) for f in walk([field]) if f is not field and f.key]:
            question["fields"] = follow_ups
    else:
        question["type"] = field.style if isinstance(field, Text) else field.kind
    return question


def _item(item: Choice) -> dict[str, Any]:
    assert item.subject
    return {
        "id": item.key,
        "title": item.label,
        "content": item.subject.text,
        "language": item.subject.language,
        "description_markdown": item.description,
    }
