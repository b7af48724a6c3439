"""The listings of one page. Only their first lines are rendered in full; the rest on demand."""

from collections.abc import Iterable

from markupsafe import Markup

from human_intervention_mcp.model.listing import Comment, Listing
from human_intervention_mcp.page.diff_layout import File, files_of
from human_intervention_mcp.page.listing import plain_html, rows_html

_ROWS_AT_FIRST = 600


class ListingView:
    def __init__(self) -> None:
        self._files: dict[Listing, list[File]] = {}
        self._rows: dict[tuple[Listing, range], Markup] = {}
        self._rows_left = _ROWS_AT_FIRST

    def start_page(self) -> None:
        self._rows_left = _ROWS_AT_FIRST

    def files(self, listing: Listing) -> list[File]:
        if listing not in self._files:
            self._files[listing] = files_of(listing.lines)
        return self._files[listing]

    def chunk_at(self, listing: Listing, start: int) -> range | None:
        chunks = (chunk for file in self.files(listing) for chunk in file.chunks)
        return next((chunk for chunk in chunks if chunk.start == start), None)

    def is_rendered_at_once(self, chunk: range, comments: Iterable[Comment], hidden: bool) -> bool:
        """Decide on a chunk, in the page's order. A comment needs its rows, wherever it is."""
        if any(comment.span[0] in chunk or comment.span[-1] in chunk for comment in comments):
            return True
        if hidden or self._rows_left <= 0:
            return False
        self._rows_left -= len(chunk)
        return True

    def rows(self, listing: Listing, chunk: range, deadline: float) -> Markup:
        if (listing, chunk) not in self._rows:
            self._rows[listing, chunk] = rows_html(listing, chunk, deadline)
        return self._rows[listing, chunk]

    plain = staticmethod(plain_html)
