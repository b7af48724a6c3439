"""Code, plans and unified diffs as numbered lines that can be shown and commented on."""

import re
from dataclasses import dataclass
from typing import Literal

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(r'diff --(?:git|cc) (?:"(?:[^"\\]|\\.)*" )?')
_QUIET = ("index ", "similarity index ", "dissimilarity index ", "rename to ", "copy to ")
_NOTES = {
    "new file mode 100644": "New file",
    "deleted file mode 100644": "Deleted file",
    "\\ No newline at end of file": "No newline at end of file",
}
Kind = Literal["plain", "context", "added", "removed", "file", "hunk", "note"]
_KINDS_BY_MARK: dict[str, Kind] = {"+": "added", "-": "removed"}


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


def _split(text: str) -> list[str]:
    # Not splitlines(), which also breaks at form feeds and the like, and so miscounts.
    if text.count("\r\n") == text.count("\n"):
        text = text.replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n")


def text_lines(text: str) -> list[Line]:
    return [
        Line("plain", line.removesuffix("\r"), new=number, crlf=line.endswith("\r"))
        for number, line in enumerate(_split(text), 1)
    ]


def diff_lines(text: str) -> list[Line]:
    """Read a diff. Models miscount hunks, so what does not fit is still shown, never dropped."""
    return _DiffReader(_split(text)).read()


class _DiffReader:
    def __init__(self, source: list[str]) -> None:
        self.source = source
        self.lines: list[Line] = []
        self.file = ""
        self.header: int | None = None  # where the file's header is, until its first hunk
        self.old = self.new = 1
        self.old_left = self.new_left = 0
        self.in_hunk = not any(line.startswith(("@@", "diff --")) for line in source)

    def read(self) -> list[Line]:
        position = 0
        while position < len(self.source):
            line = self.source[position]
            following = "".join(self.source[position + 1 : position + 2])
            expects_content = self.in_hunk and (self.old_left > 0 or self.new_left > 0)
            if line.startswith("--- ") and following.startswith("+++ ") and not expects_content:
                new_path = _path(following[4:], "b/")
                self.name_file(_path(line[4:], "a/") if new_path == "/dev/null" else new_path)
                position += 1
            else:
                self.take(line, expects_content)
            position += 1
        return self.lines

    def take(self, line: str, expects_content: bool) -> None:
        if header := _GIT_HEADER.match(line):
            self.header = None
            self.in_hunk = False
            self.name_file(_second_path(line[header.end() :]))
        elif line.startswith("@@"):
            self.start_hunk(line.removesuffix("\r"))
        elif self.in_hunk and (expects_content or line not in ("", "-- ")) and line[:1] in "+- ":
            self.add_content(line)
        else:
            self.add_note(line.removesuffix("\r"))

    def name_file(self, path: str) -> None:
        self.file = path
        if self.header is None:
            self.header = len(self.lines)
            self.lines.append(Line("file", path))
        self.lines[self.header] = Line("file", path, file=path)

    def start_hunk(self, line: str) -> None:
        self.header = None
        self.in_hunk = True
        self.old_left = self.new_left = 0
        if hunk := _HUNK.match(line):
            self.old, self.old_left, self.new, self.new_left = map(int, hunk.groups("1"))
        self.lines.append(Line("hunk", line, file=self.file))

    def add_content(self, line: str) -> None:
        kind = _KINDS_BY_MARK.get(line[:1], "context")
        old = None if kind == "added" else self.old
        new = None if kind == "removed" else self.new
        text = line[1:].removesuffix("\r")
        self.lines.append(Line(kind, text, old, new, self.file, line.endswith("\r")))
        self.header = None
        if old is not None:
            self.old += 1
            self.old_left -= 1
        if new is not None:
            self.new += 1
            self.new_left -= 1

    def add_note(self, line: str) -> None:
        if self.header is not None:
            if line.startswith(("rename to ", "copy to ")):
                self.name_file(_path(line.split(" ", 2)[2]))
            if line.startswith(_QUIET):
                return
            if line.startswith("rename from "):
                line = f"Renamed from {_path(line.removeprefix('rename from '))}"
            elif line.startswith("Binary files "):
                line = "Binary file: its content is not shown"
        if line:
            self.lines.append(Line("note", _NOTES.get(line, line), file=self.file))


def _second_path(paths: str) -> str:
    """Return the new path from what follows `diff --git`, where names can hold spaces."""
    middle = len(paths) // 2
    if paths[2:middle] == paths[middle + 3 :] and paths[middle : middle + 1] == " ":
        return _path(paths[middle + 1 :], "b/")
    return _path(re.split(r' (?="?b/)', paths)[-1], "b/")


def _path(text: str, prefix: str = "") -> str:
    path = text.removesuffix("\r").partition("\t")[0]
    if len(path) > 1 and path[0] == path[-1] == '"':  # git writes other bytes as C escapes
        raw = re.sub(rb'\\([0-3][0-7]{2}|["\\tn])', _unescaped, path[1:-1].encode())
        path = raw.decode(errors="replace")
    return path.removeprefix(prefix)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    if len(code) == 3:
        return bytes([int(code, 8)])
    return {b"t": b"\t", b"n": b"\n"}.get(code, code)
