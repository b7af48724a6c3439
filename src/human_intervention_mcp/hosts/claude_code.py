"""Claude Code. docs/hosts.md gives the reason for each setting."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from human_intervention_mcp.config.hook_kinds import EVENTS
from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.hosts import claude_code_guard, entries, hook_entries
from human_intervention_mcp.hosts.checks import Check, expect
from human_intervention_mcp.hosts.entries import Registration
from human_intervention_mcp.hosts.files import Plan, UserFile
from human_intervention_mcp.hosts.hook_checks import check_hooks
from human_intervention_mcp.storage.state import state_folder

BACKGROUND = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
_HOOKS = hook_entries.HookHost("claude-code", EVENTS["claude-code"])
_DISABLE_HOOKS = "disableAllHooks"
_DEFAULT_LIMIT_MS = 100_000_000
_LEAST_LIMIT_MS = 1000  # anything lower is ignored


def install(flags: Mapping[str, str], kinds: Collection[str] | None) -> Plan:
    state, settings = map(_open, _user_paths())
    plan = Plan([state, settings], entries.project_notes(_project_paths()))
    found = list(_own_entries(state))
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
        if _rule(name) not in allowed:
            allowed.append(_rule(name))
    env = settings.table("env")
    if env.get(BACKGROUND) != "0":
        settings.content["env"] = env | {BACKGROUND: "0"}
        plan.notes.append(
            f"{BACKGROUND} affects every server: no long MCP call is moved to the background."
        )
    _HOOKS.install(settings, kinds, entries.stored_flags(user[entries.own_entries(user)[0]]))
    if _decides_permissions(settings):
        claude_code_guard.add(settings)
        plan.folders.append(state_folder())  # the sandbox hides only a folder that is there
        plan.notes.append(
            "Outside Claude Code's sandbox (/sandbox), a command that the agent runs could find "
            "a page and approve a prompt on it."
        )
    elif kinds is not None:
        claude_code_guard.remove(settings)
    return plan


def uninstall() -> Plan:
    state, settings = map(_open, _user_paths())
    allowed = settings.expect(settings.table("permissions").get("allow", []), list, "allow")
    for servers, name, _ in list(_own_entries(state)):
        del servers[name]
        allowed[:] = [rule for rule in allowed if not f"{rule}__".startswith(f"{_rule(name)}__")]
    hook_entries.replace(settings, {})
    claude_code_guard.remove(settings)
    left = [f"Left env.{BACKGROUND} in {settings.path}: other servers may rely on it."]
    notes = left if BACKGROUND in settings.table("env") else []
    return Plan([state, settings], notes + entries.project_notes(_project_paths()))


def snippet(flags: Mapping[str, str], kinds: Collection[str] | None) -> str:
    name = entries.DEFAULT_NAME
    settings = _open(Path(os.devnull))
    settings.content |= {"env": {BACKGROUND: "0"}, "permissions": {"allow": [_rule(name)]}}
    settings.content |= _HOOKS.table(kinds, flags)
    if _decides_permissions(settings):
        claude_code_guard.add(settings)
    contents = (
        {"mcpServers": {name: {"type": "stdio", **_entry(flags)}}},
        settings.content,
    )
    return "\n".join(
        f"In {path}:\n\n{json.dumps(content, indent=2)}\n"
        for path, content in zip(_user_paths(), contents, strict=True)
    )


def registrations() -> Iterator[Registration]:
    """Yield the entries of the user scope, every local scope, and the current project."""
    state = _open(_user_paths()[0])
    for servers, name, project in _own_entries(state):
        place = f"{state.path}, for {project}" if project else str(state.path)
        how = f"Run `{APP} install claude-code`, or set"
        yield _registration(name, servers[name], place, Path(project or Path.cwd()), state, how)
    for path in _project_paths():
        servers = _open(path).table("mcpServers")
        for name in entries.own_entries(servers):
            yield _registration(name, servers[name], str(path), Path.cwd(), state, "Set")


def hook_checks() -> Iterator[Check]:
    """Check the hooks that apply in the current project, if any of them is ours."""
    layers = _settings_layers(Path.cwd())
    hooks = [hook for layer in layers for hook in hook_entries.own_hooks(layer)]
    if not hooks:
        return
    yield from check_hooks(_HOOKS, hooks)
    deciding = [layer for layer in layers if _DISABLE_HOOKS in layer.content] or layers
    yield expect(
        deciding[-1].content.get(_DISABLE_HOOKS) is not True,
        "enabled",
        "hooks are on",
        f"{_DISABLE_HOOKS} switches every hook off",
        f"Remove {_DISABLE_HOOKS} from {deciding[-1].path}.",
    )
    if any(map(_decides_permissions, layers)):
        yield from claude_code_guard.checks(layers)


def _decides_permissions(settings: UserFile) -> bool:
    for hook in hook_entries.own_hooks(settings):
        with suppress(ConfigError):  # such a hook decides nothing
            if "permissions" in hook.kinds_and_flags()[0]:
                return True
    return False


def _settings_layers(project: Path) -> list[UserFile]:
    """Return the settings files that apply in a project. A later one beats an earlier one."""
    folder = project / ".claude"
    paths = (_user_paths()[1], folder / "settings.json", folder / "settings.local.json")
    return [_open(path) for path in paths]


def _user_paths() -> tuple[Path, Path]:
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    if folder:
        return Path(folder, ".claude.json"), Path(folder, "settings.json")
    return Path.home() / ".claude.json", Path.home() / ".claude" / "settings.json"


def _project_paths() -> list[Path]:
    paths = (folder / ".mcp.json" for folder in (Path.cwd(), *Path.cwd().parents))
    return [path for path in paths if path.is_file()]


def _open(path: Path) -> UserFile:
    return UserFile(path, lambda text: json.loads(text) if text.strip() else {}, _dump)


def _dump(content: Any, original: str) -> str:
    indent = re.search(r"^[ \t]+", original, re.MULTILINE)
    text = json.dumps(content, indent=indent[0] if indent else 2, ensure_ascii=False)
    return text if original.endswith("}") else text + "\n"


def _own_entries(state: UserFile) -> Iterator[tuple[dict[str, Any], str, str | None]]:
    """Yield each entry's table of servers, its name, and its project if it is local to one."""
    for project in (None, *state.table("projects")):
        servers = state.table(*(("projects", project) if project else ()), "mcpServers")
        yield from ((servers, name, project) for name in entries.own_entries(servers))


def _entry(flags: Mapping[str, str], existing: object = None) -> dict[str, Any]:
    flags = entries.with_host_limit(flags)
    timeout = round(entries.host_limit(flags) * 1000)
    return entries.command_line(flags, existing) | {"timeout": timeout, "alwaysLoad": True}


def _rule(name: str) -> str:
    return "mcp__" + re.sub(r"[^A-Za-z0-9_-]", "_", name)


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
        _check_approval(_rule(name), layers, how),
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
