"""The lines of a text or a diff, and where each stands in its file."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["plain", "context", "added", "removed", "file", "hunk", "note"]


@dataclass(frozen=True, slots=True)
class Line:
    kind: Kind
    text: str
    old: int | None = None
    new: int | None = None
    file: str = ""
    crlf: bool = False

    @property
    def is_content(self) -> bool:
        """Whether it is a line of the text or of a file, and not a diff's own heading or note."""
        return self.kind in ("plain", "context", "added", "removed")

    @property
    def number(self) -> int | None:
        """The number that a comment on this line refers to. Headers have none."""
        return self.old if self.new is None else self.new


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    # Not splitlines(), which also breaks at form feeds and the like, and so miscounts.
    if text.count("\r\n") == text.count("\n"):
        text = text.replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n")


def text_lines(text: str) -> list[Line]:
    return [
        Line("plain", line.removesuffix("\r"), new=number, crlf=line.endswith("\r"))
        for number, line in enumerate(split_lines(text), 1)
    ]
