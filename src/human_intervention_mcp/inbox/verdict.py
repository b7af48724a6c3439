"""A review item: its lines, their comments, and the decision."""

from textual.app import ComposeResult
from textual.widgets import OptionList, Static, TextArea

from human_intervention_mcp.inbox import rendering
from human_intervention_mcp.inbox.controls import Chosen


class CommentBox(TextArea):
    def __init__(self, row: int, written: str) -> None:
        self.row, self.editing = row, rendering.Editable(written)
        super().__init__(self.editing.shown, compact=True, placeholder="Comment; Tab when done")


class Verdict(Chosen):
    def compose(self) -> ComposeResult:
        assert self.field.subject
        *heading, choices, follow_ups = super().compose()
        self.rows, comments = self.field.subject.lines, self.field.comments(self.sheet)
        prompts = (rendering.line(row, comments.get(n, "")) for n, row in enumerate(self.rows))
        self.listing = OptionList(*prompts, compact=True, classes="lines")
        yield from heading
        if self.field.subject.rendered:
            yield Static(rendering.markdown(self.field.subject.text))
        yield from (self.listing, choices, follow_ups)

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        row = event.option_index
        if event.option_list is self.listing and self.rows[row].number is not None:
            await self.remove_children(CommentBox)
            box = CommentBox(row, self.field.comments(self.sheet).get(row, ""))
            await self.mount(box, after=self.listing)
            box.focus()

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        if isinstance(box := event.text_area, CommentBox):
            row, text = box.row, box.editing.restored(box.text)
            self.enter([text], f"{self.field.comments_id}-{row}")
            self.listing.replace_option_prompt_at_index(row, rendering.line(self.rows[row], text))
