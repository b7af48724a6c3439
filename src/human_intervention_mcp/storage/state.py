"""The user's private state folder."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path

from human_intervention_mcp.config.settings import APP

if TYPE_CHECKING:
    from filelock import BaseFileLock


def state_folder() -> Path:
    return user_state_path(APP, appauthor=False)


def replies_folder() -> Path:
    """Return where a page leaves the person's words for our mod in Claude Code."""
    return state_folder() / "replies"


def private_folder(path: Path) -> Path:
    """Make a folder that only the user can enter."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    return path


def write_private(path: Path, data: bytes) -> None:
    """Write a new file that only the user can read, and that nobody sees half-written."""
    partial = path.with_suffix(".partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def lock_for(path: Path) -> "BaseFileLock":
    """Return the lock that guards `path`. Failing to get it in time raises `TimeoutError`."""
    from filelock import FileLock  # slow to import, and not needed at start-up

    return FileLock(path.with_suffix(".lock"), mode=0o600, thread_local=False)
