"""Serve MCP over stdin and stdout."""

import asyncio
import logging
import os
from typing import NoReturn

from mcp.server.stdio import stdio_server

from human_intervention_mcp.asking.signals import stop_event
from human_intervention_mcp.config.settings import Settings
from human_intervention_mcp.server.protocol import build_server
from human_intervention_mcp.storage import process_folders
from human_intervention_mcp.tools.service import Service

logger = logging.getLogger(__name__)


async def serve_stdio(settings: Settings) -> NoReturn:
    """Serve until stdin closes or a signal arrives, then end the process."""
    stopped = stop_event()
    async with Service(settings) as service:
        serving = asyncio.create_task(_serve(service))
        serving.add_done_callback(lambda _: stopped.set())
        await stopped.wait()
    if error := serving.done() and serving.exception():
        logger.error("The connection to the host failed: %r", error)
    process_folders.release()
    # The SDK reads stdin in a thread that cannot be interrupted, and a normal exit waits for it.
    os._exit(1 if error else 0)


async def _serve(service: Service) -> None:
    server = build_server(service)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
