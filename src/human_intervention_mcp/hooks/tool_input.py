"""Show everything that a host's tool is about to do: a command, a change, or its arguments."""

import hashlib
import json
import os
from typing import Any

from human_intervention_mcp.config import limits
from human_intervention_mcp.model.form import Block, Code
from human_intervention_mcp.storage.files import read_file
from human_intervention_mcp.text.differences import unified_diff
from human_intervention_mcp.text.surrogates import readable_name

_CLAIM = "The agent's own description, which is only its claim"
_ALL_LINES = 10**9
_PATH_ARGUMENTS = ("file_path", "notebook_path", "path")
_READING_TOOLS = ("Read", "Glob", "Grep")


def summary_of_input(tool_name: str, tool_input: Any, directory: str) -> str:
    """Name the act for a title. A title reaches notifications, so it holds no command."""
    arguments = tool_input if isinstance(tool_input, dict) else {}
    if isinstance(arguments.get("file_path"), str):
        name = os.path.basename(arguments["file_path"])
        target = os.path.basename(_link_target(tool_name, tool_input, directory))
        if target and target != name:
            name = f"{target}, through the link {name}"
        return f"{tool_name} on {name}"[: limits.TITLE_CHARS]
    if "command" in arguments:
        return f"a {tool_name} command"[: limits.TITLE_CHARS]
    return tool_name[: limits.TITLE_CHARS]


def input_blocks(tool_name: str, tool_input: Any, directory: str) -> list[Block]:
    """Return blocks that show the whole input. Every argument is in one of them."""
    if not isinstance(tool_input, dict):
        return [_argument("Input", tool_input)]
    rest = dict(tool_input)
    blocks: list[Block] = []
    # Only the host's own tools are known to mean what these names suggest.
    if not tool_name.startswith("mcp__"):
        claim = rest.pop("description", None)
        if target := _link_target(tool_name, tool_input, directory):
            blocks.append(Code(target, heading="The path below goes through a link, and leads to"))
        blocks += _take_command(rest) + _take_change(rest, directory)
        blocks += [_argument(name, value) for name, value in rest.items()]
        return [*blocks, _argument(_CLAIM, claim)] if claim else blocks
    return [Code(tool_name, heading="Tool"), *(_argument(n, value) for n, value in rest.items())]


def fingerprint_of(tool_name: str, tool_input: Any, directory: str) -> str:
    """Identify the file that a tool is about to change, as it is now."""
    path = _path_of(tool_name, tool_input, directory)
    if not path or tool_name in _READING_TOOLS:
        return ""
    if not os.path.isfile(path):
        return "not a file" if os.path.exists(path) else "absent"
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def _path_of(tool_name: str, tool_input: Any, directory: str) -> str:
    """Return the full path that one of the host's own tools is given, or ""."""
    if isinstance(tool_input, dict) and not tool_name.startswith("mcp__"):
        for name in _PATH_ARGUMENTS:
            if _has_texts(tool_input, name):
                return _full_path(tool_input[name], directory)
    return ""


def _full_path(path: str, directory: str) -> str:
    return os.path.abspath(os.path.join(directory, os.path.expanduser(path)))


def _link_target(tool_name: str, tool_input: Any, directory: str) -> str:
    """Return where a tool's path really leads, or "" if no part of it is a link."""
    path = _path_of(tool_name, tool_input, directory)
    target = os.path.realpath(path) if path else ""
    return "" if os.path.normcase(target) == os.path.normcase(path) else readable_name(target)


def _has_texts(arguments: dict[str, Any], *names: str) -> bool:
    return all(isinstance(arguments.get(name), str) for name in names)


def _take_command(arguments: dict[str, Any]) -> list[Block]:
    if not _has_texts(arguments, "command"):
        return []
    command = arguments.pop("command")
    count = command.count("\n") + 1  # said, since blank lines can push the end out of sight
    return [Code(command, "bash", "Command" if count == 1 else f"Command, {count:,} lines")]


def _take_change(arguments: dict[str, Any], directory: str) -> list[Block]:
    if _has_texts(arguments, "file_path", "old_string", "new_string"):
        path = arguments.pop("file_path")
        before, after = arguments.pop("old_string") + "\n", arguments.pop("new_string") + "\n"
        # The pieces' own line numbers are not the file's, so the diff's header is left out.
        change = unified_diff(before, after, "", _ALL_LINES).split("\n", 3)[-1]
        return [Code(path, heading="File"), Code(change, "diff", "Change")]
    if _has_texts(arguments, "file_path", "content"):
        path = arguments.pop("file_path")
        return [Code(path, heading="File"), _written(path, arguments.pop("content"), directory)]
    return []


def _written(path: str, content: str, directory: str) -> Code:
    full_path = os.path.realpath(_full_path(path, directory))
    if not os.path.lexists(full_path):
        return Code(unified_diff("", content, path), "diff", "New file")
    try:
        before = read_file(full_path, limits.REVIEW_ITEM_SIZE).decode()
    except ValueError:
        return Code(content, heading="New content, in place of a file that cannot be shown")
    if before == content:
        return Code(content, heading="Content, which the file already has")
    return Code(unified_diff(before, content, path), "diff", "Change")


def _argument(heading: str, value: Any) -> Code:
    if isinstance(value, str):
        return Code(value, heading=heading)
    return Code(json.dumps(value, indent=2, ensure_ascii=False), "json", heading)
