"""Which words differ between two versions of a line."""

import re
from difflib import SequenceMatcher

_WORD = re.compile(r"\w+|\s+|.")
_MOST_WORDS = 150  # comparing is quadratic
_LEAST_LIKENESS = 0.4  # below this the whole line is new, and marks would only be noise

Spans = list[tuple[int, int]]


def changed_words(old: str, new: str) -> tuple[Spans, Spans]:
    """Return the stretches of characters that were removed from `old`, and added in `new`."""
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    if max(len(old_words), len(new_words)) > _MOST_WORDS:
        return [], []
    matcher = SequenceMatcher(a=old_words, b=new_words)
    removed: Spans = []
    added: Spans = []
    kept = 0
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change == "equal":
            kept += len("".join(old_words[old_start:old_end]).strip())
        else:
            removed.append(_span(old_words, old_start, old_end))
            added.append(_span(new_words, new_start, new_end))
    if kept < _LEAST_LIKENESS * min(len(old.strip()), len(new.strip())):
        return [], []
    return removed, added


def _span(words: list[str], start: int, end: int) -> tuple[int, int]:
    return len("".join(words[:start])), len("".join(words[:end]))
