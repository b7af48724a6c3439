"""A text under review, and comments on its lines."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from human_intervention_mcp.text.diff_reader import diff_lines
from human_intervention_mcp.text.lines import Line, text_lines

# What follows a comment's prefix in its control's name: the indexes of its first and last lines,
# and a number that tells apart several comments on the same lines.
_PLACE = re.compile(r"([0-9]{1,8})(?:_([0-9]{1,8})(?:_[0-9]{1,8})?)?")
SELECTION_SUFFIX = "_selection"  # ends the name of the entry with the text that was selected


@dataclass(frozen=True)
class Listing:
    """Text whose lines can be commented on. `language` is "diff", a language, or a file's name."""

    text: str
    language: str = ""
    rendered: bool = False  # show it as Markdown, with the lines a click away

    @property
    def is_diff(self) -> bool:
        return self.language == "diff"

    @cached_property
    def lines(self) -> list[Line]:
        return diff_lines(self.text) if self.is_diff else text_lines(self.text)

    @cached_property
    def files(self) -> list[str]:
        """The names of a diff's files. Any other text has none."""
        if not self.is_diff:
            return []
        return list(dict.fromkeys(line.file for line in self.lines if line.kind == "file"))

    def span_of(self, place: str) -> range | None:
        """Return the lines that the end of a comment's name stands for, if it can be on them."""
        found = _PLACE.fullmatch(place)
        if found is None:
            return None
        span = range(int(found[1]), int(found[2] or found[1]) + 1)
        if not span or span[-1] >= len(self.lines):
            return None
        first, last = self.lines[span[0]], self.lines[span[-1]]
        if first.kind == "file":
            return span if len(span) == 1 else None
        return span if first.is_content and last.is_content and first.file == last.file else None

    def find(self, wanted: list[Line]) -> range | None:
        """Return the one place that reads as these lines of another version do."""
        texts = [(line.kind, line.file, line.text) for line in self.lines]
        sought = [(line.kind, line.file, line.text) for line in wanted]
        places = [
            range(start, start + len(sought))
            for start, text in enumerate(texts)
            if text == sought[0] and texts[start : start + len(sought)] == sought
        ]
        return places[0] if len(places) == 1 else None


@dataclass(frozen=True)
class Comment:
    """A comment on a line, a range of lines, or a diff's whole file. `name` is its control's."""

    name: str
    subject: Listing
    span: range
    text: str
    selection: str = ""  # the rendered text that was selected

    @property
    def lines(self) -> list[Line]:
        return self.subject.lines[self.span.start : self.span.stop]

    @property
    def side(self) -> str:
        kinds = {line.kind for line in self.lines}
        return "old" if "removed" in kinds and "added" not in kinds else "new"

    @property
    def quote(self) -> str:
        return self.selection or "\n".join(line.text for line in self._quoted_lines)

    @property
    def numbers(self) -> tuple[int | None, int | None]:
        """Its first and last line, on its side. A line that cannot be located has no number."""
        numbers = [line.old if self.side == "old" else line.new for line in self._quoted_lines]
        return (numbers[0], numbers[-1]) if numbers else (None, None)

    @property
    def label(self) -> str:
        file = self.lines[0].file
        if self.lines[0].kind == "file":
            return f"Comment on {file}"
        first, last = self.numbers
        label = f"Comment on lines {first} to {last}"
        if first is None or last is None:
            label = "Comment on an unnumbered line"
        elif first == last:
            label = f"Comment on line {first}"
        if file:
            label += f" of {file}"
        return f"{label} ({self.side} side)" if self.subject.is_diff else label

    def as_result(self) -> dict[str, Any]:
        first, last = self.numbers
        result: dict[str, Any] = {"line": first, "quote": self.quote, "text": self.text}
        if first is not None and last not in (None, first):
            result["end_line"] = last
        if self.subject.is_diff:
            result.update(file=self.lines[0].file, side=self.side)
        return result

    @property
    def _quoted_lines(self) -> list[Line]:
        other_side = "added" if self.side == "old" else "removed"
        lines = [line for line in self.lines if line.is_content and line.kind != other_side]
        # A selection comes with its whole block's lines, and may lie within just one of them.
        holding = [line for line in lines if self.selection and self.selection in line.text]
        return holding if len(holding) == 1 else lines
