"""Run a library in child processes, where work that takes too long can be stopped.

Inside a regular expression or compiled code Python holds its global lock, so no thread could keep
such a budget. A crash also ends only the child.
"""

import atexit
import faulthandler
import json
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_IDLE_SECONDS = 60
_WALL_CLOCK_SLACK_SECONDS = 20  # for loading a library, and for a very busy machine
_WINDOWS_SLACK_SECONDS = 1  # it has no CPU timer, and time also passes while other programs run
if sys.platform == "win32":
    _FLAGS = subprocess.CREATE_NO_WINDOW
else:
    _FLAGS = 0


class _Child:
    """One process, which serves one thread at a time."""

    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=_FLAGS,
        )
        self.retiring: threading.Timer | None = None

    def run(self, arguments: list[str], seconds: float) -> tuple[Any, float]:
        """Return the result and the CPU time that it took. Raises if the process has ended."""
        assert self._process.stdin
        assert self._process.stdout
        stopping = _later(seconds + _WALL_CLOCK_SLACK_SECONDS, self._process.kill)
        try:
            self._process.stdin.write(json.dumps([arguments, seconds]).encode() + b"\n")
            self._process.stdin.flush()
            result, spent = json.loads(self._process.stdout.readline())
        finally:
            stopping.cancel()
        return result, spent

    def end(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()


class Workers:
    """Children that run `module`, which calls `serve`. None is started before it is needed."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._idle: list[_Child] = []
        self._lock = threading.Lock()
        atexit.register(self._retire_all)

    def run(self, arguments: list[str], seconds: float) -> tuple[Any, float]:
        """Return a child's result and the CPU time that it took.

        If the child crashes or needs more than `seconds`, the result is None and the time is spent.
        """
        child = None
        try:
            child = self._take_idle() or _Child(self._module)
            outcome = child.run(arguments, seconds)
        except (OSError, ValueError):
            if child:
                child.end()
            return None, seconds
        self._keep_idle(child)
        return outcome

    def _keep_idle(self, child: _Child) -> None:
        with self._lock:
            self._idle.append(child)
            child.retiring = _later(_IDLE_SECONDS, self._retire, child)

    def _take_idle(self) -> _Child | None:
        with self._lock:
            child = self._idle.pop() if self._idle else None
        if child and child.retiring:
            child.retiring.cancel()
        return child

    def _retire(self, child: _Child) -> None:
        with self._lock:
            if child not in self._idle:
                return
            self._idle.remove(child)
        child.end()

    def _retire_all(self) -> None:
        for child in list(self._idle):
            self._retire(child)


def _later(seconds: float, function: Any, *arguments: object) -> threading.Timer:
    timer = threading.Timer(seconds, function, arguments)
    timer.daemon = True
    timer.start()
    return timer


# What follows runs in the child.


def serve(prepare: Callable[..., Callable[[], object]]) -> None:
    """Do the parent's jobs until it has gone.

    `prepare` gets a job's arguments, loads what it needs, and returns the work. Only that is timed.
    """
    for line in sys.stdin.buffer:
        arguments, seconds = json.loads(line)
        work = prepare(*arguments)
        began = time.process_time()
        _stop_after(max(seconds, 0.01))
        result = work()
        _stop_after(0)
        print(json.dumps([result, time.process_time() - began]), flush=True)


def _stop_after(seconds: float) -> None:
    """End this process after `seconds`, even if its parent has been killed. 0 calls that off."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)  # its signal is not handled
    elif seconds:
        # This watchdog's thread does not need Python's global lock.
        faulthandler.dump_traceback_later(seconds + _WINDOWS_SLACK_SECONDS, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()
