"""Start child processes apart from our standard streams, and end them."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping, Sequence
from contextlib import suppress


async def start_child(command: Sequence[str], env: Mapping[str, str], *, talks: bool) -> Process:
    return await asyncio.create_subprocess_exec(
        *command,
        stdin=PIPE,
        stdout=PIPE if talks else DEVNULL,
        stderr=DEVNULL,
        env={**os.environ, **env},
        start_new_session=True,
    )


async def end_child(child: Process) -> None:
    """Kill a child that is still running, with whatever it started."""
    if child.returncode is None:
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)
    with suppress(TimeoutError):
        await asyncio.wait_for(child.communicate(), 1)  # which also closes its pipes
