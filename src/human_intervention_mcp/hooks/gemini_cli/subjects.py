"""Match a prompt to its call. Gemini CLI reports a prompt without the call's id or arguments."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

SHELL = "run_shell_command"
_EDITING_TOOLS = ("write_file", "replace")
_TOOLS_BY_TITLE = {
    "Confirm Web Fetch": "web_fetch",
    "Enter Plan Mode": "enter_plan_mode",
    "Activate Skill": "activate_skill",
}
_NOT_IN_A_TOOLS_NAME = re.compile(r"[^\w.:-]", re.ASCII)


class Subject(NamedTuple):
    """As much as both a prompt and its call say."""

    tool: str  # "edit" for either editing tool, and "" if a prompt does not show which it is
    target: str = ""  # a command or a file, if that is known

    def covers(self, call: "Subject") -> bool:
        return self.tool == call.tool and self.target in ("", call.target)


def subject_of_prompt(details: Mapping[str, Any]) -> Subject:
    match details:
        case {"command": str(command)}:
            return Subject(SHELL, command)
        case {"type": "edit", "filePath": str(path)}:
            return Subject("edit", os.path.realpath(path))
        case {"type": "mcp", "serverName": str(server), "toolName": str(tool)}:
            return Subject(_mcp_name(server, tool))
        case {"type": "sandbox_expansion"}:
            return Subject(SHELL)
        case {"type": "ask_user" | "exit_plan_mode" as tool}:
            return Subject(tool)
    return Subject(_TOOLS_BY_TITLE.get(str(details.get("title")).partition(":")[0], ""))


def subject_of_call(tool: str, arguments: object, directory: str) -> Subject:
    match arguments:
        case {"command": str(command)} if tool == SHELL:
            return Subject(SHELL, command)
        case {"file_path": str(path)} if tool in _EDITING_TOOLS:
            return Subject("edit", os.path.realpath(os.path.join(directory, path)))
    return Subject(tool)


def _mcp_name(server: str, tool: str) -> str:
    """Return the name that Gemini CLI gives an MCP server's tool."""
    name = "mcp_" + _NOT_IN_A_TOOLS_NAME.sub("_", f"{server}_{tool}".removeprefix("mcp_"))
    return name if len(name) < 64 else f"{name[:30]}...{name[-30:]}"
