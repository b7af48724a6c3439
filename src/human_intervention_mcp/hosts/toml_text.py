"""Rewrite a TOML file so that it holds new content, keeping its comments and layout."""

import tomllib
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomli_w
import tomlkit
from tomlkit.exceptions import TOMLKitError

Table = dict[str, Any]


def rewritten(wanted: Table, original: str) -> str:
    """Return `original` changed to mean `wanted`, or raise `ValueError`."""
    if not original.strip():  # there is no layout to keep
        return tomli_w.dumps(wanted)
    # tomlkit can misplace a new table among dotted keys, so each attempt is read back.
    attempts: tuple[Callable[[Table, str], str], ...] = (_appending, _patched)
    for attempt in attempts:
        with suppress(ValueError, TOMLKitError):
            text = attempt(wanted, original)
            if _without_empty_tables(tomllib.loads(text)) == _without_empty_tables(wanted):
                return text
    raise ValueError("its layout cannot be edited safely")


def _appending(wanted: Table, original: str) -> str:
    """Put new second-level tables, such as a server's entry, at the end of the file."""
    current = tomllib.loads(original)
    kept = dict(wanted)
    added = tomlkit.document()
    for key, table in wanted.items():
        if not isinstance(table, dict):
            continue
        new_names = table.keys() - current.get(key, {}).keys()
        if not new_names:
            continue
        added[key] = _item({name: table[name] for name in table if name in new_names})
        kept[key] = {name: table[name] for name in table if name not in new_names}
        if not kept[key] and key not in current:
            del kept[key]
    text = _patched(kept, original)
    return f"{text.rstrip()}\n\n{tomlkit.dumps(added)}" if added else text


def _patched(wanted: Table, original: str) -> str:
    document = tomlkit.parse(original)
    _patch(document, tomllib.loads(original), wanted)
    return tomlkit.dumps(document)


def _patch(target: MutableMapping[str, Any], current: Table, wanted: Table) -> None:
    for key in current.keys() - wanted.keys():
        del target[key]
    for key, value in wanted.items():
        before = current.get(key)
        if repr(before) == repr(value):
            continue
        if isinstance(before, dict) and isinstance(value, dict):
            _patch(target[key], before, value)
        elif (
            isinstance(before, list) and isinstance(value, list) and value[: len(before)] == before
        ):
            target[key].extend(value[len(before) :])  # keeps the comments inside the array
        elif _is_tables(before) and _is_tables(value):
            _patch_tables(target[key], current[key], value)
        else:
            target[key] = _item(value)


def _is_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _patch_tables(target: Any, current: list[Table], wanted: list[Table]) -> None:
    """Change an array of tables, such as an event's hooks, leaving the unchanged ones as typed."""
    matcher = SequenceMatcher(a=list(map(repr, current)), b=list(map(repr, wanted)))
    for change, old, old_end, new, new_end in reversed(matcher.get_opcodes()):
        if change == "equal":
            continue
        paired = min(old_end - old, new_end - new)
        for offset in range(paired):
            _patch(target[old + offset], current[old + offset], wanted[new + offset])
        for index in reversed(range(old + paired, old_end)):
            del target[index]
        for offset in range(paired, new_end - new):
            target.insert(old + offset, wanted[new + offset])


def _item(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _item(child) for key, child in value.items()}
    if isinstance(value, list) and len(value) > 10:
        array = tomlkit.array().multiline(True)
        array.extend(value)
        return array
    return value


def _without_empty_tables(table: Table) -> Table:
    return {key: value for key, value in table.items() if value != {}}
