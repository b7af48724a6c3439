"""Codex CLI. docs/hosts.md gives the reason for each setting."""

import json
import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from human_intervention_mcp.config.codex_hook_events import EVENTS
from human_intervention_mcp.config.layers import OWN_VARIABLES
from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.hosts import codex_trust, entries, hook_entries
from human_intervention_mcp.hosts.checks import Check, expect
from human_intervention_mcp.hosts.entries import Registration
from human_intervention_mcp.hosts.files import Plan, UserFile
from human_intervention_mcp.hosts.hook_checks import check_hooks
from human_intervention_mcp.hosts.toml_text import rewritten

GRACE = "mcp_optional_startup_grace_ms"
_HOOKS = hook_entries.HookHost("codex", EVENTS)
_GRACE_MS = 15_000
_LEAST_GRACE_MS = 5_000
_STARTUP_SECONDS = 30
_OMITTED = ("code_mode", "deferred")
_APPROVAL = "default_tools_approval_mode"
_ALWAYS_PASSED = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR")
_FORWARDED = (
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("XDG_CURRENT_DESKTOP", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "BROWSER", "VSCODE_IPC_HOOK_CLI"),
    *("SSH_CONNECTION", "WSL_INTEROP", "WSL_DISTRO_NAME", *OWN_VARIABLES),
)


def install(flags: Mapping[str, str], kinds: Collection[str] | None) -> Plan:
    file = _open(_user_path())
    plan = Plan([file])
    servers = file.table("mcp_servers")
    if not _has_grace(file.content):
        file.content[GRACE] = _GRACE_MS
        plan.notes.append(
            f"{GRACE} affects every server: Codex waits up to {_GRACE_MS // 1000} s for them "
            "before its first request."
        )
    file.content["mcp_servers"] = servers
    for name in entries.own_entries(servers) or [entries.free_name(servers, file.path)]:
        _fill(file, servers.setdefault(name, {}), flags)
    before = codex_trust.definitions(file)
    _HOOKS.install(file, kinds, entries.stored_flags(servers[entries.own_entries(servers)[0]]))
    codex_trust.forget_outdated(file, before)
    is_refreshed = kinds is None and codex_trust.definitions(file) != before
    if kinds or is_refreshed:
        plan.notes.append(codex_trust.STEP)
    plan.notes += entries.project_notes(_project_paths())
    return plan


def uninstall() -> Plan:
    file = _open(_user_path())
    servers = file.table("mcp_servers")
    for name in entries.own_entries(servers):
        del servers[name]
    before = codex_trust.definitions(file)
    hook_entries.replace(file, {})
    codex_trust.forget_outdated(file, before)
    plan = Plan([file])
    if GRACE in file.content:
        plan.notes.append(f"Left {GRACE} in {file.path}: other servers may rely on it.")
    plan.notes += entries.project_notes(_project_paths())
    return plan


def snippet(flags: Mapping[str, str], kinds: Collection[str] | None) -> str:
    entry: dict[str, Any] = {}
    _fill(_open(Path(os.devnull)), entry, flags)
    content = {GRACE: _GRACE_MS, "mcp_servers": {entries.DEFAULT_NAME: entry}}
    text = tomli_w.dumps(content | _HOOKS.table(kinds, flags))
    if kinds:
        text += f"\n# {codex_trust.STEP}\n"
    return f"In {_user_path()}, with the first line above every [table]:\n\n{text}"


def registrations() -> Iterator[Registration]:
    """Yield the user's entries, and those that the current project adds or changes."""
    user = _open(_user_path())
    config = user.content
    for name in entries.own_entries(user.table("mcp_servers")):
        yield _registration(name, config, user.path, [], f"Run `{APP} install codex`, or set")
    for project in map(_open, _project_paths()):
        config = _merged(config, project.content)
        trust = expect(
            _is_trusted(user, project.path.parents[1]),
            "trust",
            "the project is trusted",
            "Codex ignores this file until the project is trusted",
            "Start Codex in the project, and trust it.",
            otherwise="warn",
        )
        for name in project.table("mcp_servers"):
            if name in entries.own_entries(config["mcp_servers"]):
                yield _registration(name, config, project.path, [trust], "In that file, set")


def hook_checks() -> Iterator[Check]:
    """Check the hooks in the user's file, if any of them is ours."""
    file = _open(_user_path())
    hooks = list(hook_entries.own_hooks(file))
    if hooks:
        yield from check_hooks(_HOOKS, hooks)
        yield from codex_trust.checks(file)


def _user_path() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")


def _open(path: Path) -> UserFile:
    return UserFile(path, tomllib.loads, rewritten)


