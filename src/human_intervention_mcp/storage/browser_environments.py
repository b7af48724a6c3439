"""Each running server's note of the variables that decide where its pages open.

Codex's daemon gives every server the environment of the first terminal, and `doctor` has no other
way to see it. No other variable is ever written or read back.
"""

import asyncio
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from human_intervention_mcp.config.settings import BrowserSettings
from human_intervention_mcp.storage import process_folders, state

VARIABLES = (
    *("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"),
    *("DBUS_SESSION_BUS_ADDRESS", "VSCODE_IPC_HOOK_CLI"),
)
_FILE_NAME = "browser-environment"  # a .json here would be taken for a request's record
_DELAY_SECONDS = 0.5  # the host's own first requests go first


@dataclass(frozen=True)
class BrowserEnvironment:
    parent_pid: int
    variables: dict[str, str]  # those that matter under the server's settings; "" if unset


def write_soon(browser: BrowserSettings) -> None:
    """Leave this process's note, which goes when the process does."""
    if browser.open:
        asyncio.get_running_loop().call_later(_DELAY_SECONDS, _write, browser)


def _write(browser: BrowserSettings) -> None:
    variables = {name: os.environ.get(name, "") for name in VARIABLES}
    if browser.command:
        del variables["BROWSER"]
    note = {"version": 1, **asdict(BrowserEnvironment(os.getppid(), variables))}
    with suppress(OSError):  # asking works without it
        state.write_private(process_folders.own_folder() / _FILE_NAME, json.dumps(note).encode())


def running() -> Iterator[BrowserEnvironment]:
    for folder in process_folders.live_folders():
        note = None
        with suppress(OSError, ValueError):  # it left none, or ended just now
            note = json.loads((folder / _FILE_NAME).read_bytes())
        match note:
            case {"version": 1, "parent_pid": int(pid), "variables": dict(stored)}:
                known = {name: str(stored[name]) for name in VARIABLES if name in stored}
                yield BrowserEnvironment(pid, known)
