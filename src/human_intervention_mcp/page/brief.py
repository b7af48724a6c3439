"""Tell which forms are rendered in a moment, whatever an agent has written in them."""

import re
from collections.abc import Iterator
from itertools import islice

from human_intervention_mcp.model.form import Form, Markdown, Selection, walk

MOST_PARTS = 30  # blocks, fields and options
MOST_CHARS = 2_000  # of Markdown, in all of them
MOST_MARKS = 120  # the parser spends its time on these: punctuation and line ends
_MARK = re.compile(r"[\r\n!-/:-@\[-`{-~]")
# A fence or front matter waits for a lexer, and a short table can have thousands of empty cells.
_SLOW = re.compile(r"```|~~~|---|\|")


def is_brief(form: Form) -> bool:
    """Whether a form has only a few controls and a little Markdown, with no code block or table."""
    if form.review_items or not all(isinstance(block, Markdown) for block in form.blocks):
        return False
    parts = list(islice(_markdown_of_each_part(form), MOST_PARTS + 1))
    if len(parts) > MOST_PARTS or sum(map(len, parts)) > MOST_CHARS:
        return False
    text = " ".join(parts)
    return not _SLOW.search(text) and len(_MARK.findall(text)) <= MOST_MARKS


def _markdown_of_each_part(form: Form) -> Iterator[str]:
    yield from (block.text for block in form.blocks if isinstance(block, Markdown))
    for field in walk(form.fields):
        yield field.description
        if isinstance(field, Selection):
            yield from (option.description + option.preview for option in field.options)
