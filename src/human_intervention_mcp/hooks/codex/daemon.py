"""The daemon that runs Codex's sessions: how a session stands, and a message for it."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

from human_intervention_mcp.config.programs import find_program
from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.model.form import Delivery

_PROMPT_APPEARS_SECONDS = 1.5
_QUEUE_SECONDS = 20
_STATUS_SECONDS = 2


async def prompt_ends(thread: str) -> bool:
    """Wait until a thread no longer waits for the person. False means that the daemon cannot tell.

    No hook runs, and the transcript gains nothing, between a yes and the end of the command.
    """
    now = asyncio.get_running_loop().time
    has_appeared = False
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as limit, aclosing(_statuses(thread)) as statuses:
            async for status in statuses:
                if status.get("type") == "notLoaded":  # it runs outside the daemon
                    return False
                if status.get("activeFlags"):
                    has_appeared = True
                    limit.reschedule(None)
                elif has_appeared:
                    return True
                else:  # it was answered before we looked, or is about to appear
                    limit.reschedule(now() + _PROMPT_APPEARS_SECONDS)
            return False
    return True


async def queue_message(thread: str, text: str) -> Delivery:
    """Make `text` the person's next message, and say whether that worked."""
    program = _program()
    if not program:
        return "uncollected"
    # Joined to its flag, a text that starts with a dash is no option.
    arguments = ("queue", f"--thread={thread}", f"--message={text}")
    try:
        process = await asyncio.create_subprocess_exec(
            program, *arguments, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
        )
    except (OSError, ValueError):  # a command line takes neither a very long text nor a NUL
        return "uncollected"
    try:
        if await asyncio.wait_for(process.wait(), _QUEUE_SECONDS) != 0:
            return "uncollected"
    except TimeoutError:
        process.kill()
        return "unconfirmed"
    # Codex also queues for a session that is over, where the message lies until it is resumed.
    return "unconfirmed" if await _is_unloaded(thread) else "collected"


async def _is_unloaded(thread: str) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(_STATUS_SECONDS), aclosing(_statuses(thread)) as statuses:
            async for status in statuses:
                return status.get("type") == "notLoaded"
    return False


async def _statuses(thread: str) -> AsyncGenerator[dict[str, Any]]:
    """Yield a thread's status and each change to it, by Codex's app-server protocol."""
    path = _home() / "app-server-control" / "app-server-control.sock"
    if sys.platform == "win32" or not path.exists():
        return
    from websockets.asyncio.client import unix_connect
    from websockets.exceptions import WebSocketException

    hello = {"clientInfo": {"name": APP, "version": "1"}}
    with suppress(OSError, WebSocketException):
        async with unix_connect(str(path.resolve()), compression=None, max_size=None) as daemon:

            async def send(**message: object) -> None:
                await daemon.send(json.dumps(message))

            await send(id="hello", method="initialize", params=hello)
            async for received in daemon:
                match json.loads(received):
                    case {"id": "hello"}:
                        await send(method="initialized")
                        await send(id="read", method="thread/read", params={"threadId": thread})
                    case {"id": "read", "result": {"thread": {"status": dict(status)}}}:
                        yield status
                    case {"id": "read"}:
                        return
                    case {"method": "thread/status/changed", "params": change}:
                        if change["threadId"] == thread:
                            yield change["status"]


def _program() -> str | None:
    """Find Codex: the daemon's own copy, else the one on the PATH."""
    folder = _home() / "packages" / "app-server-daemon" / "current" / "bin"
    program = find_program(str(folder / "codex")) or find_program("codex")
    if program and program.lower().endswith((".cmd", ".bat")):
        return None  # cmd.exe would read the person's words as commands
    return program


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
