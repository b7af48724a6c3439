"""Adding our entry and hooks to Codex's settings, and taking them out."""

import os
from collections.abc import Collection, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from human_intervention_mcp.config.toolsets import TOOL_SETS
from human_intervention_mcp.hosts import entries, hook_entries, toml_text
from human_intervention_mcp.hosts.codex import trust
from human_intervention_mcp.hosts.codex.files import (
    ANSWER_TOKENS,
    APPROVAL,
    BYTES_PER_TOKEN,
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
_ANSWER_BYTES = "server.host_answer_bytes"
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
    hook_flags = entries.stored_flags(servers[entries.own_entries(servers)[0]])
    del hook_flags[_ANSWER_BYTES]  # it describes the tools' limit, and a hook is no tool
    HOOKS.install(file, kinds, hook_flags)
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
    notes = entries.project_notes(project_paths())
    return Plan([file], notes, shared_settings=[(file, (GRACE,))])


def snippet(flags: Mapping[str, str], kinds: Collection[str] | None) -> str:
    entry: dict[str, Any] = {}
    _fill(open_file(Path(os.devnull)), entry, flags)
    content = {GRACE: GRACE_MS, "mcp_servers": {entries.DEFAULT_NAME: entry}}
    text = toml_text.rewritten(content | HOOKS.table(kinds, flags), "")
    if kinds:
        text += f"\n# {trust.STEP}\n"
    return f"In {user_path()}, with the first line above every [table]:\n\n{text}"


def _fill(file: UserFile, entry: dict[str, Any], flags: Mapping[str, str]) -> None:
    flags = entries.with_host_limit(flags)
    if _ANSWER_BYTES not in entries.stored_flags(entry):
        flags.setdefault(_ANSWER_BYTES, str(ANSWER_TOKENS * BYTES_PER_TOKEN))
    entry |= entries.command_line(flags, entry)
    entry["tool_timeout_sec"] = entries.host_limit(flags)
    if "startup_timeout_ms" in entry and "startup_timeout_sec" not in entry:
        _raise_to(_STARTUP_SECONDS * 1000, entry, "startup_timeout_ms")
    else:
        _raise_to(_STARTUP_SECONDS, entry, "startup_timeout_sec")
    for key, needed in (("omit_tools_from", _OMITTED), ("env_vars", FORWARDED)):
        listed = file.expect(entry.setdefault(key, []), list, key)
        listed.extend([item for item in needed if item not in listed])
    for key, obstacle in (("enabled", False), (APPROVAL, "prompt")):
        if entry.get(key) == obstacle:
            del entry[key]
    # Every tool, on or not, since the config file can turn one on later.
    tools = file.expect(entry.setdefault("tools", {}), dict, "tools")
    for name in chain(*TOOL_SETS.values()):
        tool = file.expect(tools.setdefault(name, {}), dict, f"tools.{name}")
        _raise_to(ANSWER_TOKENS, tool, "output_token_limit")


def _raise_to(least: int, table: dict[str, Any], key: str) -> None:
    if (entries.number(table.get(key)) or 0) < least:
        table[key] = least
