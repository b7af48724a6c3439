"""The question that comes before anything drops what the person entered."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from human_intervention_mcp.inbox.terminal import rendering
from human_intervention_mcp.inbox.terminal.stray import ShortcutsOff
from human_intervention_mcp.model.entered import Row


class AskFirst(ModalScreen[str]):
    """Its result is the key of the choice that was pressed, or nothing for going back."""

    AUTO_FOCUS = "Button"  # the one that goes back, so that a key too many drops nothing
    BINDINGS: ClassVar = [Binding("escape", "dismiss('')", "Back")]

    def __init__(self, question: str, rows: list[Row], choices: dict[str, str]) -> None:
        super().__init__()
        self._question, self._rows, self._choices = question, rows, {"": "Go back", **choices}

    def compose(self) -> ComposeResult:
        yield Static(rendering.plain(self._question, "bold"))
        with VerticalScroll():
            for row in self._rows:
                yield Static(rendering.plain(row.label, "dim"), classes="block")
                yield Static(rendering.plain(row.text))
        yield ShortcutsOff()
        with HorizontalGroup():
            for name, label in self._choices.items():
                yield Button(rendering.plain(label), name=name, compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.name)
