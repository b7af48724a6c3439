"""The host that ran this hook: which process it is, and whether anyone is at its terminal."""

import os
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import psutil

from human_intervention_mcp.hooks.event import Event

_SHELLS = {"sh", "ash", "dash", "bash", "zsh", "ksh", "fish", "csh", "tcsh", "nu", "busybox"}
_SHELLS |= {"cmd", "powershell", "pwsh"}


@dataclass(frozen=True)
class HostProcess:
    pid: int
    hook_order: str  # sorts hooks as the host started them, however long each took to load
    is_unattended: bool


def find_host(event: Event) -> HostProcess:
    """Return the nearest ancestor that is there for more than running this hook."""
    hook = psutil.Process()
    parent = hook.parent()
    while parent and _is_wrapper(parent, event):
        hook, parent = parent, parent.parent()
    if parent is None:
        raise ProcessLookupError("the host has gone")
    order = f"{round(hook.create_time() * 1000):015}-{hook.pid:010}"
    hooks = import_module(f"{__package__}.{event.host.package}")
    return HostProcess(parent.pid, order, hooks.is_unattended(event, _command_of(parent)))


class HostWatcher:
    """Follows one process, and is not misled by a later one that gets its id."""

    def __init__(self, pid: int) -> None:
        self._process = None
        with suppress(psutil.NoSuchProcess):
            self._process = psutil.Process(pid)

    def has_gone(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            if self._process and self._process.is_running():
                return self._process.status() == psutil.STATUS_ZOMBIE
        return True


def _is_wrapper(process: psutil.Process, event: Event) -> bool:
    """Whether it is a shell, or a launcher such as uvx that was given our command."""
    words = _command_of(process)
    if _program(words).startswith(event.host.program):
        return False
    if os.environ.get(event.host.pid_variable) == str(process.pid):
        return False
    return _program(words) in _SHELLS or f" hook {event.host.name}" in " ".join(words)


def _command_of(process: psutil.Process) -> list[str]:
    try:
        return process.cmdline()
    except psutil.Error:  # it is another user's, or has just ended
        return []


def _program(words: list[str]) -> str:
    """Return a program's bare name. A login shell's starts with a dash."""
    return Path(words[0]).stem.lower().lstrip("-") if words else ""
