"""The screen on which one request is read and answered. Its result is whether it was sent."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

import httpx
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import ItemGrid, VerticalGroup, VerticalScroll
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Button, Footer, Input, Static

from human_intervention_mcp.form import Field, Markdown, Text, Toggle, is_drafted, walk
from human_intervention_mcp.inbox import rendering
from human_intervention_mcp.inbox.controls import Entered, Sheet, control_for
from human_intervention_mcp.inbox.paths import PathSuggester
from human_intervention_mcp.inbox.remote import Remote
from human_intervention_mcp.inbox.review import Review
from human_intervention_mcp.page import wording
from human_intervention_mcp.page.snapshot import Snapshot
from human_intervention_mcp.text.terminal import one_line

_LOST = "The connection to the agent was lost."
# The queue can change under an Enter, so keys that were meant for one request can reach another.
GUARD_SECONDS = 1.5


class RequestScreen(Screen[bool]):
    AUTO_FOCUS = None
    BINDINGS: ClassVar = [
        Binding("ctrl+s", "send", "Send", priority=True),
        Binding("escape", "back", "Back", priority=True),
        Binding("ctrl+t", "more_time", "More time"),
        Binding("ctrl+o", "copy_answer", "Copy my answer"),
        Binding("ctrl+g", "approve_rest", "Approve all left", show=False),
    ]

    def __init__(self, remote: Remote, snapshot: Snapshot) -> None:
        super().__init__()
        self.remote, self.form = remote, snapshot.form
        self.sheet: Sheet = {field.id: field.initial() for field in walk(self.form.fields)}
        self.sheet |= {field.skip_id: [] for field in self.form.fields if self.form.piecemeal}
        self.sheet |= {**snapshot.entries, "picture": snapshot.pictures}
        self.state: dict[str, Any] = {"settled": {}, "canExtend": False}
        self.ended = False
        self._deadline: float | None = None
        self._opened = time.monotonic()
        self._unsaved: set[str] = set()
        self._saving = asyncio.Lock()
        self._sending = asyncio.Lock()

    def compose(self) -> ComposeResult:
        form = self.form
        yield Static(id="asker")
        with VerticalScroll(id="sheet"):
            yield Static(rendering.plain(form.title, "bold"))
            for block in form.blocks:
                if not isinstance(block, Markdown) or block.text.strip():
                    yield Static(rendering.block(block), classes="block")
            if form.verdicts:
                yield Review(form.verdicts, self.sheet)
            for field in form.fields:
                if field not in form.verdicts:
                    yield VerticalGroup(*self._controls(field), id=f"{field.id}-piece")
            if pictures := self.sheet["picture"]:
                yield Static(f"Pictures attached in the browser: {len(pictures)}", classes="block")
        yield Static(id="problems")
        primary, *others = form.actions
        buttons = [
            Button(f"{primary.label} ^s", "primary", name=primary.id, compact=True),
            *(Button(action.label, name=action.id, compact=True) for action in others),
        ]
        width = max(len(button.label) for button in buttons) + 3
        yield ItemGrid(*buttons, id="actions", min_column_width=width)
        yield Footer(compact=True)

    def _controls(self, field: Field) -> Iterator[Widget]:
        yield control_for(field, self.sheet)
        if self.form.piecemeal:
            if not field.required:
                yield control_for(Toggle(id=field.skip_id, label="Skip this question"), self.sheet)
            yield Static(classes="settled")

    def on_mount(self) -> None:
        first = self.query("#sheet OptionList, #sheet Input, #sheet TextArea, #sheet Checkbox")
        # Never a button, where a second Enter would send. And the question is read first.
        (first.first() if first else self.query_one("#sheet")).focus(scroll_visible=False)
        for field in self.form.fields:
            if isinstance(field, Text) and field.style == "path":
                for box in self.query_one(f"#{field.id}").query(Input):
                    box.suggester = PathSuggester(self.remote)
        self._show_asker()
        self.set_interval(1, self._show_asker)
        self.run_worker(self._follow())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "send": not self.ended,
            "more_time": bool(self.state["canExtend"]),
            "copy_answer": self.ended,
            "approve_rest": bool(self.form.verdicts) and not self.ended,
        }.get(action, True)

    def _show_asker(self) -> None:
        context, risk = self.form.context, self.form.risk
        parts = [f"{context.agent} in {context.project}", context.step, self.form.notice or ""]
        if self._deadline is not None and not self.ended:
            parts.append(f"{wording.clock(max(0, self._deadline - time.monotonic()))} left")
        line = rendering.plain(one_line(" · ".join(filter(None, parts))))
        if risk:
            line = (
                rendering.plain(
                    f" {risk} risk ", "bold white on red" if self.form.is_risky else "reverse"
                )
                + " "
                + line
            )
        self.query_one("#asker", Static).update(line)

    def _report(self, message: str) -> None:
        problems = self.query_one("#problems", Static)
        problems.update(rendering.plain(message))
        problems.display = bool(message)

    async def _follow(self) -> None:
        # This worker outlives the screen's widgets for a moment. The screen's own queue does not.
        with suppress(httpx.HTTPError):
            async for state in self.remote.states():
                self.call_later(self._show_state, state)
        self.call_later(self._show_end)

    def _show_state(self, state: dict[str, Any]) -> None:
        self.state, left = state, state["secondsLeft"]
        self._deadline = None if left is None else time.monotonic() + left
        for name, settlement in state["settled"].items():
            piece = self.query_one(f"#{name}-piece")
            piece.disabled = True
            piece.query_one(".settled", Static).update(rendering.plain(settlement))
        self._show_asker()
        self.refresh_bindings()

    async def _show_end(self) -> None:
        async with self._sending:  # the end may be this screen's own answer
            if not self.ended and not self.form.notice:
                self.ended = True
                self.query_one("#actions").display = False
                self._report(f"{self.state.get('ending') or _LOST} What you entered was not sent.")
                self.refresh_bindings()

    def on_entered(self, event: Entered) -> None:
        self._unsaved.update(event.names)
        self.run_worker(self._save_draft())

    async def _save_draft(self) -> None:
        async with self._saving:
            names, self._unsaved = self._unsaved, set()
            if not names:  # an earlier save took them along
                return
            private = {f.id for f in walk(self.form.fields) if not is_drafted(f)}
            try:
                await self.remote.save_draft({name: self.sheet[name] for name in names - private})
            except httpx.HTTPError:
                self._unsaved |= names

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self._send(event.button.name or "")

    async def action_send(self) -> None:
        await self._send(self.form.actions[0].id)

    async def _send(self, action: str) -> None:
        if time.monotonic() - self._opened < GUARD_SECONDS:
            self._report("Not sent: this request has only just opened. Read it, and press again.")
            return
        settled = [field for field in self.form.fields if field.id in self.state["settled"]]
        left_out = {name for field in walk(settled) for name in (field.id, field.skip_id)}
        entries = {name: texts for name, texts in self.sheet.items() if name not in left_out}
        async with self._sending:
            if self.ended:
                return
            try:
                reply = await self.remote.answer(action, entries)
            except httpx.HTTPError:
                reply = {
                    "errors": [{"label": "", "message": "That did not get through. Try again."}]
                }
            if "receipt" in reply:
                self.ended = True
                self.dismiss(True)
                return
        lines = (": ".join(filter(None, (e["label"], e["message"]))) for e in reply["errors"])
        self._report("\n".join(lines))
        for review in self.query(Review):
            await review.show_first_of({error.get("field") for error in reply["errors"]})

    async def action_back(self) -> None:
        if self._unsaved or self._saving.locked():
            await self._save_draft()
        self.dismiss(False)

    async def action_more_time(self) -> None:
        with suppress(httpx.HTTPError):
            await self.remote.extend()

    async def action_approve_rest(self) -> None:
        await self.query_one(Review).approve_rest()

    def action_copy_answer(self) -> None:
        rows = wording.receipt((f for f in self.form.fields if not f.sensitive), self.sheet)
        sections = (f"**{label}**\n\n{text}" for label, text in rows)
        self.app.copy_to_clipboard("\n\n".join((f"## {self.form.title}", *sections)))
        self.app.notify("Copied, if your terminal allows it")
