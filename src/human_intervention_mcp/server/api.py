"""Ask a person from a script, with no server running."""

import logging
from dataclasses import replace
from typing import Any

from anyio.from_thread import start_blocking_portal

from human_intervention_mcp.asking.call import Progress, no_progress
from human_intervention_mcp.config.layers import load
from human_intervention_mcp.config.settings import Settings
from human_intervention_mcp.model.caller import Caller, script
from human_intervention_mcp.text.terminal import printable
from human_intervention_mcp.tools.base import Result
from human_intervention_mcp.tools.catalogue import blocking_tool_names
from human_intervention_mcp.tools.service import Service

logger = logging.getLogger(__name__)


async def acall(tool: str, /, **arguments: Any) -> Any:
    """Call any blocking tool and return its result. Raises `ToolError` or `ConfigError`."""
    return (await run_tool(load().settings, tool, arguments, script())).value


def call(tool: str, /, **arguments: Any) -> Any:
    """Like `acall`, for code that is not async."""
    with start_blocking_portal() as portal:
        return portal.call(lambda: acall(tool, **arguments))


async def run_tool(
    settings: Settings,
    tool: str,
    arguments: dict[str, Any],
    caller: Caller,
    progress: Progress = no_progress,
) -> Result:
    # There is no host here, so no host's limit applies.
    server = replace(settings.server, tools=blocking_tool_names(), host_timeout_seconds=None)
    async with Service(replace(settings, server=server)) as service:
        result = await service.call(tool, arguments, caller, progress)
    if result.note:  # a script gets the bare value, which has no place for it
        logger.warning("The person added a note: %s", printable(result.note))
    return result
