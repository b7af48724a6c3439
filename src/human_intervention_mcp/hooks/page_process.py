"""Serve a page from a second process, since a host acts only once its hook has exited.

That process is the same command with the same payload, to which is added the name of a function in
the host's `pages` module. Most events have nothing to show, so only that process imports the pages.
A name such as `turns.follow` is that of a function in another of the host's modules.
Where a host does not wait for its hook, the hook's own process serves the page: see `own_page`.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from human_intervention_mcp.config.flags import as_arguments
from human_intervention_mcp.config.programs import MODULE_COMMAND
from human_intervention_mcp.hooks.event import Event, Output
from human_intervention_mcp.hooks.pipes import has_lost_reader
from human_intervention_mcp.hooks.withdrawal import Marker, mark_open

POLL_SECONDS = 0.2
_STDOUT = 1
_KEY = "human_intervention_page"  # added to the payload of the second process


def is_page_process(event: Event) -> bool:
    return _KEY in event.payload


def outlives_its_hook(event: Event) -> bool:
    """Whether this process serves a page for a hook that has already returned."""
    return is_page_process(event) and not event.payload[_KEY]["is_awaited"]


def start_page(event: Event, kind: str, page: str) -> None:
    """Start a page that outlives its hook, which returns at once."""
    _start(event, kind, page, is_awaited=False)


def await_decision(event: Event, kind: str, page: str) -> Output | None:
    """Start a page, and return what it passes to `send_decision`, if anything."""
    host_has_gone = _caller_watcher()
    process = _start(event, kind, page, is_awaited=True)
    if process is None:
        return None
    assert process.stdout
    pipe, received = process.stdout.fileno(), bytearray()

    def read_line() -> None:
        # Not `readline`, whose lock would still be held when this process exits.
        while not received.endswith(b"\n") and (chunk := os.read(pipe, 65536)):
            received.extend(chunk)

    reader = threading.Thread(target=read_line, daemon=True)
    reader.start()
    while reader.is_alive():
        if host_has_gone():
            return None
        reader.join(POLL_SECONDS)
    return Output(**json.loads(received)) if received.strip() else None


def serve_page(event: Event) -> None:
    """Be the second process. However that ends, it leaves no request standing."""
    try:
        module, _, function = event.payload[_KEY]["page"].rpartition(".")
        pages = import_module(f"{__package__}.{event.host.package}.{module or 'pages'}")
        getattr(pages, function)(event)
    finally:
        if marker_of(event).is_open:
            marker_of(event).delete()


@contextmanager
def own_page(event: Event, kind: str) -> Iterator[Event | None]:
    """Make this process a page's, and yield its event. None means there is nobody to serve."""
    served = _with_marker(event, kind, page="", is_awaited=False)
    try:
        yield served
    finally:
        if served:
            marker_of(served).delete()


def kind_of(event: Event) -> str:
    """Return the kind of hook that a page's process serves."""
    return str(event.payload[_KEY]["kind"])


def send_decision(event: Event, decision: Output) -> bool:
    """Have the waiting hook print a decision and exit. False means that it or its host has gone."""
    if host_watcher(event)():
        return False
    return _tell_hook(json.dumps(vars(decision)))


def release_hook() -> None:
    """Have the waiting hook exit with no decision."""
    _tell_hook("")


def after_its_hook(event: Event, kind: str, marker: Marker) -> Event:
    """Return the event for a further page of this process, for which no hook waits."""
    handed = event.payload[_KEY] | {"kind": kind, "marker": str(marker.path), "is_awaited": False}
    return replace(event, payload={**event.payload, _KEY: handed})


def _tell_hook(line: str) -> bool:
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as pipe:
            pipe.write(line.encode() + b"\n")
    except OSError:
        return False
    return True


def marker_of(event: Event) -> Marker:
    """Return the marker of a page's process. The hook made it, so that no event is missed."""
    return Marker(Path(event.payload[_KEY]["marker"]))


def asked_at(event: Event) -> float:
    """Return when the hook ran that started this page's process."""
    return float(event.payload[_KEY]["time"])


def host_pid(event: Event) -> int:
    """Return the host's process, for a page's process."""
    return int(event.payload[_KEY]["host"])


def host_watcher(event: Event) -> Callable[[], bool]:
    """Return a test, for a page's process, of whether the host or the waiting hook has gone."""
    from human_intervention_mcp.hooks.host_process import HostWatcher

    host = HostWatcher(host_pid(event))
    if outlives_its_hook(event):
        return host.has_gone
    hook_has_gone = _caller_watcher()
    return lambda: hook_has_gone() or host.has_gone()


def _caller_watcher() -> Callable[[], bool]:
    parent = os.getppid()  # on Windows it never changes, so there the pipe alone tells
    return lambda: os.getppid() != parent or has_lost_reader(_STDOUT)


def _with_marker(event: Event, kind: str, page: str, *, is_awaited: bool) -> Event | None:
    """Return the event for a page's process, unless there is nobody for the page to serve."""
    # Most events have nothing to show, and need neither of these.
    from human_intervention_mcp.config.layers import load
    from human_intervention_mcp.hooks.host_process import find_host

    now = time.time()
    host = find_host(event)
    if has_lost_reader(_STDOUT):  # the host has died already, so what was found has adopted us
        return None
    # The page's process has no stderr, so a broken config is reported from here.
    settings = load(event.flags).settings
    if host.is_unattended and not settings.hooks.wait_unattended:
        return None
    marker = mark_open(event, kind, host.hook_order)
    handed = {"marker": str(marker.path), "host": host.pid, "time": now, "is_awaited": is_awaited}
    handed |= {"kind": kind, "page": page}
    return replace(event, payload={**event.payload, _KEY: handed})


def _start(
    event: Event, kind: str, page: str, *, is_awaited: bool
) -> "subprocess.Popen[bytes] | None":
    served = _with_marker(event, kind, page, is_awaited=is_awaited)
    if served is None:
        return None
    command = [*MODULE_COMMAND, "hook", event.host.name]
    command += ["--hooks", ",".join(sorted(event.kinds)), *as_arguments(event.flags)]
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    stdout = subprocess.PIPE if is_awaited else subprocess.DEVNULL
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=stdout, stderr=subprocess.DEVNULL, **apart
    )
    payload = json.dumps(served.payload, ensure_ascii=False)
    assert process.stdin
    with process.stdin:
        process.stdin.write(payload.encode(errors="backslashreplace"))
    return process