def _project_paths() -> list[Path]:
    """Return the project's config files, from its root down to here."""
    folders = [Path.cwd(), *Path.cwd().parents]
    root = next((index for index, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    paths = (folder / ".codex" / "config.toml" for folder in folders[root::-1])
    return [path for path in paths if path.is_file() and path.resolve() != _user_path().resolve()]


def _is_trusted(user: UserFile, folder: Path) -> bool:
    places = (user.table("projects", str(place)) for place in (folder, *folder.parents))
    return any(place.get("trust_level") == "trusted" for place in places)


def _merged(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: _merged(base.get(key), value) for key, value in override.items()}


def _has_grace(config: Mapping[str, Any]) -> bool:
    grace = entries.number(config.get(GRACE))
    return grace is not None and (grace == 0 or grace >= _LEAST_GRACE_MS)  # 0 waits for each


def _fill(file: UserFile, entry: dict[str, Any], flags: Mapping[str, str]) -> None:
    flags = entries.with_host_limit(flags)
    entry |= entries.command_line(flags, entry)
    entry["tool_timeout_sec"] = entries.host_limit(flags)
    if (entries.number(entry.get("startup_timeout_sec")) or 0) < _STARTUP_SECONDS:
        entry["startup_timeout_sec"] = _STARTUP_SECONDS
    for key, needed in (("omit_tools_from", _OMITTED), ("env_vars", _FORWARDED)):
        listed = file.expect(entry.setdefault(key, []), list, key)
        listed.extend([item for item in needed if item not in listed])
    for key, obstacle in (("enabled", False), (_APPROVAL, "prompt")):
        if entry.get(key) == obstacle:
            del entry[key]


def _listed(entry: Mapping[str, Any], key: str) -> list[Any]:
    value = entry.get(key)
    return value if isinstance(value, list) else []


def _registration(
    name: str, config: dict[str, Any], path: Path, checks: list[Check], how: str
) -> Registration:
    entry = config["mcp_servers"][name]
    named = (
        item.get("name") if isinstance(item, dict) else item for item in _listed(entry, "env_vars")
    )
    passed = (*_ALWAYS_PASSED, *named)
    own = entry["env"] if isinstance(entry.get("env"), dict) else {}
    env = {key: text for key, text in os.environ.items() if key in passed}
    env |= {key: str(text) for key, text in own.items()}
    return Registration(
        title=f"Codex: {name} in {path}",
        command=str(entry.get("command", "")),
        arguments=entries.own_arguments(entry) or [],
        env=env,
        directory=Path(str(entry.get("cwd", "."))).absolute(),
        limit_seconds=entries.number(entry.get("tool_timeout_sec")) or 300,
        raise_limit=f"{how} tool_timeout_sec = {{seconds}}",
        checks=[
            *checks,
            entries.check_subcommand(entry),
            *_check_host_settings(entry, config, env, how),
        ],
    )


def _check_host_settings(
    entry: dict[str, Any], config: dict[str, Any], env: dict[str, str], how: str
) -> Iterator[Check]:
    if entry.get("enabled") is False:
        yield Check("warn", "enabled", "the entry is switched off", f"{how} enabled = true.")
    omitted, omit = _listed(entry, "omit_tools_from"), 'omit_tools_from = ["code_mode", "deferred"]'
    yield expect(
        "code_mode" in omitted,
        "pause",
        "the tools run outside code mode, so the model waits",
        "in code mode the model gets control back after about 30 s, and may carry on",
        f"{how} {omit}.",
    )
    yield expect(
        "deferred" in omitted,
        "visibility",
        "the model sees the tools from the start",
        "the tools are hidden until the model searches for them",
        f"{how} {omit}.",
        otherwise="warn",
    )
    yield expect(
        _has_grace(config) or entry.get("required") is True,
        "start-up",
        "Codex waits for the server to start",
        "Codex's first request does not wait long enough for the server to start",
        f"{how} {GRACE} = {_GRACE_MS} above every [table].",
    )
    yield expect(
        entry.get(_APPROVAL) != "prompt",
        "approval",
        "no approval prompt comes before the question",
        "Codex asks for approval before each question",
        f'{how} {_APPROVAL} = "auto".',
        otherwise="warn",
    )
    stripped = [name for name in _FORWARDED if os.environ.get(name) and name not in env]
    yield expect(
        not stripped,
        "environment",
        "the variables that matter are forwarded",
        f"Codex strips {', '.join(stripped)}",
        f"{how} env_vars to include {json.dumps(stripped)}.",
        otherwise="warn",
    )
