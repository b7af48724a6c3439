"""A REST client's response: translated to entries, judged by the Desk, and reported back."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field

from human_intervention_mcp import form
from human_intervention_mcp.answers import InvalidAnswer, Submission, read_values
from human_intervention_mcp.channels.envelope import kind_of, questions_of
from human_intervention_mcp.errors import excerpt
from human_intervention_mcp.form import Action, Form, NoReply, Responder
from human_intervention_mcp.ticket import Ticket
from human_intervention_mcp.tools import approvals, review
from human_intervention_mcp.tools.arguments import AnyCase, Arguments, Listed, Name, Title
from human_intervention_mcp.tools.base import values_of
from human_intervention_mcp.tools.relay import entries_for

Entries = dict[str, list[str]]


class RespondedBy(Arguments):
    channel: Title = "rest"
    name: Name = ""

    @classmethod
    def complete(cls, given: Any) -> Any:
        return {"channel": given} if isinstance(given, str) else given


class Answer(Arguments):
    id: str = ""
    question: str = ""
    answer: Any = None
    fields: dict[str, Any] = {}

    @classmethod
    def complete(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"answer": given}

    def entries(self, ticket: Ticket, position: int) -> tuple[str, Entries]:
        # Positions count over the original list, so that they never come to mean another question.
        field = self._target(questions_of(ticket.form), position, ticket)
        if field.id in ticket.settled and self.answer is not None:
            raise ValueError(f"{excerpt(field.label)} is already settled. Give null in its place")
        return field.id, entries_for(field, self.answer, self.fields, by_label=True)

    def _target(self, questions: list[form.Field], position: int, ticket: Ticket) -> form.Field:
        """Find the question by id, else by its text, else by its position."""
        if self.id:
            found = [field for field in questions if self.id == (field.key or field.id)]
        else:
            in_place = questions[position : position + 1]
            found = [f for f in (*in_place, *questions) if f.label == self.question]
            found.sort(key=lambda field: field.id in ticket.settled)
            found = found if self.question else in_place
        if not found:
            raise ValueError(
                f"{excerpt(self.id or self.question)} is not a question of this request"
            )
        return found[0]


class Comment(Arguments):
    line: int
    text: str
    quote: str = ""
    file: str = ""
    side: AnyCase[str] = "new"

    def row(self, subject: form.Listing) -> int:
        for row, line in enumerate(subject.lines):
            number = {"old": line.old, "new": line.new}.get(self.side)
            if number == self.line and self.file in ("", line.file):
                return row
        raise ValueError(f"there is no line {self.line} to comment on")


class Decision(Arguments):
    id: str = ""
    action: AnyCase[str] = ""
    modified_content: str = ""
    reason: str = ""
    comments: Listed[Comment] = []

    def entries(self, ticket: Ticket, position: int) -> tuple[str, Entries]:
        item = next((item for item in ticket.form.verdicts if item.key == self.id), None)
        if item is None or item.subject is None:
            raise ValueError(f"{excerpt(self.id)} is not an item of this review")
        entries = entries_for(item, self.action, {})
        entries[review.edit_id(item.id)] = [self.modified_content]
        entries[review.reason_id(item.id)] = [self.reason]
        for comment in self.comments:
            texts = entries.setdefault(f"{item.comments_id}-{comment.row(item.subject)}", [])
            texts.append(("\n\n" if texts else "") + comment.text)
        return item.id, entries


class Response(Arguments):
    status: AnyCase[Name]
    answers: Listed[Answer] = []
    decisions: Listed[Decision] = []
    message: str = ""
    responded_by: RespondedBy = Field(default_factory=RespondedBy, alias="respondedBy")

    def deliver(self, ticket: Ticket) -> list[dict[str, str]]:
        """Answer the ticket. Or change nothing, and return every error."""
        if self.status == "cancelled":
            said = f" The message was: {self.message}" if self.message else ""
            detail = (
                f"The request was cancelled through {self.responded_by.channel}. Do not go ahead."
            )
            ticket.end(NoReply("cancelled", detail + said))
            return []
        action = self._action(ticket.form)
        if action is None:
            valid = dict.fromkeys(
                ["answered", "declined", "cancelled", *(a.id for a in ticket.form.actions)]
            )
            return [{"field": "status", "message": f"Use one of: {', '.join(valid)}"}]
        entries: Entries = {form.NOTE: [self.message]}
        errors = list(self._translate(ticket, entries))
        try:
            if not errors:
                by = Responder(self.responded_by.channel, self.responded_by.name)
                # A client cannot be asked, so whatever its status leaves out goes in the note.
                ticket.answer(Submission(action.id, entries, by, unsent="note"))
            elif not ticket.form.piecemeal:
                read_values(ticket.form, action.needs(ticket.form), entries)
        except InvalidAnswer as invalid:
            errors += _named(ticket.form, invalid)
        return errors

    def _action(self, asked: Form) -> Action | None:
        if self.status == "answered":
            return asked.actions[0]
        names = ("declined", "decline", "cancel") if self.status == "declined" else (self.status,)
        return next(filter(None, map(asked.action, names)), None)

    def _translate(self, ticket: Ticket, entries: Entries) -> Iterator[dict[str, str]]:
        """Fill `entries`, and yield an error for each part that cannot be."""
        filled = set()
        parts: dict[str, Sequence[Answer | Decision]] = {
            "answers": self.answers,
            "decisions": self.decisions,
        }
        for name, given in parts.items():
            for index, part in enumerate(given):
                try:
                    target, new = part.entries(ticket, index)
                    if target in filled:
                        raise ValueError("this one is given twice")
                    filled.add(target)
                    if target == form.NOTE:  # the answer and the message are both the note
                        new = {target: ["\n\n".join(filter(None, [*new[target], self.message]))]}
                    entries |= new
                except ValueError as error:
                    yield {"field": f"{name}[{index}]", "message": str(error)}


def _named(asked: Form, invalid: InvalidAnswer) -> Iterator[dict[str, str]]:
    """Name each error by the id that the client knows: that of its question or item."""
    owners = {child.id: top.key or top.id for top in asked.fields for child in form.walk([top])}
    for error in invalid.listed(asked):
        yield error | {"field": owners.get(error["field"], "answers")}


def report(ticket: Ticket) -> dict[str, Any]:
    """Describe how any request ended, without passwords or secrets."""
    assert ticket.outcome
    values, kind = values_of(ticket.outcome), kind_of(ticket.form)
    known = {k: v for piece in ticket.settled.values() for k, v in piece.values.items()} | (
        values or {}
    )
    fields = (f for f in questions_of(ticket.form) if f.id in known and f != form.CONSENT)
    answers = approvals.answers(fields, known)
    result = {"kind": kind, **approvals.response(ticket.outcome, ticket, answers)}
    if ticket.delivery not in (None, "collected"):
        result["collected"] = False
    if kind == "approval":
        result["approved"] = values is not None
    return result | (review.decisions(ticket.form, values) if kind == "review" else {})
