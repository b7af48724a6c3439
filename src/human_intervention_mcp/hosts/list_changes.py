"""Where two lists differ, for editing one into the other in a user's file."""

from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any


def differing_spans(
    current: list[Any], wanted: list[Any], as_text: Callable[[Any], str]
) -> list[tuple[int, int, int, int]]:
    """Return the start and end in `current`, and then in `wanted`, of each stretch that differs."""
    old, new = list(map(as_text, current)), list(map(as_text, wanted))
    # The common ends are set aside first, or one of two equal items could be taken for the other.
    start = 0
    while old and new and old[0] == new[0]:
        del old[0], new[0]
        start += 1
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    steps = SequenceMatcher(a=old, b=new).get_opcodes()
    return [
        (start + old_start, start + old_end, start + new_start, start + new_end)
        for change, old_start, old_end, new_start, new_end in steps
        if change != "equal"
    ]
