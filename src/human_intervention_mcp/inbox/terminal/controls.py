"""A widget for each kind of field. Each writes what is entered into one shared sheet."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, assert_never

from rich.console import Group, RenderableType
from rich.padding import Padding
from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Button, Checkbox, Input, OptionList, Static, TextArea
from textual.widgets.option_list import Option

from human_intervention_mcp.config.programs import located, split_command
from human_intervention_mcp.inbox.terminal import rendering
from human_intervention_mcp.inbox.terminal.boxes import ManyLines, OneLine
from human_intervention_mcp.inbox.terminal.sight import Options
from human_intervention_mcp.model import form
from human_intervention_mcp.model.form import Choice, Field, Number, ReviewItem, Text, Toggle
from human_intervention_mcp.model.hints import hint
from human_intervention_mcp.text.lines import unix_newlines
from human_intervention_mcp.text.terminal import one_line

Sheet = dict[str, list[str]]
F = TypeVar("F", bound=Field)
S = TypeVar("S", bound=Choice | ReviewItem)


class Entered(Message):
    """The sheet's entries under `names` have changed."""

    def __init__(self, *names: str) -> None:
        super().__init__()
        self.names = names


class Control(VerticalGroup, Generic[F]):
    def __init__(self, field: F, sheet: Sheet) -> None:
        super().__init__(id=field.id, classes="control")
        self.field, self.sheet = field, sheet

    @property
    def text(self) -> str:
        return "".join(self.sheet[self.field.id])

    @property
    def needs_answer(self) -> bool:
        is_asked = self.field.required or isinstance(self.field, Choice)
        return is_asked and not self.text.strip() and not self.sheet.get(self.field.skip_id)

    def heading(self) -> ComposeResult:
        label = rendering.plain(self.field.label, "bold")
        yield Static(label.append(" required", "dim not bold") if self.field.required else label)
        yield from self.advice()

    def advice(self) -> ComposeResult:
        if self.field.description:
            yield Static(rendering.markdown(self.field.description))
        if advice := hint(self.field):
            yield Static(rendering.plain(advice, "dim"))

    def enter(self, texts: list[str], name: str = "") -> None:
        name = name or self.field.id
        if self.sheet.get(name) != texts:
            self.sheet[name] = texts
            self.post_message(Entered(name))


class Typed(Control[Text | Number]):
    def compose(self) -> ComposeResult:
        yield from self.heading()
        field = self.field
        is_tall = (isinstance(field, Text) and field.style == "multiline") or "\n" in self.text
        self._box = (
            ManyLines(self.text, field.placeholder)
            if is_tall
            else OneLine(self.text, field.placeholder, masked=field.sensitive)
        )
        yield self._box
        if self.sheet.get(field.was_typed_id):
            yield Static(rendering.plain("This is never saved. Enter it again.", "yellow"))

    @on(Input.Changed)
    @on(TextArea.Changed)
    def typed(self) -> None:
        if self._box.typed != unix_newlines(self.text):
            self.enter([self._box.typed])


class Tick(Checkbox):
    def render(self) -> Content:
        # The stock box always shows an X, and tells on from off by colour alone.
        self.BUTTON_INNER = "x" if self.value else " "
        return super().render()


class Ticked(Control[Toggle]):
    def compose(self) -> ComposeResult:
        yield Tick(rendering.plain(one_line(self.field.label)), bool(self.text), compact=True)
        yield from self.advice()

    def on_checkbox_changed(self, event: Checkbox.Changed) -> None:
        self.enter(["on"] if event.value else [])


class Edited(Control[Text]):
    """Text that is changed in the person's own editor."""

    def compose(self) -> ComposeResult:
        yield Button("Edit in $EDITOR", compact=True)
        yield Static(rendering.changes(self.field.default, self.text))

    def on_button_pressed(self, event: Button.Pressed) -> None:
        event.stop()
        self.edit()

    def edit(self) -> None:
        self.enter([edited(self.app, self.text)])
        self.query_one(Static).update(rendering.changes(self.field.default, self.text))


