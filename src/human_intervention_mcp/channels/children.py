"""Start child processes apart from our standard streams and signals, and end them."""

import asyncio
import os
import signal
import subprocess
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping, Sequence
from contextlib import suppress

from human_intervention_mcp.config.programs import located, windows_program

if sys.platform == "win32":  # which ignores `start_new_session`
    APART_FLAGS = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    APART_FLAGS = 0


async def start_child(command: Sequence[str], env: Mapping[str, str], *, talks: bool) -> Process:
    return await asyncio.create_subprocess_exec(
        *located(command),
        stdin=PIPE,
        stdout=PIPE if talks else DEVNULL,
        stderr=DEVNULL,
        env={**os.environ, **env},
        start_new_session=True,
        creationflags=APART_FLAGS,
    )


async def end_child(child: Process) -> None:
    """Kill a child that is still running, with whatever it started."""
    if child.returncode is None:
        # It may just have exited. macOS reports that as a PermissionError until it is reaped.
        with suppress(ProcessLookupError, PermissionError):
            await _kill_with_descendants(child)
    with suppress(TimeoutError):
        await asyncio.wait_for(child.communicate(), 1)  # which also closes its pipes


async def _kill_with_descendants(child: Process) -> None:
    if sys.platform == "win32":
        command = (windows_program("taskkill.exe"), "/F", "/T", "/PID", str(child.pid))
        with suppress(OSError):
            await (await start_child(command, {}, talks=False)).communicate(b"")
        child.kill()
    else:
        os.killpg(child.pid, signal.SIGKILL)
