"""The last round of an item that is sent for review again: its text, and what the person said."""

from dataclasses import dataclass
from functools import cached_property

from human_intervention_mcp.model.entered import Row
from human_intervention_mcp.model.listing import Listing
from human_intervention_mcp.text.differences import unified_diff
from human_intervention_mcp.text.line_ends import unix_newlines

_LEAST_LIKENESS = 0.25


@dataclass(frozen=True)
class Round:
    title: str
    text: str
    said: tuple[Row, ...] = ()

    def is_earlier_version_of(self, title: str, text: str) -> bool:
        """Agents reuse ids such as "plan", so the title or a good part of the text must match."""
        old, new = set(self.text.split()), set(text.split())
        return title == self.title or len(old & new) > _LEAST_LIKENESS * len(old | new)


@dataclass(frozen=True)
class Revision:
    """An item's last round, beside its present text."""

    earlier: Round
    text: str

    @cached_property
    def changes(self) -> Listing | None:
        diff = unified_diff(unix_newlines(self.earlier.text), unix_newlines(self.text), "")
        hunks = diff.partition("\n@@")
        return Listing("@@" + hunks[2], "diff") if hunks[1] else None
