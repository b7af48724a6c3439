"""Each running process's part of the state folder, and the sweep of those that were killed."""

import atexit
import json
import secrets
import shutil
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from human_intervention_mcp.storage import history
from human_intervention_mcp.storage.state import (
    lock_for,
    matching,
    private_folder,
    state_folder,
    write_private,
)

if TYPE_CHECKING:
    from filelock import BaseFileLock

_SWEEP_WAIT_SECONDS = 1
_held: dict[Path, "BaseFileLock"] = {}


def own_folder() -> Path:
    """Return this process's folder. Its lock shows that we are alive, as a reusable pid cannot."""
    servers = state_folder() / "servers"
    folder = next((held for held in _held if held.parent == servers), None)
    if folder is None or not folder.is_dir():
        private_folder(servers.parent)
        live_folders()
        folder = private_folder(servers) / secrets.token_hex(6)
        lock = lock_for(folder)
        lock.acquire()  # before the folder exists, so that no sweep can find it unlocked
        if not _held:
            atexit.register(release)
        _held[folder] = lock
        private_folder(folder)
    return folder


def release() -> None:
    """Delete everything that this process keeps."""
    while _held:
        _remove(*_held.popitem())


def live_folders() -> list[Path]:
    """Return the folders of running processes, and sweep away those of killed ones."""
    folders = [path for path in matching(state_folder(), "servers/*") if path.is_dir()]
    if not folders:
        return []
    with ExitStack() as stack:
        # A sweep holds a killed process's lock, which would look like life to a second sweep.
        with suppress(OSError):  # a timeout too: one process that is stuck must not stop the rest
            sweeping = lock_for(state_folder() / "servers")
            stack.enter_context(sweeping.acquire(timeout=_SWEEP_WAIT_SECONDS, poll_interval=0.002))
        return [folder for folder in folders if _sweep_unless_live(folder)]


def _sweep_unless_live(folder: Path) -> bool:
    """Sweep a folder away unless its process is running, and return whether it is running."""
    lock = lock_for(folder)
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        return True
    except OSError:
        return False
    _write_history_of(folder)
    _remove(folder, lock)
    return False


def leave_history_entry(request_id: str, entry: dict[str, Any]) -> Path:
    """Leave the line that the sweep adds to the history if we are killed. Raises `OSError`."""
    path = own_folder() / f"{request_id}.if-killed"
    write_private(path, json.dumps(entry).encode())
    return path


def _write_history_of(folder: Path) -> None:
    # Records go first, since a reader that gave up waiting for this sweep would list them.
    for record in matching(folder, "*.json") + matching(folder, "*.ended"):
        with suppress(OSError):
            record.unlink()
    for path in matching(folder, "*.if-killed"):
        with suppress(OSError, ValueError):
            entry = json.loads(path.read_bytes())
            entry["time"] = entry.get("time") or datetime.now(UTC).isoformat(timespec="seconds")
            history.append(entry)


def _remove(folder: Path, lock: "BaseFileLock") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
