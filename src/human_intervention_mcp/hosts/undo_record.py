"""What `install` changed outside our entries and hooks, so that `uninstall` undoes just that.

docs/hosts.md describes the format.
"""

import json
from collections.abc import Iterator
from typing import Any

from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.hosts import json_text
from human_intervention_mcp.hosts.files import UserFile, value_at
from human_intervention_mcp.storage.state import state_folder

_VERSION = 1
Change = dict[str, Any]  # "keys", "after", and "before" unless the key was not there


class UndoRecord(UserFile):
    """The record's file. It is saved along with the files that it describes."""

    def __init__(self) -> None:
        super().__init__(state_folder() / "installed.json", json_text.parse, json_text.rewritten)
        if self.original is not None and self.content.get("version") != _VERSION:
            raise ConfigError(f"{self.path} is from another version. Upgrade, or delete it.")

    @property
    def needs_backup(self) -> bool:
        return False

    @property
    def new_text(self) -> str | None:
        return json.dumps(self.content, indent=2) + "\n" if self.table("files") else None

    def note(self, file: UserFile, **facts: str) -> None:
        """Record what has been changed in `file`."""
        for earlier in self.table("files", _name(file)).get("changes", []):
            _keep_if_it_was_empty(earlier, file)
        changes = list(_changes([], file.original_content, file.content))
        if not changes:
            return
        self.content["version"] = _VERSION
        noted = self.content.setdefault("files", {}).setdefault(_name(file), {})
        if file.was_blank:
            noted["blank"] = file.original
        noted["changes"] = [*noted.get("changes", []), *changes]
        noted |= facts

    def undo(self, file: UserFile) -> None:
        """Undo each recorded change that nobody has changed since, and forget them all."""
        noted = self.table("files").pop(_name(file), {})
        for change in reversed(noted.get("changes", [])):
            _keep_if_it_was_empty(change, file)
            _undo(change, file)
        if "blank" in noted and file.original is not None:
            file.restore_blank(noted["blank"])

    def paths_with(self, **facts: str) -> list[str]:
        files = self.table("files")
        return [path for path, noted in files.items() if facts.items() <= noted.items()]


def _name(file: UserFile) -> str:
    return str(file.path.resolve())


def _changes(keys: list[str], before: dict[str, Any], after: dict[str, Any]) -> Iterator[Change]:
    """Yield each value that was set, and each table or list that was missing or empty."""
    for name, value in after.items():
        if repr(before.get(name)) == repr(value):
            continue
        if isinstance(value, dict) and "command" in value:  # a server's entry is removed whole
            continue
        change: Change = {"keys": [*keys, name]}
        if name in before:
            change["before"] = before[name]
        if not isinstance(value, dict | list):
            yield change | {"after": value}
        elif not before.get(name):
            yield change | {"after": type(value)()}
        if isinstance(value, dict):
            yield from _changes([*keys, name], before.get(name) or {}, value)


def _keep_if_it_was_empty(change: Change, file: UserFile) -> None:
    """Taking our hooks or rules out drops what that empties, even a table that the user wrote."""
    *parents, name = change["keys"]
    is_still_there = value_at(file.original_content, change["keys"]) is not None
    if change.get("before") in ({}, []) and is_still_there:
        table = file.content
        for parent in parents:
            table = table.setdefault(parent, {})
        table.setdefault(name, change["before"].copy())


def _undo(change: Change, file: UserFile) -> None:
    *parents, name = change["keys"]
    if value_at(file.content, change["keys"]) != change["after"]:
        return
    if "before" in change:
        file.table(*parents)[name] = change["before"]
    else:
        del file.table(*parents)[name]
