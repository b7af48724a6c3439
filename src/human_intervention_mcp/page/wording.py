"""What the page says about limits, time and answers."""

from human_intervention_mcp.config.settings import BROWSER_CHANNEL
from human_intervention_mcp.entered import Row, own_rows, sent_rows
from human_intervention_mcp.form import Choice, Field, NoReply, Number, Responder, Text
from human_intervention_mcp.ticket import Ticket

_STYLE_HINTS = {
    "password": "The agent will see this value.",
    "secret": "Saved to a private file for 10 minutes. The agent is given only the file's path.",
}
_ENDINGS = {
    "timeout": "Time ran out, so the agent stopped waiting.",
    "cancelled": "The request was cancelled, so the agent stopped waiting.",
    "shutdown": "The agent's session ended, so it stopped waiting.",
    "unreachable": "This page was not opened in time, so the agent stopped waiting.",
    "outdated": "What this page shows has changed, so you are asked again on a new page.",
}
_DELIVERIES = {
    "collected": ("good", "Sent", "Your answer has gone to {agent}. You can close this tab."),
    "awaiting": (
        "warn",
        "Waiting for the agent to collect it",
        "The answer is kept here, and {agent} has yet to collect it.",
    ),
    "uncollected": (
        "bad",
        "Not collected",
        "{agent} did not collect the answer. If it still matters, give it in the chat.",
    ),
    "outdated": (
        "bad",
        "Not delivered",
        "What this page showed has changed, so you are asked again on a new page, with your words.",
    ),
}


def hint(field: Field) -> str:
    match field:
        case Text():
            length = _bounds(field.min_length, field.max_length, " characters")
            return f"{_STYLE_HINTS.get(field.style, '')} {length}".strip()
        case Number():
            step = f" In steps of {field.step}." if field.step else ""
            return (_bounds(field.min, field.max, "") + step).strip()
        case Choice(multiple=True):
            return _bounds(field.min_chosen, field.max_chosen, " options")
    return ""


def _bounds(least: float | None, most: float | None, unit: str) -> str:
    if least is not None and most is not None:
        return f"Exactly {least}{unit}." if least == most else f"From {least} to {most}{unit}."
    if least is not None:
        return f"At least {least}{unit}."
    return "" if most is None else f"At most {most}{unit}."


def ending(ticket: Ticket) -> str:
    """Say how a request ended, to a page that did not send its last answer."""
    outcome = ticket.outcome
    assert outcome
    if ticket.form.piecemeal and ticket.sent_answers:
        cause = _ENDINGS[outcome.reason] if isinstance(outcome, NoReply) else ""
        count = f"{ticket.sent_answers} of {len(ticket.form.fields)} answers were sent"
        return f"Finished: {count}. {cause} {_after_sending(ticket)}".replace("  ", " ").strip()
    if isinstance(outcome, NoReply):
        return _ENDINGS[outcome.reason]
    answered = f"This was already answered elsewhere ({_source(outcome.by)})."
    return f"{answered} {_after_sending(ticket)}".strip()


def _after_sending(ticket: Ticket) -> str:
    return "" if ticket.delivery in (None, "collected") else delivery(ticket)["text"]


def delivery(ticket: Ticket) -> dict[str, str]:
    """Say what became of an answer that was taken."""
    kind = ticket.delivery or "collected"
    look, title, text = _DELIVERIES[kind]
    text = text.format(agent=ticket.form.context.agent)
    return {"kind": kind, "look": look, "title": title, "text": text}


def _source(by: Responder) -> str:
    if by.channel == "agent":
        return "by the agent, for you"
    place = "in a browser tab" if by.channel == BROWSER_CHANNEL else f"through {by.channel}"
    return f"by {by.name}, {place}" if by.name else place


def settlement(ticket: Ticket, field: Field) -> str:
    """Say who settled a question and how, with anything else that the draft holds for it."""
    settled = ticket.settled[field.id]
    is_own = settled.by in (Responder(BROWSER_CHANNEL), Responder("inbox"))
    answer = _in_a_line(sent_rows([field], settled.entries))
    if settled.status == "cancelled":
        said = f"Withdrawn by the agent. {settled.reason}".strip()
    elif settled.status == "skipped":
        said = "Skipped" if is_own else f"Skipped {_source(settled.by)}"
    else:
        said = f"Sent: {answer}" if is_own else f"Answered {_source(settled.by)}: {answer}"
    drafted = _in_a_line(own_rows([field], ticket.draft.entries))
    if drafted and drafted != _in_a_line(own_rows([field], settled.entries)):
        said += f"\nNot sent, from your draft: {drafted}"
    return said


def _in_a_line(rows: list[Row]) -> str:
    return ", ".join(row.text for row in rows)


def remaining(ticket: Ticket) -> str:
    done, total = len(ticket.settled), len(ticket.form.fields)
    if not done:
        return "You can send some answers now and the rest later."
    return f"{done} of {total} settled. The rest are still open."


def asked_again(ticket: Ticket) -> str:
    """Say why a request is being asked afresh, if it is."""
    if ticket.replaces is None:
        return ""
    changed = [item.label for item in ticket.form.verdicts if item not in ticket.replaces.fields]
    what = ", ".join(changed) or "What it shows"
    return (
        f"{what} has changed since you last saw this request, so you are asked again. "
        "Your words are kept here as a draft, and the agent has not been given them."
    )


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
