"""Adding our entry and hooks to Codex's settings, and taking them out."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from human_intervention_mcp.hosts import entries, hook_entries
from human_intervention_mcp.hosts.codex import trust
from human_intervention_mcp.hosts.codex.files import (
    APPROVAL,
    FORWARDED,
    GRACE,
    GRACE_MS,
    HOOKS,
    has_grace,
    open_file,
    project_paths,
    user_path,
)
from human_intervention_mcp.hosts.files import Plan, UserFile

_STARTUP_SECONDS = 30
_OMITTED = ("code_mode", "deferred")


def install(flags: Mapping[str, str], kinds: Collection[str] | None) -> Plan:
    file = open_file(user_path())
    plan = Plan([file])
    servers = file.table("mcp_servers")
    if not has_grace(file.content):
        file.content[GRACE] = GRACE_MS
        plan.notes.append(
            f"{GRACE} affects every server: Codex waits up to {GRACE_MS // 1000} s for them "
            "before its first request."
        )
    file.content["mcp_servers"] = servers
    for name in entries.own_entries(servers) or [entries.free_name(servers, file.path)]:
        _fill(file, servers.setdefault(name, {}), flags)
    before = trust.definitions(file)
    HOOKS.install(file, kinds, entries.stored_flags(servers[entries.own_entries(servers)[0]]))
    trust.forget_outdated(file, before)
    is_refreshed = kinds is None and trust.definitions(file) != before
    if kinds or is_refreshed:
        plan.notes.append(trust.STEP)
    plan.notes += entries.project_notes(project_paths())
    return plan


def uninstall() -> Plan:
    file = open_file(user_path())
    servers = file.table("mcp_servers")
    for name in entries.own_entries(servers):
        del servers[name]
    before = trust.definitions(file)
    hook_entries.replace(file, {})
    trust.forget_outdated(file, before)
    plan = Plan([file])
    if GRACE in file.content:
        plan.notes.append(f"Left {GRACE} in {file.path}: other servers may rely on it.")
    plan.notes += entries.project_notes(project_paths())
    return plan


def snippet(flags: Mapping[str, str], kinds: Collection[str] | None) -> str:
    entry: dict[str, Any] = {}
    _fill(open_file(Path(os.devnull)), entry, flags)
    content = {GRACE: GRACE_MS, "mcp_servers": {entries.DEFAULT_NAME: entry}}
    text = tomli_w.dumps(content | HOOKS.table(kinds, flags))
    if kinds:
        text += f"\n# {trust.STEP}\n"
    return f"In {user_path()}, with the first line above every [table]:\n\n{text}"


def _fill(file: UserFile, entry: dict[str, Any], flags: Mapping[str, str]) -> None:
    flags = entries.with_host_limit(flags)
    entry |= entries.command_line(flags, entry)
    entry["tool_timeout_sec"] = entries.host_limit(flags)
    if (entries.number(entry.get("startup_timeout_sec")) or 0) < _STARTUP_SECONDS:
        entry["startup_timeout_sec"] = _STARTUP_SECONDS
    for key, needed in (("omit_tools_from", _OMITTED), ("env_vars", FORWARDED)):
        listed = file.expect(entry.setdefault(key, []), list, key)
        listed.extend([item for item in needed if item not in listed])
    for key, obstacle in (("enabled", False), (APPROVAL, "prompt")):
        if entry.get(key) == obstacle:
            del entry[key]
