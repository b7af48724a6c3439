"""Carry the person's words from a page to our mod, since only a mod can send them as theirs.

The mod runs one courier for as long as it is loaded, so a running courier proves that a reply can
be delivered. A page leaves a message in the courier's folder, the courier prints it, and the mod
submits it and runs the hook again with the host's verdict, which is left there for the page.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from human_intervention_mcp.hooks.event import Event
from human_intervention_mcp.hooks.host_process import HostWatcher, find_host
from human_intervention_mcp.storage.state import (
    matching,
    private_folder,
    replies_folder,
    state_folder,
    write_private,
)

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Courier:
    """The folder of one courier, which is named after its host's process and its own."""

    folder: Path

    @property
    def is_running(self) -> bool:
        with suppress(psutil.Error, ValueError):
            host, own = map(int, self.folder.name.split("-"))
            process = psutil.Process(own)
            is_hosts = host in (parent.pid for parent in process.parents())
            return is_hosts and process.status() != psutil.STATUS_ZOMBIE and self.folder.is_dir()
        return False

    def hand_over(self, text: str, *, joins_turn: bool) -> str | None:
        """Give the mod a message, and return its id once the mod has it. None means it has gone.

        Unless it `joins_turn`, the host keeps the message until the agent is idle.
        """
        prompt = {"text": text, "asUser": True} | ({"wait": False} if joins_turn else {})
        message_id = f"{time.time_ns()}-{os.getpid()}"
        path = self.folder / f"{message_id}.message"
        receipt = {"courier": self.folder.name, "id": message_id}
        try:
            write_private(path, json.dumps({"prompt": prompt, "receipt": receipt}).encode())
        except OSError:
            return None
        self._wait_until(lambda: not path.exists())
        return None if path.exists() else message_id

    def was_taken(self, message_id: str) -> bool | None:
        """Wait for the host to take or drop a message. None means that it never said which."""
        path = self.folder / f"{message_id}.receipt"
        self._wait_until(path.exists)
        with suppress(OSError):
            return json.loads(path.read_bytes()) is True
        return None

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition() and self.is_running:
            time.sleep(_POLL_SECONDS)


def courier_of(host_pid: int) -> Courier | None:
    couriers = map(Courier, matching(replies_folder(), f"{host_pid}-*"))
    return next((courier for courier in couriers if courier.is_running), None)


def serve(event: Event) -> None:
    """Be the courier: print each message on a line, until the mod or its host has gone."""
    host_pid = find_host(event).pid
    host = HostWatcher(host_pid)
    private_folder(state_folder())
    for earlier in private_folder(replies_folder()).iterdir():
        if not Courier(earlier).is_running:
            shutil.rmtree(earlier, ignore_errors=True)
    folder = replies_folder() / f"{host_pid}-{os.getpid()}"
    while not host.has_gone():
        private_folder(folder)  # again, in case the state folder was cleared
        for path in sorted(matching(folder, "*.message")):
            print(path.read_text("ascii"), flush=True)
            path.unlink()
        time.sleep(_POLL_SECONDS)


def leave_receipt(event: Event) -> None:
    """Tell a page what the host did with its message."""
    courier, message_id = event.text("courier"), event.text("id")
    if not all(re.fullmatch(r"\d+-\d+", name) for name in (courier, message_id)):
        raise ValueError("the receipt names no message")
    result = event.payload["result"]
    is_taken = "text" in result and result.get("drop") is None
    write_private(
        replies_folder() / courier / f"{message_id}.receipt", json.dumps(is_taken).encode()
    )
