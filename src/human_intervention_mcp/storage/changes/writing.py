"""Write changed files as one diff that keeps within a size."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from human_intervention_mcp.storage.changes.entries import SUBMODULE
from human_intervention_mcp.storage.changes.files import TEXT_BYTES, ChangedFile
from human_intervention_mcp.storage.changes.git import Repository
from human_intervention_mcp.text.diff_paths import NO_FILE, quoted
from human_intervention_mcp.text.diff_reader import NOT_SHOWN, NOTE

NO_ROOM = "the review has no room for it"
_FEW_LINES = 3
_HEADER = re.compile(r"^diff --git a/a/(\d+) .*\nindex .*\n--- .*\n\+\+\+ .*\n", re.MULTILINE)


@dataclass
class _Room:
    """What is left of the characters and lines that the diff may have."""

    chars: int
    lines: int

    @property
    def is_passed(self) -> bool:
        return self.chars < 0 or self.lines < 0

    def exchange(self, old: str, new: str) -> None:
        self.chars += len(old) - len(new)
        self.lines += old.count("\n") - new.count("\n")

    def size(self, text: str) -> int:
        """Measure a text by what there is too little of."""
        return text.count("\n") if self.lines < 0 else len(text)


def written(
    repository: Repository, files: Sequence[ChangedFile], most_chars: int, most_lines: int
) -> str:
    """Give files whole if they fit. The largest lose their context first, and then their lines."""
    texts = {number: file for number, file in enumerate(files) if _has_lines(file)}
    whole = _hunks(repository, texts, TEXT_BYTES)
    parts = [_part(file, whole.get(number, "")) for number, file in enumerate(files)]
    room = _Room(most_chars, most_lines)
    room.exchange("", "".join(parts))
    if not room.is_passed:
        return "".join(parts)

    short = {
        n: _part(files[n], hunks) for n, hunks in _hunks(repository, texts, _FEW_LINES).items()
    }
    listed = {
        number: _part(files[number], "", not_shown(files[number], NO_ROOM)) for number in short
    }
    for smaller in (short, listed):
        savings = {n: room.size(parts[n]) - room.size(part) for n, part in smaller.items()}
        for number in sorted(savings, key=lambda number: -savings[number]):
            if room.is_passed and savings[number] > 0:
                room.exchange(parts[number], smaller[number])
                parts[number] = smaller[number]
    if room.is_passed:
        raise too_many(len(files))
    # Leaving out a large file can make room for the others to be whole again.
    for number in sorted(short, key=lambda number: len(whole[number])):
        if parts[number] == short[number]:
            part = _part(files[number], whole[number])
            room.exchange(short[number], part)
            if room.is_passed:
                room.exchange(part, short[number])
            else:
                parts[number] = part
    return "".join(parts)


def too_many(count: int) -> ValueError:
    return ValueError(
        f"{count:,} files have changed, which is more than one review can list. "
        "Review some paths at a time, or add generated files to .gitignore"
    )


def not_shown(file: ChangedFile, reason: str) -> str:
    return f"{reason} ({summary(file)})"


def summary(file: ChangedFile) -> str:
    """Return a file's size, and a mark that changes when its content does."""
    content = file.contents[-1]
    size = f"{content.size:,} bytes, " if content.size else ""
    return size + content.mark[:12]


def _has_lines(file: ChangedFile) -> bool:
    if not file.contents or file.is_same or any(each.data is None for each in file.contents):
        return False
    return not file.problem or all(each.mode == SUBMODULE for each in file.contents)


def _hunks(repository: Repository, files: dict[int, ChangedFile], context: int) -> dict[int, str]:
    """Have git compare the texts, so that the lines are those that `git diff` would mark."""
    if not files:
        return {}
    with repository.apart() as git:
        for side in "ab":
            Path(git.directory, side).mkdir()
        for number, file in files.items():
            for side, content in (("a", file.before), ("b", file.after)):
                Path(git.directory, side, str(number)).write_bytes(
                    (content and content.data) or b""
                )
        output = git.run("diff", "--no-index", "--text", f"-U{context}", "a", "b", fine=(0, 1))
    # The heading of a hunk is cut to a length, which can be in the middle of a character.
    pieces = _HEADER.split(output.decode(errors="replace"))
    return dict(zip(map(int, pieces[1::2]), pieces[2::2], strict=True))


def _part(file: ChangedFile, hunks: str, problem: str = "") -> str:
    before, after = file.before, file.after
    old, new = quoted(b"a/" + file.old_path), quoted(b"b/" + file.path)
    lines = [f"diff --git {old} {new}"]
    if after and not before:
        lines.append(f"new file mode {after.mode}")
    elif before and not after:
        lines.append(f"deleted file mode {before.mode}")
    elif before and after and before.mode != after.mode:
        lines += [f"old mode {before.mode}", f"new mode {after.mode}"]
    if file.old_path != file.path:
        lines += [f"rename from {quoted(file.old_path)}", f"rename to {quoted(file.path)}"]
    old_mark, new_mark = (each.mark[:12] if each else "0" * 12 for each in (before, after))
    lines.append(f"index {old_mark}..{new_mark}")
    lines += [NOTE + note for note in file.notes]
    if problem := file.problem or problem:
        lines.append(NOT_SHOWN + " ".join(problem.split()))  # it can quote a file's name
    if hunks:
        lines += [f"--- {old if before else NO_FILE}", f"+++ {new if after else NO_FILE}"]
    return "".join(line + "\n" for line in lines) + hunks
