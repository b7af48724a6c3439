"""Changing a file that belongs to the user."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.errors import ConfigError

_BOM = "\ufeff"
T = TypeVar("T")


class UserFile:
    """A file's parsed `content`, to be changed in place and then saved."""

    def __init__(
        self, path: Path, parse: Callable[[str], Any], dump: Callable[[Any, str], str]
    ) -> None:
        self.path = path
        self._parse, self._dump = parse, dump
        self._original = self._read()
        self._text = self._original.removeprefix(_BOM)
        try:
            self.content = parse(self._text)
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{path} does not parse ({error}). Correct it first.") from None
        self.expect(self.content, dict, "the whole file")
        self._untouched = repr(self.content)

    def expect(self, value: object, kind: type[T], what: str) -> T:
        if not isinstance(value, kind):
            shape = "a list" if kind is list else "a table or object"
            raise ConfigError(f"{self.path}: {what} should be {shape}. Correct it first.")
        return value

    def table(self, *keys: str) -> dict[str, Any]:
        """Return a nested table, or a detached empty one if it is not there."""
        table: dict[str, Any] = self.content
        for key in keys:
            table = self.expect(table.get(key, {}), dict, key)
        return table

    @property
    def new_text(self) -> str:
        if repr(self.content) == self._untouched:
            return self._original
        try:
            text = self._dump(self.content, self._text)
        except ValueError as error:
            raise ConfigError(f"{self.path}: {error}. Edit it by hand; see --print.") from None
        if "\r\n" in self._text:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        return _BOM + text if self._original.startswith(_BOM) else text

    @property
    def is_changed(self) -> bool:
        return self.new_text != self._original

    def diff(self) -> str:
        """Show only what changes in meaning: the lines around it can be other servers' keys."""
        relaid = ""
        if self._text.strip():
            relaid = self._dump(self._parse(self._text), self._text)
        before = relaid.splitlines()
        after = self.new_text.removeprefix(_BOM).splitlines()
        # A line that only gains or loses its comma has not changed.
        matcher = SequenceMatcher(
            a=[line.removesuffix(",") for line in before],
            b=[line.removesuffix(",") for line in after],
        )
        shown = [f"--- {self.path}", f"+++ {self.path}"]
        for change, old, old_end, new, new_end in matcher.get_opcodes():
            if change != "equal":
                shown.append(f"@@ line {new + 1} @@")
                shown += (f"-{line}" for line in before[old:old_end])
                shown += (f"+{line}" for line in after[new:new_end])
        return "\n".join(shown)

    def save(self) -> Path | None:
        """Replace the file atomically. Return its backup, if there was a file to back up."""
        if self._read() != self._original:
            raise ConfigError(f"{self.path} changed just now. Run the command again.")
        target = self.path.resolve()  # a symlink into someone's dotfiles stays a symlink
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            backup = self._back_up() if target.exists() else None
            _write(target, self.new_text, like=target)
        except OSError as error:
            raise ConfigError(f"{self.path} cannot be written: {error.strerror}.") from None
        return backup

    def _back_up(self) -> Path:
        names = (self.path.with_name(f"{self.path.name}.{APP}.{n}.bak") for n in count(1))
        backup = next(name for name in names if not name.exists())
        _write(backup, self._original, like=self.path)
        return backup

    def _read(self) -> str:
        try:
            return self.path.read_bytes().decode()
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise ConfigError(f"{self.path} cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise ConfigError(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from None


def _write(path: Path, text: str, like: Path) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            # JSON can hold half a surrogate pair; this writes it back as the same escape.
            file.write(text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(descriptor)
        if like.exists():
            shutil.copymode(like, temporary)
            if sys.platform != "win32" and os.geteuid() == 0:
                os.chown(temporary, like.stat().st_uid, like.stat().st_gid)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


@dataclass
class Plan:
    """Files that have been changed in memory only, and what to tell the user about them."""

    files: list[UserFile]
    notes: list[str] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # private ones, to be made
