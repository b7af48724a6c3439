"""Get an answer to the last of several identical prompts, whichever hook is really its own.

After an answer in the terminal, nothing says which of their hooks the host still listens to. So a
withdrawn page keeps its hook, and the last page's answer goes out through all of them.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from human_intervention_mcp.hooks.event import Event, Output
from human_intervention_mcp.hooks.page_process import (
    POLL_SECONDS,
    asked_at,
    host_watcher,
    marker_of,
    send_decision,
)
from human_intervention_mcp.storage.state import delete, write_private


@contextmanager
def sharing(event: Event, decision: Output) -> Iterator[None]:
    """Offer a decision to the twins' hooks. No other identical call may be undecided."""
    if len(marker_of(event).twins()) > 1:
        with suppress(OSError):  # our own hook may still be the right one
            write_private(_shared_path(event), json.dumps(decision.stdout).encode())
    try:
        yield
    finally:
        with suppress(OSError):
            delete(_shared_path(event))


def stand_by(event: Event) -> None:
    """Wait until no twin's page is open, and pass on the decision that the last one shared."""
    has_gone = host_watcher(event)
    while any(twin.is_open for twin in marker_of(event).twins()):
        if has_gone():
            return
        time.sleep(POLL_SECONDS)
    with suppress(OSError):  # as a rule there is none
        path = _shared_path(event)
        if path.stat().st_mtime > asked_at(event):  # or a killed page left it, for another call
            send_decision(event, Output(json.loads(path.read_bytes())))


def _shared_path(event: Event) -> Path:
    marker = marker_of(event).path
    return marker.with_name(f"shared.{marker.stem}")
