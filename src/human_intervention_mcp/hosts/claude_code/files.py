"""Where Claude Code keeps its settings, and what both `install` and `doctor` know of them."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from human_intervention_mcp.config.hook_kinds import EVENTS
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.hosts import entries, hook_entries
from human_intervention_mcp.hosts.files import UserFile

BACKGROUND = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
HOOKS = hook_entries.HookHost("claude-code", EVENTS["claude-code"])


def decides_permissions(settings: UserFile) -> bool:
    for hook in hook_entries.own_hooks(settings):
        with suppress(ConfigError):  # such a hook decides nothing
            if "permissions" in hook.kinds_and_flags()[0]:
                return True
    return False


def user_paths() -> tuple[Path, Path]:
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    if folder:
        return Path(folder, ".claude.json"), Path(folder, "settings.json")
    return Path.home() / ".claude.json", Path.home() / ".claude" / "settings.json"


def project_paths() -> list[Path]:
    paths = (folder / ".mcp.json" for folder in (Path.cwd(), *Path.cwd().parents))
    return [path for path in paths if path.is_file()]


def open_file(path: Path) -> UserFile:
    return UserFile(path, lambda text: json.loads(text) if text.strip() else {}, _dump)


def _dump(content: Any, original: str) -> str:
    indent = re.search(r"^[ \t]+", original, re.MULTILINE)
    text = json.dumps(content, indent=indent[0] if indent else 2, ensure_ascii=False)
    return text if original.endswith("}") else text + "\n"


def own_entries(state: UserFile) -> Iterator[tuple[dict[str, Any], str, str | None]]:
    """Yield each entry's table of servers, its name, and its project if it is local to one."""
    for project in (None, *state.table("projects")):
        servers = state.table(*(("projects", project) if project else ()), "mcpServers")
        yield from ((servers, name, project) for name in entries.own_entries(servers))


def tool_rule(name: str) -> str:
    return "mcp__" + re.sub(r"[^A-Za-z0-9_-]", "_", name)
