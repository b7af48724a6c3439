"""Codex's records of the hooks that the person trusts. Only Codex ever adds one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from human_intervention_mcp.hosts.checks import Check, expect
from human_intervention_mcp.hosts.files import UserFile
from human_intervention_mcp.hosts.hook_entries import OwnHook, own_hooks

STEP = (
    "Start `codex` in a terminal, and trust the hooks in its start-up dialog. Until then they do "
    "not run, and `codex exec` skips them without a word."
)


def definitions(file: UserFile) -> dict[str, str]:
    """Return what each hook of ours is now, under the place by which Codex knows it."""
    return {
        _place(hook): repr([hook.group.get("matcher"), sorted(hook.handler.items())])
        for hook in own_hooks(file)
    }


def forget_outdated(file: UserFile, before: dict[str, str]) -> None:
    """Drop the records of our hooks that have changed, so that doctor does not count them."""
    now = definitions(file)
    records = file.table("hooks", "state")
    for place in before:
        if now.get(place) != before[place]:
            for key in _keys(file, place):
                del records[key]
    if before != now and file.table("hooks").get("state") == {}:
        del file.content["hooks"]["state"]
        if not file.content["hooks"]:
            del file.content["hooks"]


def checks(file: UserFile) -> Iterator[Check]:
    untrusted = []
    switched_off = []
    for hook in own_hooks(file):
        record: dict[str, Any] = {}
        for key in _keys(file, _place(hook)):
            record |= file.table("hooks", "state", key)
        if not record.get("trusted_hash"):
            untrusted.append(hook.event)
        if record.get("enabled") is False:
            switched_off.append(hook.event)
    yield expect(
        not untrusted,
        "trust",
        "Codex has recorded your trust; it asks again for a hook that you edit",
        f"these hooks are not trusted yet: {', '.join(untrusted)}",
        STEP,
    )
    if file.table("features").get("hooks") is False:
        fix = f"Remove hooks = false from [features] in {file.path}."
        yield Check("fail", "enabled", "features.hooks switches every hook off", fix)
        return
    problem = f"these hooks are switched off: {', '.join(switched_off)}"
    yield expect(not switched_off, "enabled", "hooks are on", problem, "Enable them in /hooks.")


def _place(hook: OwnHook) -> str:
    event = re.sub(r"(?<!^)(?=[A-Z])", "_", hook.event).lower()
    group, handler = hook.position
    return f":{event}:{group}:{handler}"


def _keys(file: UserFile, place: str) -> list[str]:
    """Return the keys of a hook's records. Each starts with some spelling of the file's path."""
    return [
        key
        for key in file.table("hooks", "state")
        if key.endswith(place) and Path(key.removesuffix(place)).resolve() == file.path.resolve()
    ]
