"""Numbered lines as HTML. Thousands of rows are too many to go through a template."""

from collections.abc import Iterator
from itertools import groupby

from markupsafe import Markup

from human_intervention_mcp.model.form import Listing
from human_intervention_mcp.page.highlight import highlighted_lines, visible
from human_intervention_mcp.text.lines import Line


def listing_html(listing: Listing, deadline: float) -> Markup:
    is_diff = listing.language == "diff"
    coloured = _coloured(listing, deadline)
    rows = (
        _row(index, *pair, is_diff)
        for index, pair in enumerate(zip(listing.lines, coloured, strict=True))
    )
    return Markup("".join(rows))


def _coloured(listing: Listing, deadline: float) -> Iterator[str]:
    for is_header, run in groupby(listing.lines, lambda line: line.number is None):
        lines = list(run)
        texts = [line.text for line in lines]
        language = lines[0].file if listing.language == "diff" else listing.language
        yield from (
            map(visible, texts) if is_header else highlighted_lines(texts, language, deadline)
        )


def _row(index: int, line: Line, code: str, is_diff: bool) -> str:
    if line.number is None:
        return f'<div class="line-{line.kind}">{code}</div>'
    numbers = (line.old, line.new) if is_diff else (line.new,)
    gutter = "".join(f'<span class="num">{"" if n is None else n}</span>' for n in numbers)
    classes = f"row {line.kind}{' crlf' if line.crlf else ''}"
    return f'<div class="{classes}" data-row="{index}">{gutter}<code>{code}</code></div>'
