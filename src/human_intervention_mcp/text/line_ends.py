"""Normalise line ends, and restore the ones that a text box loses."""

import re
from difflib import SequenceMatcher

_LINE_END = re.compile(r"\r\n?|\n")


def unix_newlines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


def with_line_ends_of(original: str, edited: str) -> str:
    """Give each untouched line of `edited` its original end, and a new line its neighbour's."""
    old_ends = _LINE_END.findall(original)
    if len(set(old_ends)) < 2:
        return edited.replace("\n", old_ends[0]) if old_ends else edited
    old_lines = _LINE_END.split(original)[:-1]
    *new_lines, last = edited.split("\n")
    old_positions = _untouched_lines(old_lines, new_lines)
    restored = []
    end = old_ends[0]
    for position, line in enumerate(new_lines):
        if position in old_positions:
            end = old_ends[old_positions[position]]
        restored.append(line + end)
    return "".join(restored) + last


def _untouched_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """Map each new line that was not edited to its old position."""
    # The common start and end are matched first: difflib may pair repeated lines otherwise.
    shorter = min(len(old), len(new))
    head = 0
    while head < shorter and old[head] == new[head]:
        head += 1
    tail = 0
    while tail < shorter - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    positions = {index: index for index in range(head)}
    for distance in range(1, tail + 1):
        positions[len(new) - distance] = len(old) - distance
    middle = SequenceMatcher(a=old[head : len(old) - tail], b=new[head : len(new) - tail])
    for old_start, new_start, size in middle.get_matching_blocks():
        for offset in range(head, head + size):
            positions[new_start + offset] = old_start + offset
    return positions
