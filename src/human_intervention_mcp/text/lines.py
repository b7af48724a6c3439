"""Code, plans and diffs as numbered lines that can be shown and commented on."""

from human_intervention_mcp.text.diff_reader import diff_lines
from human_intervention_mcp.text.line import Line, split_lines

__all__ = ["Line", "diff_lines", "text_lines"]


def text_lines(text: str) -> list[Line]:
    return [
        Line("plain", line.removesuffix("\r"), new=number, crlf=line.endswith("\r"))
        for number, line in enumerate(split_lines(text), 1)
    ]
