"""The rule that a key changes only what the person can see and has aimed at."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from textual.events import Event, Key, MouseDown, Paste
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input, TextArea

from human_intervention_mcp.inbox.terminal.controls import Chosen
from human_intervention_mcp.inbox.terminal.review import Review
from human_intervention_mcp.inbox.terminal.sight import OUT_OF_VIEW, Options, is_in_view
from human_intervention_mcp.inbox.terminal.verdict import Verdict

# The queue can change under an Enter, so keys that were meant for one request can reach another.
GUARD_SECONDS = 1.5
PAUSE_SECONDS = 1.0
STRAY = "Typing ignored: it may be meant for something else. Pause to go on."
_LINES = {"down": 1, "up": -1, "enter": 1}
_PAGES = {"pagedown": 1, "pageup": -1, "space": 1}
_PRESSES = ("space", "enter")


class Aim:
    """Sees each key of a request's screen first. One that it takes reaches no control."""

    def __init__(self, screen: Screen[Any], say: Callable[[str], None]) -> None:
        self._screen, self._say = screen, say
        self._resting: Widget | None = None  # it has the focus, but the person did not move there
        self._has_refused = False
        self._guarded_until = monotonic() + GUARD_SECONDS

    @property
    def is_guarded(self) -> bool:
        return monotonic() < self._guarded_until

    def start(self) -> None:
        """Offer a review, or a first control that is a text box in view. Never a choice."""
        self.withdraw()
        for first in self._sheet.query("Review, OptionList, Input, TextArea, Checkbox")[:1]:
            is_box = isinstance(first, Input | TextArea)
            if isinstance(first, Review) or (is_box and is_in_view(first)):
                self._rest(first)

    def withdraw(self) -> None:
        """Take the focus off every control, and ignore any typing that is under way."""
        self._guarded_until = monotonic() + GUARD_SECONDS
        self._rest(self._sheet)

    def refuse(self, reason: str) -> None:
        """Say why a key changed nothing, until the next one that counts."""
        self._has_refused = True
        self._say(reason)

    async def takes(self, event: Event) -> bool:
        if isinstance(event, MouseDown):
            self._resting = None
        if not isinstance(event, Key | Paste):
            return False
        key = event.key if isinstance(event, Key) else "paste"
        if key in ("escape", "ctrl+q"):
            return False
        if self.is_guarded:
            self._guard(key)
            return True
        if self._has_refused:
            self._has_refused = False
            self._say("")
        focused = self._screen.focused or self._sheet
        if key in _LINES or key in _PAGES:
            if self._is_aimed_at(focused, key):
                return False
            self._scroll(key)
            return True
        if isinstance(focused, Input | TextArea):
            if not is_in_view(focused):
                focused.scroll_visible(animate=False)
        elif key in tuple("123456789"):
            await self._pick(int(key) - 1)
            return True
        self._resting = None
        return False

    @property
    def _sheet(self) -> Widget:
        return self._screen.query_one("#sheet")

    def _rest(self, widget: Widget) -> None:
        self._screen.set_focus(widget, scroll_visible=False)
        self._resting = widget

    def _guard(self, key: str) -> None:
        is_scroll = key in _LINES or key in _PAGES
        if not is_scroll or key in _PRESSES:
            self._guarded_until = max(self._guarded_until, monotonic() + PAUSE_SECONDS)
        if is_scroll and not (self._has_refused and key in _PRESSES):
            self._scroll(key)
        else:
            self.refuse(STRAY)

    def _is_aimed_at(self, focused: Widget, key: str) -> bool:
        if focused in (self._resting, self._sheet) or isinstance(focused, Review):
            return False
        if isinstance(focused, Input | TextArea) and key in _PRESSES:
            return True  # part of what is being typed
        if isinstance(focused, Options) and key in _PRESSES:
            return focused.shows(focused.highlighted)
        return is_in_view(focused)

    def _scroll(self, key: str) -> None:
        rows = _LINES.get(key, 0) + _PAGES.get(key, 0) * (self._sheet.size.height - 1)
        self._sheet.scroll_relative(y=rows, animate=False, immediate=True)

    async def _pick(self, index: int) -> None:
        """Pick from the choice that has the focus, or else from the first one in view."""
        seen = [c for c in self._screen.query(Chosen) if is_in_view(c.choices)]
        choice = next((c for c in seen if c.choices.has_focus), seen[0] if seen else None)
        if choice is None or not choice.shows(index):
            self.refuse(OUT_OF_VIEW)
        elif not (isinstance(choice, Verdict) and choice.refuses_key_for(index)):
            if not choice.choices.has_focus:
                self._rest(choice.choices)
            await choice.choose(index, toggle=True)
