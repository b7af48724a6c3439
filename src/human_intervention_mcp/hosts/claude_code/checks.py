"""What `doctor` checks in Claude Code's settings."""

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.hosts import claude_code_guard, entries, hook_entries
from human_intervention_mcp.hosts.checks import Check, expect
from human_intervention_mcp.hosts.claude_code.files import (
    BACKGROUND,
    HOOKS,
    decides_permissions,
    open_file,
    own_entries,
    project_paths,
    tool_rule,
    user_paths,
)
from human_intervention_mcp.hosts.entries import Registration
from human_intervention_mcp.hosts.files import UserFile
from human_intervention_mcp.hosts.hook_checks import check_hooks

_DISABLE_HOOKS = "disableAllHooks"
_DEFAULT_LIMIT_MS = 100_000_000
_LEAST_LIMIT_MS = 1000  # anything lower is ignored


def registrations() -> Iterator[Registration]:
    """Yield the entries of the user scope, every local scope, and the current project."""
    state = open_file(user_paths()[0])
    for servers, name, project in own_entries(state):
        place = f"{state.path}, for {project}" if project else str(state.path)
        how = f"Run `{APP} install claude-code`, or set"
        yield _registration(name, servers[name], place, Path(project or Path.cwd()), state, how)
    for path in project_paths():
        servers = open_file(path).table("mcpServers")
        for name in entries.own_entries(servers):
            yield _registration(name, servers[name], str(path), Path.cwd(), state, "Set")


def hook_checks() -> Iterator[Check]:
    """Check the hooks that apply in the current project, if any of them is ours."""
    layers = _settings_layers(Path.cwd())
    hooks = [hook for layer in layers for hook in hook_entries.own_hooks(layer)]
    if not hooks:
        return
    yield from check_hooks(HOOKS, hooks)
    deciding = [layer for layer in layers if _DISABLE_HOOKS in layer.content] or layers
    yield expect(
        deciding[-1].content.get(_DISABLE_HOOKS) is not True,
        "enabled",
        "hooks are on",
        f"{_DISABLE_HOOKS} switches every hook off",
        f"Remove {_DISABLE_HOOKS} from {deciding[-1].path}.",
    )
    if any(map(decides_permissions, layers)):
        yield from claude_code_guard.checks(layers)


def _settings_layers(project: Path) -> list[UserFile]:
    """Return the settings files that apply in a project. A later one beats an earlier one."""
    folder = project / ".claude"
    paths = (user_paths()[1], folder / "settings.json", folder / "settings.local.json")
    return [open_file(path) for path in paths]


def _expanded(value: object, env: Mapping[str, str]) -> str:
    def lookup(found: re.Match[str]) -> str:
        return env.get(found[1]) or (found[0] if found[2] is None else found[2])

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", lookup, str(value))


def _registration(
    name: str, entry: dict[str, Any], place: str, project: Path, state: UserFile, how: str
) -> Registration:
    layers = _settings_layers(project)
    env = dict(os.environ)
    for layer in layers:
        env |= {key: str(text) for key, text in layer.table("env").items()}
    own = state.expect(entry.get("env", {}), dict, f"the env of {name}")
    given = (entries.number(entry.get("timeout")), entries.number(env.get("MCP_TOOL_TIMEOUT")))
    limit = next((ms for ms in given if ms and ms >= _LEAST_LIMIT_MS), _DEFAULT_LIMIT_MS)
    checks = [
        entries.check_subcommand(entry),
        *_unit_mistakes(given, how),
        _check_pause(env, own, layers, how),
        _check_approval(tool_rule(name), layers, how),
        expect(
            entry.get("alwaysLoad") is True,
            "start-up",
            "Claude Code waits for the server, and the model sees the tools from the start",
            "the first request can go out before the server is up, which hides the tools",
            f'{how} "alwaysLoad": true in the entry.',
            otherwise="warn",
        ),
    ]
    if name in (state.table("projects", str(project)).get("disabledMcpServers") or ()):
        checks.append(Check("warn", "enabled", "it is off in this project", "Enable it in /mcp."))
    return Registration(
        title=f"Claude Code: {name} in {place}",
        command=_expanded(entry.get("command", ""), env),
        arguments=[_expanded(word, env) for word in entries.own_arguments(entry) or []],
        env=env | {key: _expanded(text, env) for key, text in own.items()},
        directory=project,
        limit_seconds=limit / 1000,
        raise_limit=f'{how} "timeout": {{ms}} in the entry (the unit is milliseconds)',
        checks=checks,
    )


def _unit_mistakes(given: tuple[float | None, ...], how: str) -> Iterator[Check]:
    for key, value in zip(('"timeout"', "MCP_TOOL_TIMEOUT"), given, strict=True):
        if value and value < _LEAST_LIMIT_MS:
            detail = f"{key} is {value:g}, but its unit is milliseconds, and under 1000 is ignored"
            yield Check("fail", "unit", detail, f"{how} {key} to {round(value * 1000)}.")
        if value:
            return


def _check_pause(
    env: Mapping[str, str], entry_env: Mapping[str, Any], layers: list[UserFile], how: str
) -> Check:
    problem = (
        "a long call goes to the background (after 120 s by default), and the model carries on"
    )
    if BACKGROUND in entry_env:
        problem += f"; {BACKGROUND} does nothing in the entry's own env"
    overriding = [layer.path for layer in layers[1:] if BACKGROUND in layer.table("env")]
    path = layers[0].path
    if overriding:
        how = "Set"
        path = overriding[-1]
    fix = f'{how} "env": {{"{BACKGROUND}": "0"}} in {path}.'
    return expect(env.get(BACKGROUND) == "0", "pause", "calls are never backgrounded", problem, fix)


def _check_approval(rule: str, layers: list[UserFile], how: str) -> Check:
    def file_with_rule(kind: str) -> Path | None:
        for layer in layers:
            for given in layer.expect(layer.table("permissions").get(kind, []), list, kind):
                if fnmatchcase(rule, str(given).removesuffix("__*")):
                    return layer.path
        return None

    path = file_with_rule("deny")
    if path:
        fix = f"Remove {rule} from permissions.deny in {path}."
        return Check("fail", "approval", "the tools are denied", fix)
    fix = f'{how} permissions.allow to include "{rule}" in {layers[0].path}.'
    path = file_with_rule("ask")
    if path:
        fix = f"Remove {rule} from permissions.ask in {path}."
    return expect(
        bool(file_with_rule("allow")) and not path,
        "approval",
        "no approval prompt comes before the question",
        "Claude Code asks for approval before each question",
        fix,
        otherwise="warn",
    )
