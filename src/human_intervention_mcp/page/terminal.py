"""Terminal output as HTML. Colours are classes, because the CSP forbids inline styles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from markupsafe import Markup

from human_intervention_mcp.page.highlight import span, visible

if TYPE_CHECKING:
    from rich.style import Style

Line = list[tuple[str, "Style"]]

# Whether a character fills the upper and the lower half of its cell.
_HALVES = {" ": (0, 0), "\xa0": (0, 0), "▀": (1, 0), "▄": (0, 1), "█": (1, 1)}
_NEEDS_DECODING = re.compile("[\x1b▀▄█]")
_FEWEST_DRAWN_LINES = 8  # the smallest QR code has 11
_PIXELS_PER_COLUMN = 7
_INK, _PAPER = "#ffffff", "#0c0f14"


def terminal_html(output: str) -> Markup:
    """Render terminal output whose only control sequences are colour codes."""
    if not _NEEDS_DECODING.search(output):
        return Markup(visible(output))
    parts: list[str] = []
    for only_blocks, group in groupby(_lines(output), _has_only_blocks):
        lines = list(group)
        text = "\n".join(map(_line_html, lines))
        if only_blocks and len(lines) >= _FEWEST_DRAWN_LINES:
            text = f"{_drawing(lines)}<span hidden>{text}</span>"  # the text is for copying
        parts.append(text)
    return Markup("\n".join(parts))


def _lines(output: str) -> Iterator[Line]:
    from rich.ansi import AnsiDecoder
    from rich.style import Style

    for decoded in map(AnsiDecoder().decode_line, output.split("\n")):
        plain, position = decoded.plain, 0
        line: Line = []
        for start, end, style in decoded.spans:
            if isinstance(style, Style):
                line += [(plain[position:start], Style.null()), (plain[start:end], style)]
                position = end
        line.append((plain[position:], Style.null()))
        yield [(text, style) for text, style in line if text]


def _line_html(line: Line) -> str:
    return "".join(span(_ansi_classes(style), visible(text)) for text, style in line)


def _ansi_classes(style: "Style") -> str:
    from rich.color import ColorSystem

    classes = [name for name in ("bold", "italic", "underline") if getattr(style, name)]
    # A background shows as an inverted label: arbitrary pairs of colours can be unreadable.
    background = style.bgcolor if style.bgcolor and not style.bgcolor.is_default else None
    if (colour := background or style.color) and not colour.is_default:
        classes.append(f"ansi{(colour.downgrade(ColorSystem.STANDARD).number or 0) % 8}")
    if background or style.reverse:
        classes.append("inverse")
    return " ".join(classes)


def _has_only_blocks(line: Line) -> bool:
    return bool(line) and all(set(text) <= _HALVES.keys() for text, _ in line)


def _drawing(lines: list[Line]) -> str:
    """Draw blocks as shapes. As text, a QR code has gaps between its lines, and wraps."""
    shapes: dict[str, list[str]] = defaultdict(list)
    for row, line in enumerate(lines):
        for half in (0, 1):
            column = 0
            for colour, cells in groupby(_colours_of_half(line, half)):
                length = len(list(cells))
                shapes[colour].append(f"M{column} {row * 2 + half}h{length}v1h-{length}z")
                column += length
    width = max(sum(len(text) for text, _ in line) for line in lines)
    height = len(lines) * 2
    paths = "".join(f'<path fill="{fill}" d="{"".join(path)}"/>' for fill, path in shapes.items())
    return (
        '<svg class="drawing" role="img" aria-label="A drawing in blocks, such as a QR code" '
        f'viewBox="0 0 {width} {height}" width="{width * _PIXELS_PER_COLUMN}" '
        f'preserveAspectRatio="xMinYMid" shape-rendering="crispEdges">{paths}</svg>'
    )


def _colours_of_half(line: Line, half: int) -> Iterator[str]:
    for text, style in line:
        ink = style.color.get_truecolor().hex if style.color else _INK
        paper = style.bgcolor.get_truecolor().hex if style.bgcolor else _PAPER
        if style.reverse:
            ink, paper = paper, ink
        for character in text:
            yield ink if _HALVES[character][half] else paper
