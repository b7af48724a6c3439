"""Load the enabled tools. A set's module is imported only when it is needed."""

from collections.abc import Iterable, Sequence
from importlib import import_module

from human_intervention_mcp.config.toolsets import TOOL_SETS, select_tools
from human_intervention_mcp.tools.base import BlockingTool, Tool


def load_tools(wanted: Sequence[str]) -> dict[str, type[Tool]]:
    return {name: _find(name, home) for name, home in select_tools(wanted).items()}


def blocking_tool_names() -> tuple[str, ...]:
    tools = load_tools([name for name in TOOL_SETS if name != "questions"])
    return tuple(name for name, tool in tools.items() if issubclass(tool, BlockingTool))


def _find(name: str, home: str) -> type[Tool]:
    tools: Sequence[type[Tool]] = import_module(f"{__package__}.{home}").TOOLS
    return next(tool for tool in tools if tool.name == name)


def instructions(tools: Iterable[type[Tool]]) -> str:
    """Return the server's instructions. When to ask comes first: Codex cuts them short."""
    uses = "; ".join(f"{tool.name} {tool.use}" for tool in tools if tool.use)
    return (
        "Ask the person, instead of guessing or giving up, when you need a decision, an approval, "
        "or a step that only they can do (login, 2FA, anything risky). A timeout or an error is "
        "never permission." + (f" Use {uses}." if uses else "")
    )
