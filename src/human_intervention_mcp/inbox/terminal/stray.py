"""Typing that was meant for another window turns the shortcuts off, on every screen."""

import math
from time import monotonic

from textual.events import AppFocus, Event, Key, MouseDown, Paste
from textual.reactive import var
from textual.widgets import Static

from human_intervention_mcp.inbox.terminal.input_order import OrderedInputApp

GUARD_SECONDS = 1.5


def is_deliberate(event: Event) -> bool:
    """Whether it is a click or Tab, which no sentence holds."""
    is_tab = isinstance(event, Key) and event.key in ("tab", "shift+tab")
    return is_tab or isinstance(event, MouseDown)


def is_typing(event: Event) -> bool:
    return isinstance(event, Paste) or (isinstance(event, Key) and event.is_printable)


class GuardedApp(OrderedInputApp):
    are_shortcuts_off = var(False)  # until a click or Tab, however long the pause
    _focused_at = -math.inf

    @property
    def has_just_got_focus(self) -> bool:
        return monotonic() < self._focused_at + GUARD_SECONDS

    def note_focus(self, event: Event) -> None:
        # A key can come before the news, and must find the box that had the focus.
        if isinstance(event, AppFocus) or (isinstance(event, Key | Paste) and not self.app_focus):
            self.app_focus = True
            self._focused_at = monotonic()

    def stops(self, event: Event, *, is_shortcut: bool, is_early: bool) -> bool:
        """Whether a key outside a box must do nothing. A stray one turns the shortcuts off."""
        if not is_shortcut and not is_typing(event):
            return False
        if is_early or not is_shortcut:
            self.are_shortcuts_off = True
        return self.are_shortcuts_off

    def stops_outside_request(self, event: Event) -> bool:
        """Enter is never too early here: it opens a request, which then takes no press."""
        if is_deliberate(event):
            self.are_shortcuts_off = False
        key = event.key if isinstance(event, Key) else ""
        is_letter = is_typing(event) and key in self.screen.active_bindings
        return self.stops(
            event,
            is_shortcut=is_letter or key == "enter",
            is_early=is_letter and self.has_just_got_focus,
        )


class ShortcutsOff(Static):
    def __init__(self) -> None:
        super().__init__("Shortcuts are off, in case that was meant elsewhere. Press Tab or click.")

    def on_mount(self) -> None:
        self.watch(self.app, "are_shortcuts_off", self._show)

    def _show(self, are_off: bool) -> None:
        self.display = are_off
