"""Adding our entry and hooks to Claude Code's settings, and taking them out."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from human_intervention_mcp.hosts import entries, hook_entries
from human_intervention_mcp.hosts.claude_code import guard
from human_intervention_mcp.hosts.claude_code.files import (
    BACKGROUND,
    HOOKS,
    decides_permissions,
    open_file,
    own_entries,
    project_paths,
    state_paths,
    tool_rule,
    user_paths,
)
from human_intervention_mcp.hosts.files import Plan, UserFile
from human_intervention_mcp.storage.state import state_folder


def install(flags: Mapping[str, str], kinds: Collection[str] | None) -> Plan:
    state, settings = map(open_file, user_paths())
    plan = Plan([state, settings], entries.project_notes(project_paths()), locks=[_lock_of(state)])
    found = list(own_entries(state))
    user = state.table("mcpServers")
    if not entries.own_entries(user):
        # Under a local entry's name, so that a project with one does not get the tools twice.
        name = entries.free_name(user, state.path, found[0][1] if found else entries.DEFAULT_NAME)
        state.content.setdefault("mcpServers", user)[name] = {"type": "stdio"}
        found.append((user, name, None))
    permissions = settings.content.setdefault("permissions", settings.table("permissions"))
    allowed = settings.expect(permissions.setdefault("allow", []), list, "permissions.allow")
    for servers, name, _ in found:
        servers[name] |= _entry(flags, servers[name])
        if tool_rule(name) not in allowed:
            allowed.append(tool_rule(name))
    env = settings.table("env")
    if env.get(BACKGROUND) != "0":
        settings.content["env"] = env | {BACKGROUND: "0"}
        plan.notes.append(
            f"{BACKGROUND} affects every server: no long MCP call is moved to the background."
        )
    HOOKS.install(settings, kinds, entries.stored_flags(user[entries.own_entries(user)[0]]))
    if decides_permissions(settings):
        guard.add(settings)
        plan.folders.append(state_folder())  # the sandbox hides only a folder that is there
        plan.notes.append(
            "Outside Claude Code's sandbox (/sandbox), a command that the agent runs could find "
            "a page and approve a prompt on it."
        )
    elif kinds is not None:
        guard.remove(settings)
    return plan


def uninstall() -> Plan:
    states = [open_file(path) for path in state_paths()]
    settings = open_file(user_paths()[1])
    allowed = settings.listed("permissions", "allow")
    for servers, name, _ in [entry for state in states for entry in own_entries(state)]:
        del servers[name]
        allowed[:] = [
            rule for rule in allowed if not f"{rule}__".startswith(f"{tool_rule(name)}__")
        ]
    hook_entries.replace(settings, {})
    guard.remove(settings)
    return Plan(
        [*states, settings],
        entries.project_notes(project_paths()),
        locks=[_lock_of(states[0])],
        shared_settings=[(settings, ("env", BACKGROUND))],
    )


def snippet(flags: Mapping[str, str], kinds: Collection[str] | None) -> str:
    name = entries.DEFAULT_NAME
    settings = open_file(Path(os.devnull))
    settings.content |= {"env": {BACKGROUND: "0"}, "permissions": {"allow": [tool_rule(name)]}}
    settings.content |= HOOKS.table(kinds, flags)
    if decides_permissions(settings):
        guard.add(settings)
    contents = (
        {"mcpServers": {name: {"type": "stdio", **_entry(flags)}}},
        settings.content,
    )
    return "\n".join(
        f"In {path}:\n\n{json.dumps(content, indent=2)}\n"
        for path, content in zip(user_paths(), contents, strict=True)
    )


def _lock_of(state: UserFile) -> Path:
    return state.path.with_name(f"{state.path.name}.lock")


def _entry(flags: Mapping[str, str], existing: object = None) -> dict[str, Any]:
    flags = entries.with_host_limit(flags)
    timeout = entries.host_limit_ms(flags)
    return entries.command_line(flags, existing) | {"timeout": timeout, "alwaysLoad": True}
