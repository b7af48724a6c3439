"""Our hooks among a host's others: recognising, writing and removing them.

Both hosts keep `hooks.EVENT = [{matcher, hooks: [{type, command, timeout, async}]}]`. The outer
tables are called groups here, and the inner ones handlers.
"""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from human_intervention_mcp.config.flags import as_arguments
from human_intervention_mcp.config.hook_kinds import HOOK_KINDS, read_kinds
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.hosts import entries
from human_intervention_mcp.hosts.files import UserFile
from human_intervention_mcp.hosts.shell_line import shell_line

Row = tuple[str, str, bool]  # an event, its matcher, and whether the host carries on
WAITING_EVENTS = ("PermissionRequest", "PreToolUse", "Stop")  # the others only withdraw a request
MATCH_ALL = (None, "", "*")
_ASSIGNMENT = re.compile(r"\w+=")  # of a variable, before the program
# Codex asks the person to trust a hook again whenever its command changes.
_FOR_THE_SERVER_ALONE = ("server.tools", "server.host_answer_bytes")
_BRIEF_SECONDS = 30
_CLOSING_SECONDS = 3  # the host waits for these before it exits
DEFAULT_SECONDS = 600


@dataclass(frozen=True)
class HookHost:
    """A host's name for the `hook` command, and the events that each kind needs there."""

    name: str
    events: Mapping[str, Sequence[Row]]

    def groups(self, kinds: Collection[str], flags: Mapping[str, str]) -> dict[str, Any]:
        """Return one group for each event, so that no event runs us twice."""
        rows = [row for kind in HOOK_KINDS if kind in kinds for row in self.events.get(kind, ())]
        groups = {}
        for event in dict.fromkeys(event for event, _, _ in rows):
            seconds = _seconds_for(event)
            command = self.command(kinds, flags, seconds)
            handler = {"type": "command", "command": command, "timeout": seconds}
            if all(is_async for name, _, is_async in rows if name == event):
                handler["async"] = True
            matchers = [matcher for name, matcher, _ in rows if name == event]
            groups[event] = _matching(matchers) | {"hooks": [handler]}
        return groups

    def command(self, kinds: Collection[str], flags: Mapping[str, str], seconds: float) -> str:
        listed = ",".join(kind for kind in HOOK_KINDS if kind in kinds) or "none"
        flags = {name: text for name, text in flags.items() if name not in _FOR_THE_SERVER_ALONE}
        settings = as_arguments({**flags, entries.HOST_LIMIT: f"{seconds:.10g}"})
        return shell_line([*entries.own_command(), "hook", self.name, "--hooks", listed, *settings])

    def table(self, kinds: Collection[str] | None, flags: Mapping[str, str]) -> dict[str, Any]:
        """Return what a file that has no other hooks needs."""
        if not kinds:
            return {}
        return {"hooks": {event: [group] for event, group in self.groups(kinds, flags).items()}}

    def install(
        self, file: UserFile, kinds: Collection[str] | None, flags: Mapping[str, str]
    ) -> None:
        """Make `kinds` our hooks. With None, those that are there get today's path and settings."""
        if kinds is not None:
            replace(file, self.groups(kinds, flags))
            return
        for hook in own_hooks(file):
            try:
                hook.handler["command"] = self.command(hook.kinds_and_flags()[0], flags, hook.limit)
            except ConfigError as error:
                problem = f"{file.path}, in our {hook.event} hook: {error}"
                raise ConfigError(f"{problem} Give install --hooks to replace it.") from None


@dataclass(frozen=True)
class OwnHook:
    """A handler that runs our `hook` command, and where it stands in its file."""

    event: str
    group: dict[str, Any]
    handler: dict[str, Any]
    position: tuple[int, int]  # of the group, and of the handler in it
    program: str
    arguments: list[str]  # the host's name, then our flags

    @property
    def limit(self) -> float:
        return entries.number(self.handler.get("timeout")) or DEFAULT_SECONDS

    def kinds_and_flags(self) -> tuple[frozenset[str], list[str]]:
        """Return the kinds and the settings' flags, or raise `ConfigError`."""
        listed = "all"
        flags = []
        words = iter(self.arguments[1:])
        for word in words:
            if word == "--hooks":
                listed = next(words, "")
            elif word.startswith("--hooks="):
                listed = word.removeprefix("--hooks=")
            else:
                flags.append(word)
        return read_kinds(listed), flags


def own_hooks(file: UserFile) -> Iterator[OwnHook]:
    for event, groups in file.table("hooks").items():
        for group_index, group in _tables(groups):
            for index, handler in _tables(group.get("hooks")):
                words = _words(handler.get("command"))
                arguments = entries.arguments_of("hook", words)
                if arguments:
                    program = next((word for word in words if not _ASSIGNMENT.match(word)), "")
                    yield OwnHook(event, group, handler, (group_index, index), program, arguments)


def replace(file: UserFile, wanted: Mapping[str, Any]) -> None:
    """Make `wanted` our only groups.

    A group of ours is changed where it stands, because Codex keeps its trust by position.
    """
    hooks = file.table("hooks")
    missing = dict(wanted)
    for hook in list(own_hooks(file)):
        handlers = hook.group["hooks"]
        if len(handlers) == 1 and hook.event in missing:
            group = missing.pop(hook.event)
            if hook.group != group:
                hook.group.clear()
                hook.group.update(group)
            continue
        handlers.remove(hook.handler)
        if not handlers:
            hooks[hook.event].remove(hook.group)
        if not hooks[hook.event]:
            del hooks[hook.event]
        if not hooks:
            del file.content["hooks"]
    for event, group in missing.items():
        file.content["hooks"] = hooks
        file.expect(hooks.setdefault(event, []), list, f"hooks.{event}").append(group)


def _seconds_for(event: str) -> int:
    if event in WAITING_EVENTS:
        return entries.DAY_SECONDS
    return _CLOSING_SECONDS if event == "SessionEnd" else _BRIEF_SECONDS


def _matching(matchers: Sequence[str]) -> dict[str, Any]:
    if any(matcher in MATCH_ALL for matcher in matchers):
        return {}
    return {"matcher": "|".join(dict.fromkeys(matchers))}


def _tables(value: object) -> list[tuple[int, dict[str, Any]]]:
    if not isinstance(value, list):
        return []
    return [(index, item) for index, item in enumerate(value) if isinstance(item, dict)]


def _words(command: object) -> list[str]:
    try:
        return shlex.split(str(command))
    except ValueError:  # the shell knows quoting that shlex does not, and we write none of it
        return []
