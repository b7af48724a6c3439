"""What the page says about limits, time and answers."""

from collections.abc import Iterable

from human_intervention_mcp.config.settings import BROWSER_CHANNEL
from human_intervention_mcp.form import (
    CONSENT,
    Choice,
    Entries,
    Field,
    NoReply,
    Number,
    Outcome,
    Settled,
    Text,
    Toggle,
    walk,
)
from human_intervention_mcp.text.lines import Line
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


def ending(outcome: Outcome) -> str:
    """Say why a request ended without the answer on this page."""
    if isinstance(outcome, NoReply):
        return _ENDINGS[outcome.reason]
    channel = outcome.by.channel
    place = "in a browser tab" if channel == BROWSER_CHANNEL else f"through {channel}"
    return f"This was already answered elsewhere ({place}), so the agent stopped waiting."


def settlement(field: Field, settled: Settled) -> str:
    if settled.status == "cancelled":
        return f"Withdrawn by the agent. {settled.reason}".strip()
    by_agent = settled.by.channel == "agent"
    if settled.status == "skipped":
        return "Skipped by the agent, for you" if by_agent else "Skipped"
    answer = ", ".join(text for _, text in receipt([field], settled.entries))
    return f"Answered by the agent, for you: {answer}" if by_agent else f"Sent: {answer}"


def remaining(ticket: Ticket) -> str:
    done, total = len(ticket.settled), len(ticket.form.fields)
    if not done:
        return "You can send some answers now and the rest later."
    return f"{done} of {total} settled. The agent is still waiting for the rest."


def comment_label(line: Line) -> str:
    return f"Comment on line {line.number}"


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def receipt(fields: Iterable[Field], entries: Entries) -> list[tuple[str, str]]:
    """Return a label and a readable value for each field that was filled in."""
    rows = []
    for field in walk(fields, entries):
        rows.append((field.label, "" if field == CONSENT else _entered(field, entries)))
        if isinstance(field, Choice) and field.subject:
            lines, comments = field.subject.lines, field.comments(entries)
            rows += ((comment_label(lines[row]), text) for row, text in comments.items())
    return [(label, text) for label, text in rows if text]


def _entered(field: Field, entries: Entries) -> str:
    if isinstance(field, Choice):
        undecided = "Skip" if field.subject else ""
        return "\n".join(option.label for option in field.chosen(entries)) or undecided
    text = "".join(entries.get(field.id, ()))
    if isinstance(field, Toggle):
        return "Yes" if text else "No"
    return "(hidden)" if text and field.sensitive else text
