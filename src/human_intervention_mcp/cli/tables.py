"""Plain tables. They are not drawn with rich, whose import alone would double `pending`'s time."""

from collections.abc import Sequence

from human_intervention_mcp.text.terminal import one_line


def table_lines(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    table = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
