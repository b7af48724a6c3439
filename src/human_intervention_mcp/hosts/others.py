"""Hosts that get a snippet only. These facts come from their docs; none of them was run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from human_intervention_mcp.hosts import entries


@dataclass(frozen=True)
class JsonHost:
    file: str
    limit_seconds: int | None  # the most that it allows, or its fixed limit
    timeout_per_second: int = 0  # the unit of its "timeout" key, if it has one
    servers_key: str = "mcpServers"
    names_type: bool = False

    def snippet(self, flags: Mapping[str, str]) -> str:
        if self.limit_seconds:
            flags = entries.with_host_limit(flags, self.limit_seconds)
        entry = entries.command_line(flags)
        if self.names_type:
            entry = {"type": "stdio", **entry}
        if self.timeout_per_second:
            entry["timeout"] = round(entries.host_limit(flags) * self.timeout_per_second)
        text = json.dumps({self.servers_key: {entries.DEFAULT_NAME: entry}}, indent=2)
        return f"In {self.file}:\n\n{text}\n"


OTHER_HOSTS = {
    "gemini-cli": JsonHost("~/.gemini/settings.json", entries.DAY_SECONDS, 1000),
    "cursor": JsonHost("~/.cursor/mcp.json", 60),
    "vscode": JsonHost(".vscode/mcp.json", None, servers_key="servers", names_type=True),
    "claude-desktop": JsonHost("claude_desktop_config.json", 60),
    "cline": JsonHost("cline_mcp_settings.json", 3600, 1),
}