class Chosen(Control[S]):
    BINDINGS: ClassVar = [Binding("space", "pick", "Pick")]

    def compose(self) -> ComposeResult:
        yield from self.heading()
        self.filter = OneLine("", "Filter; Enter picks the first", masked=False)
        self.choices = Options(*self._listed(), compact=True)
        self.follow_ups = VerticalGroup(*self._revealed(), classes="follow-ups")
        if self.field.has_filter:
            yield self.filter
        yield self.choices
        yield self.follow_ups

    @on(Input.Changed)
    def filtered(self, event: Input.Changed) -> None:
        if event.input is self.filter:
            self.choices.set_options(self._listed())
            if matches := self._matches():
                self.choices.highlighted = self.choices.get_option_index(str(matches[0]))

    @on(Input.Submitted)
    async def filter_entered(self, event: Input.Submitted) -> None:
        if event.input is self.filter and event.value.strip() and (matches := self._matches()):
            await self.choose(matches[0])

    @on(OptionList.OptionSelected)
    async def selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if event.option_list is self.choices:
            await self.choose(int(event.option_id or 0), toggle=True)

    def action_pick(self) -> None:
        if self.choices.has_focus:
            self.choices.action_select()

    def shows(self, index: int) -> bool:
        """Whether the field's option at `index` is listed and in view."""
        listed = [option.id for option in self.choices.options]
        return str(index) in listed and self.choices.shows(listed.index(str(index)))

    async def choose(self, index: int, *, toggle: bool = False) -> None:
        before, name = self.sheet[self.field.id], str(index)
        kept = [other for other in before if other != name and self.field.multiple]
        self.enter(kept if toggle and name in before else [*kept, name])
        for changed in {*before, name} - {""}:  # a page's menu is "" when nothing is chosen
            self.choices.replace_option_prompt(changed, self._prompt(int(changed)))
        self.choices.highlighted = self.choices.get_option_index(name)
        await self.follow_ups.remove_children()
        await self.follow_ups.mount_all(self._revealed())

    def _matches(self) -> list[int]:
        """The options that hold every word in the filter."""
        words = self.filter.value.lower().split()
        return [
            index
            for index, option in enumerate(self.field.options)
            if all(word in f"{option.label} {option.description}".lower() for word in words)
        ]

    def _listed(self) -> list[Option]:
        """What is chosen is never hidden."""
        shown = {*map(str, self._matches()), *self.sheet[self.field.id]}
        indexes = range(len(self.field.options))
        return [Option(self._prompt(index), str(index)) for index in indexes if str(index) in shown]

    def _revealed(self) -> list[VerticalGroup]:
        fields = self.follow_ups_of(self.field.chosen(self.sheet))
        return [control_for(field, self.sheet) for field in fields]

    def follow_ups_of(self, options: Sequence[form.Option]) -> list[Field]:
        return [field for option in options for field in option.reveals]

    def _prompt(self, index: int) -> RenderableType:
        option, is_on = self.field.options[index], str(index) in self.sheet[self.field.id]
        marks = ("[ ]", "[x]") if self.field.multiple else ("( )", "(•)")
        label = rendering.plain(f"{marks[is_on]} {index + 1}. {option.label}")
        if option.recommended:
            label.append("  Recommended", "green")
        if not option.description:
            return label
        return Group(label, Padding(rendering.markdown(option.description), (0, 0, 0, 7)))


def control_for(field: Field, sheet: Sheet) -> VerticalGroup:
    match field:
        case Choice() | ReviewItem():
            return Chosen(field, sheet)
        case Toggle():
            return Ticked(field, sheet)
        case Text(style="edit"):
            return Edited(field, sheet)
        case Text() | Number():
            return Typed(field, sheet)
        case _:
            assert_never(field)


def edited(app: App[Any], text: str) -> str:
    """Return whatever the editor saved, even if it then failed."""
    default = "notepad" if os.name == "nt" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "item.txt")
        path.write_text(unix_newlines(text), "utf-8")
        with nullcontext() if app.is_headless else _terminal_lent(app):
            try:
                status = subprocess.call([*located(split_command(editor)), str(path)])
                problem = f"it exited with status {status}" if status else ""
            except (OSError, ValueError) as error:
                problem = str(error)
        if problem:
            app.notify(f"{editor}: {problem}", severity="error", markup=False)
        return path.read_text("utf-8-sig", "replace") if path.exists() else text


@contextmanager
def _terminal_lent(app: App[Any]) -> Iterator[None]:
    # Ctrl+C is meant for the editor. Not SIG_IGN, which the editor would inherit.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with app.suspend():
            yield
    finally:
        signal.signal(signal.SIGINT, before)
