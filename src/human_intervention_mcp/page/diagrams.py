"""A Mermaid diagram as a picture. Within an `<img>`, SVG can neither run nor fetch anything."""

import base64
import html
import math
import threading
from dataclasses import dataclass

from human_intervention_mcp.text.diagram_process import draw
from human_intervention_mcp.text.terminal import INVISIBLE_IN_PROSE

_SECONDS_EACH = 1
_SMALLEST_SCALE = 0.7  # below this the labels are hard to read, so the picture scrolls instead


@dataclass
class _Allowance:
    """What one page can still spend on diagrams. It is apart from the time for colouring code."""

    page: float
    seconds: float = 3
    characters: int = 3_000_000


_current = threading.local()  # the allowance of the page that each thread is rendering


def diagram_html(source: str, deadline: float) -> str:
    """Return the picture of `source`, or nothing if it is not drawn.

    The texts of a page share their `deadline`, which here only tells one page from the next.
    """
    allowance = getattr(_current, "allowance", None)
    if allowance is None or allowance.page != deadline:
        allowance = _current.allowance = _Allowance(deadline)
    if allowance.seconds <= 0 or allowance.characters <= 0:
        return ""
    if INVISIBLE_IN_PROSE.search(source):  # only the source can show these by name
        return ""
    picture, spent = draw(source, min(allowance.seconds, _SECONDS_EACH))
    allowance.seconds -= spent
    if not picture:
        return ""
    encoded = base64.b64encode(picture.svg.encode()).decode()
    allowance.characters -= len(encoded)
    # This is its least size. The style sheet lets it grow to its own, as far as there is room.
    width, height = (math.ceil(side * _SMALLEST_SCALE) for side in (picture.width, picture.height))
    alternative = html.escape(f"Diagram: {picture.description}")
    return (
        f'<div class="canvas" tabindex="0"><img alt="{alternative}" width="{width}" '
        f'height="{height}" src="data:image/svg+xml;base64,{encoded}"></div>'
    )
