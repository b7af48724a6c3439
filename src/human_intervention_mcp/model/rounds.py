"""The last round of an item that is sent for review again: its text, and what the person said."""

from dataclasses import dataclass, replace
from functools import cached_property

from human_intervention_mcp.model.entered import Row
from human_intervention_mcp.model.listing import Listing
from human_intervention_mcp.text.differences import changes, unified_diff
from human_intervention_mcp.text.lines import unix_newlines
from human_intervention_mcp.text.terminal import one_line

_LEAST_LIKENESS = 0.25
_SIGNS = {"added": "+", "removed": "-"}
_UNDONE = {"+": "-", "-": "+"}


@dataclass(frozen=True)
class Round:
    title: str
    text: str
    files: tuple[str, ...]  # of a diff
    said: tuple[Row, ...]

    def is_earlier_version_of(self, title: str, subject: Listing) -> bool:
        """Agents reuse ids such as "plan" and "diff", so the id alone does not settle it."""
        if subject.files:
            return _are_alike(set(self.files), set(subject.files))
        return title == self.title or _are_alike(set(self.text.split()), set(subject.text.split()))


def _are_alike(old: set[str], new: set[str]) -> bool:
    return len(old & new) >= _LEAST_LIKENESS * len(old | new) > 0


@dataclass(frozen=True)
class Revision:
    """An item's last round, beside its present text."""

    earlier: Round
    subject: Listing

    @cached_property
    def changes(self) -> Listing | None:
        if self.subject.files:
            diff = _between_diffs(replace(self.subject, text=self.earlier.text), self.subject)
            if diff:
                return Listing(diff, "diff")
        diff = unified_diff(unix_newlines(self.earlier.text), unix_newlines(self.subject.text), "")
        hunks = diff.partition("\n@@")
        return Listing("@@" + hunks[2], "diff") if hunks[1] else None


def _between_diffs(earlier: Listing, later: Listing) -> str:
    """Return what two diffs do differently, file by file. A diff of diffs is hard to read."""
    before, after = _changed_lines(earlier), _changed_lines(later)
    lines = []
    for file in after | before:
        if before.get(file) == after.get(file):
            continue
        lines.append(f"*** Update File: {one_line(file)}")
        if file not in after:  # undone or committed: we cannot tell which
            lines += ["No longer in the diff"]
            continue
        old, new = before.get(file, []), after[file]
        for removed, added in changes(old, new):
            undone = [_UNDONE[line[0]] + line[1:] for line in old[removed]]
            lines += ["@@", *sorted([*undone, *new[added]], key=_is_added)]
    return "\n".join(lines)


def _changed_lines(diff: Listing) -> dict[str, list[str]]:
    changed: dict[str, list[str]] = {file: [] for file in diff.files}
    for line in diff.lines:
        if line.kind in _SIGNS:
            changed.setdefault(line.file, []).append(_SIGNS[line.kind] + line.text)
    return changed


def _is_added(line: str) -> bool:
    return line.startswith("+")
