"""Show everything that a host's tool is about to do: a command, a change, or its arguments."""

import json
import os
from typing import Any

from human_intervention_mcp.config import limits
from human_intervention_mcp.model.form import Block, Code
from human_intervention_mcp.storage.files import read_file
from human_intervention_mcp.text.differences import unified_diff

_CLAIM = "The agent's own description, which is only its claim"
_ALL_LINES = 10**9


def summary_of_input(tool_name: str, tool_input: Any) -> str:
    """Name the act for a title. A title reaches notifications, so it holds no command."""
    arguments = tool_input if isinstance(tool_input, dict) else {}
    if isinstance(arguments.get("file_path"), str):
        return f"{tool_name} on {os.path.basename(arguments['file_path'])}"[: limits.TITLE_CHARS]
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
        blocks += _take_command(rest) + _take_change(rest, directory)
        blocks += [_argument(name, value) for name, value in rest.items()]
        return [*blocks, _argument(_CLAIM, claim)] if claim else blocks
    return [Code(tool_name, heading="Tool"), *(_argument(n, value) for n, value in rest.items())]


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
    full_path = os.path.join(directory, os.path.expanduser(path))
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
