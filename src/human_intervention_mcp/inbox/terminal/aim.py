"""Two rules: a key changes only what the person sees and aims at, and a yes is deliberate."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Any

from textual.events import Event, Key, MouseDown, Paste
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input, TextArea

from human_intervention_mcp.inbox.terminal import stray
from human_intervention_mcp.inbox.terminal.controls import Chosen, Control
from human_intervention_mcp.inbox.terminal.review import Review
from human_intervention_mcp.inbox.terminal.sight import OUT_OF_VIEW, Options, is_in_view
from human_intervention_mcp.inbox.terminal.stray import GuardedApp, is_deliberate, is_typing
from human_intervention_mcp.inbox.terminal.verdict import Verdict
from human_intervention_mcp.model.entered import same_texts
from human_intervention_mcp.model.form import NOTE, Entries, Form, walk

_TOO_SOON = "Nothing changed: this has only just appeared. Read it, and press again."
_LINES = {"down": 1, "up": -1, "enter": 1}
_PAGES = {"pagedown": 1, "pageup": -1, "space": 1}
_PRESSES = ("space", "enter")
_COMMANDS = ("ctrl+s", "ctrl+g")


class Aim:
    """Sees each key and click on a request's screen first. One that it takes reaches no control."""

    def __init__(self, app: GuardedApp, screen: Screen[Any], say: Callable[[str], None]) -> None:
        self._app, self._screen, self._say = app, screen, say
        self.has_acted = False  # by a click or Tab
        self.has_typed_after_shortcut = False  # as the rest of a stray "really" would be
        self._has_used_letter = False  # since the last click or Tab
        self._resting: Widget | None = None  # it has the focus, but the person did not move there
        self._has_refused = False
        self._painted = asyncio.Event()
        self._painted_at = 0.0

    def start(self) -> None:
        """Begin at the first paint, with the focus in no box and on no choice."""
        self._rest(next(iter(self._screen.query(Review)), self._sheet))
        self._painted_at = monotonic()
        self._painted.set()

    def withdraw(self, *, interrupts: bool = False) -> None:
        """Take the focus off every control. Typing that this `interrupts` must act on nothing."""
        self._rest(self._sheet)
        if interrupts:
            self._app.are_shortcuts_off = True

    def refuse(self, reason: str) -> None:
        """Say why a key changed nothing, until the next key or click."""
        self._has_refused = True
        self._say(reason)

    async def takes(self, event: Event) -> bool:
        if not isinstance(event, Key | Paste | MouseDown):
            return False
        await self._painted.wait()
        if self._has_refused:
            self._has_refused = False
            self._say("")
        if isinstance(event, MouseDown) and self._is_new and not self._is_on_a_box(event):
            self.refuse(_TOO_SOON)  # the second half of a double click in the queue
            return True
        key = event.key if isinstance(event, Key) else ""
        focused = self._screen.focused or self._sheet
        if is_deliberate(event):
            self._app.are_shortcuts_off = False
            self.has_acted, self._resting = True, None
            self._has_used_letter = self.has_typed_after_shortcut = False
            return key == "tab" and focused is self._sheet and self._focus_first_needed()
        if (key in _LINES or key in _PAGES) and not self._is_aimed_at(focused, key):
            rows = _LINES.get(key, 0) + _PAGES.get(key, 0) * (self._sheet.size.height - 1)
            self._sheet.scroll_relative(y=rows, animate=False, immediate=True)
            return True
        if isinstance(focused, Input | TextArea):
            return self._takes_in_box(event, key, focused)
        return await self._takes_outside_box(event, key)

    def _takes_in_box(self, event: Event, key: str, box: Widget) -> bool:
        if key in _COMMANDS and self._is_new:
            self.refuse(_TOO_SOON)
            return True
        if self._has_used_letter and is_typing(event):
            self.has_typed_after_shortcut = True
        if not is_in_view(box):
            box.scroll_visible(animate=False)
        return False

    async def _takes_outside_box(self, event: Event, key: str) -> bool:
        most_options = max((len(c.field.options) for c in self._screen.query(Chosen)), default=0)
        is_digit = key in tuple("123456789"[:most_options])
        is_letter = len(key) == 1 and key in self._screen.active_bindings
        is_shortcut = is_digit or is_letter or key in _PRESSES or key in _COMMANDS
        is_early = self._is_new or self._app.has_just_got_focus
        if self._app.stops(event, is_shortcut=is_shortcut, is_early=is_early):
            return True
        self._has_used_letter |= is_letter
        if is_digit:
            await self._pick(int(key) - 1)
        return is_digit

    @property
    def _is_new(self) -> bool:
        """The queue can change under a press, so one that was meant for it can arrive here."""
        return monotonic() < self._painted_at + stray.GUARD_SECONDS

    @property
    def _sheet(self) -> Widget:
        return self._screen.query_one("#sheet")

    def _rest(self, widget: Widget) -> None:
        self._screen.set_focus(widget, scroll_visible=False)
        self._resting = widget

    def _is_on_a_box(self, click: MouseDown) -> bool:
        widgets = self._screen.get_widgets_at(click.x, click.y)
        return any(isinstance(widget, Input | TextArea) for widget, _ in widgets)

    def _focus_first_needed(self) -> bool:
        """Move to the first control that needs an answer, and say whether there is one."""
        for widget in self._screen.focus_chain:
            control = next((c for c in widget.ancestors if isinstance(c, Control)), None)
            if control and control.needs_answer:
                self._screen.set_focus(widget)
                return True
        return False

    def _is_aimed_at(self, focused: Widget, key: str) -> bool:
        if focused in (self._resting, self._sheet) or isinstance(focused, Review):
            return False
        if isinstance(focused, Input | TextArea) and key in _PRESSES:
            return True  # part of what is being typed
        if isinstance(focused, Options) and key in _PRESSES:
            return focused.shows(focused.highlighted)
        return is_in_view(focused)

    def _choice_for_digits(self) -> Chosen[Any] | None:
        """The one in view that was moved to or takes several, or else the first unanswered."""
        seen = [c for c in self._screen.query(Chosen) if is_in_view(c.choices)]
        current = [c for c in seen if c.choices.has_focus]
        held = [c for c in current if c.choices is not self._resting or c.field.multiple]
        unanswered = [c for c in seen if c.needs_answer]
        return next(iter(held or unanswered or current or seen), None)

    async def _pick(self, index: int) -> None:
        choice = self._choice_for_digits()
        if choice is None or not choice.shows(index):
            self.refuse(OUT_OF_VIEW)
        elif not (isinstance(choice, Verdict) and choice.refuses_key_for(index)):
            if not choice.choices.has_focus:
                self._rest(choice.choices)
            await choice.choose(index, toggle=True)


def hesitation(form: Form, entries: Entries) -> str:
    """Say why the shortcut does not send these entries, or nothing if it may."""
    initial = {field.id: field.initial() for field in walk(form.fields)}
    markers = {field.was_typed_id for field in walk(form.fields)}
    touched = {
        name
        for name, texts in entries.items()
        if name not in markers and not same_texts(_trimmed(texts), _trimmed(initial.get(name, [])))
    }
    if not touched:
        return "you have not entered anything"
    if NOTE in touched and (form.is_risky or (form.is_yes_or_no and touched == {NOTE})):
        return "a note can go with a yes or a no"
    return ""


def _trimmed(texts: list[str]) -> list[str]:
    return [text.strip() for text in texts]
