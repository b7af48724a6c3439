"""The lengths of the texts that a pattern can match, to catch a field that nothing can satisfy."""

import re
from importlib import import_module
from math import inf
from typing import Any

# Python's own parser, for want of one in the engine that does the matching.
_parser: Any = import_module("re._parser")
_READ_DIFFERENTLY = re.compile(r"\[[^\]]*\[|&&|--|~~|\|\||\\[b<>]|\(\?[a-zA-Z-]*[mx]")
_STARTS = (_parser.AT_BEGINNING, _parser.AT_BEGINNING_STRING)
_ENDS = (_parser.AT_END, _parser.AT_END_STRING)


def matching_lengths(pattern: str) -> tuple[float, float]:
    """Return bounds on the length of a match. The least is above the most if there can be none."""
    if _READ_DIFFERENTLY.search(pattern):
        return 0, inf
    try:
        parts = _parser.parse(pattern)
    except (re.error, OverflowError, RecursionError):
        return 0, inf
    least, longest = parts.getwidth()
    most = inf  # a pattern is matched from the start only, so anything may follow
    for index, (kind, anchor) in enumerate(parts):
        if kind is not _parser.AT:
            continue
        if anchor in _STARTS and parts[:index].getwidth()[0]:
            return inf, 0
        if anchor in _ENDS:
            most = 0 if parts[index:].getwidth()[0] else longest
    return least, most
