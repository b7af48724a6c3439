"""A request's line in the history. docs/history.md describes the keys."""

from human_intervention_mcp.config import limits
from human_intervention_mcp.lifecycle.describe import summary_of
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model.entered import Row, sent_rows
from human_intervention_mcp.model.form import Form, Markdown, Reply


def history_entry(request: Request, *, with_answers: bool) -> dict[str, object]:
    """Describe how a request ended or, if it has not finished, how a kill now would leave it."""
    form, outcome, summary = request.form, request.outcome, summary_of(request)
    entry: dict[str, object] = {
        "time": None,
        "id": summary.id,
        "agent": summary.agent,
        "project": summary.project,
        "directory": summary.directory,
        "tool": summary.tool,
        "question": summary.title,
        "outcome": "killed",
        "answered_by": None,
        "channel": None,
        "seconds": None,
    }
    if request.ended_at:
        entry["time"] = request.ended_at.isoformat(timespec="seconds")
        entry["seconds"] = round((request.ended_at - request.opened_at).total_seconds(), 1)
    if isinstance(outcome, Reply):
        by = outcome.by
        unnamed = "agent" if by.channel == "agent" else "person"
        entry.update(outcome=outcome.action.id, answered_by=by.name or unnamed, channel=by.channel)
    elif outcome:
        entry["outcome"] = outcome.reason
    if request.delivery not in (None, "collected"):
        entry["ended_as"] = entry["outcome"]
        entry["outcome"] = "uncollected" if request.delivery == "awaiting" else request.delivery
    if form.takes_partial_answers:
        entry["answers_sent"] = request.sent_answers
    optional = {
        "branch": summary.branch,
        "identity": summary.identity,
        # A notice can outlive its server unread.
        "notice": notice_text(form)[: limits.HISTORY_NOTICE_CHARS] if form.notice else "",
        "answers": _answers(request) if with_answers else [],
    }
    return entry | {key: value for key, value in optional.items() if value}


def notice_text(form: Form) -> str:
    return "\n".join(block.text for block in form.blocks if isinstance(block, Markdown)).strip()


def _answers(request: Request) -> list[dict[str, str]]:
    rows: list[Row] = []
    for field in request.form.fields:
        if field.id in request.settled:
            rows += sent_rows([field], request.settled[field.id].entries)
    answers = []
    room = limits.HISTORY_ANSWER_CHARS
    for row in (*rows, *request.sent):
        if not row.is_private and room > 0:
            text = row.text if len(row.text) <= room else row.text[:room] + "…"
            answers.append({"label": row.label, "text": text})
            room -= len(row.label) + len(row.text)
    return answers
