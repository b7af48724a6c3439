"""What a person is asked, and how it ended. Every tool translates to and from these types."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

Risk = Literal["low", "medium", "high", "critical"]

# What a person has entered, before validation: control name to texts. Options go by index.
Entries = Mapping[str, list[str]]


@dataclass(frozen=True)
class Markdown:
    text: str
    heading: str = ""
    kind: Literal["markdown"] = "markdown"


@dataclass(frozen=True)
class Terminal:
    text: str
    heading: str = "Terminal output"
    kind: Literal["terminal"] = "terminal"


@dataclass(frozen=True)
class Image:
    data: bytes
    mime_type: str
    width: int
    height: int
    heading: str = "Screenshot"
    kind: Literal["image"] = "image"


Block = Markdown | Terminal | Image


@dataclass(frozen=True, kw_only=True)
class BaseField:
    """`id` names the control, so tools make it up: an agent's own ids can hold any character."""

    id: str
    label: str
    required: bool = False
    description: str = ""

    @property
    def sensitive(self) -> bool:
        """Whether the value must stay out of drafts, logs and pages."""
        return False

    def initial(self) -> list[str]:
        """The entries that the field shows before the person touches it."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Text(BaseField):
    style: Literal["line", "multiline", "path", "password", "secret", "consent"] = "line"
    default: str = ""
    placeholder: str = ""
    pattern: str = ""
    pattern_message: str = ""
    min_length: int | None = None
    max_length: int | None = None
    strip: bool = False
    path_type: Literal["file", "dir", "any"] = "any"
    kind: Literal["text"] = "text"

    @property
    def sensitive(self) -> bool:
        return self.style in ("password", "secret")

    def initial(self) -> list[str]:
        return [] if self.sensitive else [self.default]


@dataclass(frozen=True, kw_only=True)
class Number(BaseField):
    default: str = ""
    placeholder: str = ""
    min: int | float | None = None
    max: int | float | None = None
    step: int | float | None = None
    kind: Literal["number"] = "number"

    def initial(self) -> list[str]:
        return [self.default]


@dataclass(frozen=True, kw_only=True)
class Toggle(BaseField):
    """A checkbox. A yes or no that must be given is a `Choice`: see `yes_or_no`."""

    default: bool = False
    kind: Literal["toggle"] = "toggle"

    def initial(self) -> list[str]:
        return ["on"] if self.default else []


@dataclass(frozen=True)
class Option:
    label: str
    value: Any
    description: str = ""
    recommended: bool = False
    reveals: tuple[Field, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Choice(BaseField):
    options: tuple[Option, ...]
    style: Literal["cards", "menu", "inline"] = "cards"
    multiple: bool = False
    default: tuple[int, ...] = ()
    placeholder: str = ""
    min_chosen: int | None = None
    max_chosen: int | None = None
    filterable: bool | None = None  # None leaves it to the number of options
    kind: Literal["choice"] = "choice"

    def initial(self) -> list[str]:
        return [str(index) for index in self.default]

    @property
    def has_filter(self) -> bool:
        return len(self.options) > 15 if self.filterable is None else self.filterable

    def chosen(self, entries: Entries) -> list[Option]:
        picked = set(entries.get(self.id, ()))
        return [option for index, option in enumerate(self.options) if str(index) in picked]


Field = Text | Number | Toggle | Choice

NOTE = "message"
CONSENT = Text(id="consent", label="Type “yes” to confirm", style="consent", required=True)


def note(label: str = "Note to the agent") -> Text:
    return Text(id=NOTE, label=label, style="multiline")


def yes_or_no(default: bool | None = None, **common: Any) -> Choice:
    return Choice(
        options=(Option("Yes", True), Option("No", False)),
        style="inline",
        default=() if default is None else (0 if default else 1,),
        **common,
    )


def walk(fields: Iterable[Field], entries: Entries | None = None) -> Iterator[Field]:
    """Yield fields with their follow-ups: all of them, or only those that `entries` reveals."""
    for field in fields:
        yield field
        if isinstance(field, Choice):
            for option in field.options if entries is None else field.chosen(entries):
                yield from walk(option.reveals, entries)


@dataclass(frozen=True)
class Action:
    """A button. A primary one validates and returns every field; any other, only the note."""

    id: str
    label: str
    tone: Literal["primary", "plain", "danger"] = "plain"
    if_empty: str = ""  # the error for an answer with nothing in it, where that is not allowed

    def needs(self, form: Form) -> tuple[Field, ...]:
        return tuple(f for f in form.fields if self.tone == "primary" or f.id == NOTE)


@dataclass(frozen=True)
class Context:
    """Who is asking, and from where."""

    agent: str
    directory: str
    project: str
    step: str = ""


@dataclass(frozen=True, kw_only=True)
class Form:
    title: str
    context: Context
    category: str  # what sort of request this is, in a word or two
    blocks: tuple[Block, ...] = ()
    fields: tuple[Field, ...] = ()
    actions: tuple[Action, ...]
    risk: Risk | None = None
    takes_pictures: bool = False

    @property
    def is_risky(self) -> bool:
        return self.risk in ("high", "critical")

    def action(self, action_id: str) -> Action | None:
        return next((action for action in self.actions if action.id == action_id), None)


@dataclass(frozen=True)
class Responder:
    channel: str
    name: str = ""


@dataclass(frozen=True)
class Reply:
    """A person's answer. `values` goes by field id; a field left empty is `None`."""

    action: Action
    values: Mapping[str, Any]
    by: Responder
    attachments: tuple[Image, ...] = ()

    @property
    def is_positive(self) -> bool:
        return self.action.tone == "primary"

    @property
    def note(self) -> str:
        return self.values.get(NOTE) or ""


@dataclass(frozen=True)
class NoReply:
    reason: Literal["timeout", "cancelled", "shutdown", "unreachable"]
    detail: str = ""


Outcome = Reply | NoReply
