"""A review item: its lines, their comments, and the decision."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import OptionList, Static, TextArea

from human_intervention_mcp.inbox import rendering
from human_intervention_mcp.inbox.controls import Chosen, Edited

_KEYS = {"a": "Approve", "e": "Edit", "r": "Reject", "s": "Skip"}


class Verdict(Chosen):
    BINDINGS: ClassVar = [
        *(Binding(key, f"decide({n})", label) for n, (key, label) in enumerate(_KEYS.items())),
        Binding("j", "move(1)", "Next"),
        Binding("k", "move(-1)", show=False),
    ]

    def compose(self) -> ComposeResult:
        assert self.field.subject
        *heading, choices, follow_ups = super().compose()
        self.rows, comments = self.field.subject.lines, self.field.comments(self.sheet)
        prompts = (rendering.line(row, comments.get(n, "")) for n, row in enumerate(self.rows))
        self.listing = OptionList(*prompts, compact=True, classes="lines")
        self.comment = TextArea(
            compact=True, classes="comment", placeholder="Comment; Tab when done"
        )
        self.comment.display, self.commented_row = False, 0
        yield from heading
        if self.field.subject.rendered:
            yield Static(rendering.markdown(self.field.subject.text))
        yield from (self.listing, self.comment, choices, follow_ups)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self.listing and self.rows[event.option_index].number is not None:
            self.commented_row = event.option_index
            written = self.field.comments(self.sheet).get(event.option_index, "")
            self._editing = rendering.Editable(written)
            with self.prevent(TextArea.Changed):
                self.comment.text = self._editing.shown
            self.comment.display = True
            self.comment.focus()

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        if event.text_area is self.comment:
            row, text = self.commented_row, self._editing.restored(self.comment.text)
            self.enter([text], f"{self.field.comments_id}-{row}")
            self.listing.replace_option_prompt_at_index(row, rendering.line(self.rows[row], text))

    async def action_decide(self, index: int) -> None:
        self.listing.focus()  # the focused widget may be a follow-up that is about to go
        await self.choose(index)
        if editors := self.follow_ups.query(Edited):
            editors.first().edit()
        elif boxes := self.follow_ups.query(TextArea):
            boxes.first().focus()
        else:
            self.action_move(1)

    def action_move(self, step: int) -> None:
        items = list(self.screen.query(Verdict))
        if 0 <= (position := items.index(self) + step) < len(items):
            items[position].listing.focus(scroll_visible=False)
            items[position].scroll_visible(animate=False, top=True)
