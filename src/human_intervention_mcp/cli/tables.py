"""Plain tables. They are not drawn with rich, whose import alone would double `pending`'s time."""

from collections.abc import Sequence

from human_intervention_mcp.text.terminal import one_line


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = [cell.ljust(width) for cell, width in zip(line, widths, strict=True)]
        print("  ".join(cells).rstrip())
