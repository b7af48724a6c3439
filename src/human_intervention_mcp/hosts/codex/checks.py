"""What `doctor` checks in Codex's settings."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.hosts import entries, hook_entries
from human_intervention_mcp.hosts.checks import Check, expect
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
from human_intervention_mcp.hosts.entries import Registration
from human_intervention_mcp.hosts.files import UserFile
from human_intervention_mcp.hosts.hook_checks import check_hooks

_ALWAYS_PASSED = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR")


def registrations() -> Iterator[Registration]:
    """Yield the user's entries, and those that the current project adds or changes."""
    user = open_file(user_path())
    config = user.content
    for name in entries.own_entries(user.table("mcp_servers")):
        yield _registration(name, config, user.path, [], f"Run `{APP} install codex`, or set")
    for project in map(open_file, project_paths()):
        config = _merged(config, project.content)
        project_trust = expect(
            _is_trusted(user, project.path.parents[1]),
            "trust",
            "the project is trusted",
            "Codex ignores this file until the project is trusted",
            "Start Codex in the project, and trust it.",
            otherwise="warn",
        )
        for name in project.table("mcp_servers"):
            if name in entries.own_entries(config["mcp_servers"]):
                yield _registration(
                    name, config, project.path, [project_trust], "In that file, set"
                )


def hook_checks() -> Iterator[Check]:
    """Check the hooks in the user's file, if any of them is ours."""
    file = open_file(user_path())
    hooks = list(hook_entries.own_hooks(file))
    if hooks:
        yield from check_hooks(HOOKS, hooks)
        yield from trust.checks(file)


def _is_trusted(user: UserFile, folder: Path) -> bool:
    places = (user.table("projects", str(place)) for place in (folder, *folder.parents))
    return any(place.get("trust_level") == "trusted" for place in places)


def _merged(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: _merged(base.get(key), value) for key, value in override.items()}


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
        has_grace(config) or entry.get("required") is True,
        "start-up",
        "Codex waits for the server to start",
        "Codex's first request does not wait long enough for the server to start",
        f"{how} {GRACE} = {GRACE_MS} above every [table].",
    )
    yield expect(
        entry.get(APPROVAL) != "prompt",
        "approval",
        "no approval prompt comes before the question",
        "Codex asks for approval before each question",
        f'{how} {APPROVAL} = "auto".',
        otherwise="warn",
    )
    stripped = [name for name in FORWARDED if os.environ.get(name) and name not in env]
    yield expect(
        not stripped,
        "environment",
        "the variables that matter are forwarded",
        f"Codex strips {', '.join(stripped)}",
        f"{how} env_vars to include {json.dumps(stripped)}.",
        otherwise="warn",
    )
