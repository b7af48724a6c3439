"""Terminal output as HTML. Colours are classes, because the CSP forbids inline styles."""

from typing import TYPE_CHECKING

from markupsafe import Markup

from human_intervention_mcp.page.highlight import span, visible

if TYPE_CHECKING:
    from rich.style import Style


def terminal_html(output: str) -> Markup:
    """Render settled terminal output with its ANSI colours."""
    if "\x1b" not in output:
        return Markup(visible(output))
    from rich.ansi import AnsiDecoder

    decoder, lines = AnsiDecoder(), []
    for line in map(decoder.decode_line, output.split("\n")):
        plain, pieces, position = line.plain, [], 0
        for start, end, style in line.spans:
            classes = "" if isinstance(style, str) else _ansi_classes(style)
            pieces += [visible(plain[position:start]), span(classes, visible(plain[start:end]))]
            position = end
        lines.append("".join(pieces) + visible(plain[position:]))
    return Markup("\n".join(lines))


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
