"""The user's private state folder, and the part of it that lives as long as this process."""

import atexit
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path

from human_intervention_mcp.config.settings import APP

if TYPE_CHECKING:
    from filelock import BaseFileLock

_held: dict[Path, "BaseFileLock"] = {}


def state_folder() -> Path:
    return user_state_path(APP, appauthor=False)


def private_folder(path: Path) -> Path:
    """Make a folder that only the user can enter."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    return path


def write_private(path: Path, data: bytes) -> None:
    """Write a new file that only the user can read, and that nobody sees half-written."""
    partial = path.with_suffix(".partial")
    try:
        partial.touch(mode=0o600, exist_ok=False)
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
    live = []
    for folder in filter(Path.is_dir, state_folder().glob("servers/*")):
        lock = lock_for(folder)
        try:
            lock.acquire(blocking=False)
        except TimeoutError:
            live.append(folder)
        except OSError:
            continue
        else:
            _remove(folder, lock)
    return live


def lock_for(path: Path) -> "BaseFileLock":
    """Return the lock that guards `path`. Failing to get it in time raises `TimeoutError`."""
    from filelock import FileLock  # slow to import, and not needed at start-up

    return FileLock(path.with_suffix(".lock"), mode=0o600, thread_local=False)


def _remove(folder: Path, lock: "BaseFileLock") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
