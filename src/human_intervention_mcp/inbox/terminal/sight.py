"""What is in view on a request's scrolling sheet."""

from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget
from textual.widgets import OptionList

OUT_OF_VIEW = "Nothing changed: that is out of view."


class Refused(Message):
    """A key has changed nothing, and the person should be told why."""

    def __init__(self, reason: str) -> None:
        super().__init__()
        self.reason = reason


def is_in_view(widget: Widget) -> bool:
    return widget.screen.can_view_partial(widget)


class Options(OptionList):
    """A list that knows which of its options can be seen, and keeps its cursor among them."""

    def shows(self, index: int | None) -> bool:
        if index is None or not is_in_view(self):
            return False
        visible = self.screen.find_widget(self).visible_region
        return visible.overlaps(self._first_row(index))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if self.has_focus:
            sheet = self.screen.query_one("#sheet")
            row = self._first_row(event.option_index)
            place = row.translate(sheet.scroll_offset - sheet.content_region.offset)
            sheet.scroll_to_region(place, animate=False, immediate=True, x_axis=False)

    def _first_row(self, index: int) -> Region:
        """Return where on the screen an option starts. Textual has no public way to ask."""
        x, y, width, _ = self.content_region
        return Region(x, y + self._index_to_line.get(index, 0) - self.scroll_offset.y, width, 1)
