"""The daemon that runs Codex's sessions: how a thread stands, what it asks, and a message for it.

It speaks Codex's app-server protocol, which is JSON-RPC on a WebSocket.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, unix_connect

from human_intervention_mcp.config.hosts import codex_home
from human_intervention_mcp.config.programs import find_program
from human_intervention_mcp.config.settings import APP
from human_intervention_mcp.model.form import Delivery
from human_intervention_mcp.text.surrogates import read_json

_CALL_SECONDS = 10
_QUEUE_SECONDS = 20
_STREAMS = ("item/agentMessage/delta", "item/commandExecution/outputDelta")


class DaemonError(Exception):
    """The daemon refused a call, did not answer it, or has gone."""


@dataclass(frozen=True)
class Approval:
    """A request that the daemon puts to every client of a thread. The first answer wins."""

    id: int | str
    method: str
    params: dict[str, Any]


class Thread:
    """One thread in the daemon. What is known of it changes only during `call` and `listen`."""

    def __init__(self, connection: ClientConnection, thread_id: str) -> None:
        self.id = thread_id
        self.status: dict[str, Any] = {}
        self.approvals: dict[int | str, Approval] = {}  # those that nobody has answered
        self.changes: dict[str, list[dict[str, Any]]] = {}  # what each patch does, by its item
        self.ended_items: list[dict[str, Any]] = []
        self.interrupted_turns: set[str] = set()
        self._connection = connection
        self._calls = 0

    @property
    def is_loaded(self) -> bool:
        """Whether the daemon runs it. Codex runs a session by itself if it is given settings."""
        return self.status.get("type") != "notLoaded"

    @property
    def is_active(self) -> bool:
        return self.status.get("type") == "active"

    def greet(self) -> None:
        client = {"name": APP, "version": "1"}
        capabilities = {"experimentalApi": True, "optOutNotificationMethods": _STREAMS}
        self._call("initialize", {"clientInfo": client, "capabilities": capabilities})
        self._send({"method": "initialized"})
        self.catch_up()

    def catch_up(self) -> None:
        """Take in everything that the daemon has said until now."""
        self.status = self.call("thread/read")["thread"]["status"]

    def join(self) -> None:
        """Be sent its approvals, the waiting ones too. This would load a thread that is not."""
        present_turn = {"limit": 1, "itemsView": "full"}
        result = self.call("thread/resume", excludeTurns=True, initialTurnsPage=present_turn)
        for turn in (result.get("initialTurnsPage") or {}).get("data", ()):
            for item in turn["items"]:
                self._keep_changes(item)

    def answer(self, approval: Approval, result: dict[str, Any]) -> None:
        self._send({"id": approval.id, "result": result})

    def say(self, text: str) -> None:
        """Add the person's message to the present turn, or begin a turn with it."""
        self.call("turn/start", input=[{"type": "text", "text": text}])

    def leave_message(self, text: str) -> None:
        """Add the person's message to the conversation, and begin no turn."""
        content = [{"type": "input_text", "text": text}]
        message = {"type": "message", "role": "user", "content": content}
        self.call("thread/inject_items", items=[message])

    def running_commands(self) -> dict[str, str]:
        """Return the commands that have started and not ended, by their items."""
        running = self.call("thread/backgroundTerminals/list")["data"]
        return {command["itemId"]: command["command"] for command in running}

    def call(self, method: str, **params: object) -> dict[str, Any]:
        return self._call(method, {"threadId": self.id, **params})

    def listen(self, seconds: float = 0) -> None:
        """Wait that long for news, and take in all that there is."""
        while self._receive(seconds) is not None:
            seconds = 0

    def _call(self, method: str, params: dict[str, object]) -> dict[str, Any]:
        self._calls += 1
        self._send({"id": self._calls, "method": method, "params": params})
        give_up = time.monotonic() + _CALL_SECONDS
        while (message := self._receive(give_up - time.monotonic())) is not None:
            if message.get("id") == self._calls and "method" not in message:
                if "result" not in message:
                    raise DaemonError(f"{method} was refused")
                return dict(message["result"])
        raise DaemonError(f"{method} was not answered")

    def _send(self, message: dict[str, object]) -> None:
        try:
            self._connection.send(json.dumps(message))
        except WebSocketException as error:
            raise DaemonError("it has gone") from error

    def _receive(self, seconds: float) -> dict[str, Any] | None:
        try:
            message: dict[str, Any] = read_json(self._connection.recv(max(0, seconds), False))
        except TimeoutError:
            return None
        except WebSocketException as error:
            raise DaemonError("it has gone") from error
        # Every client is also sent what a new subagent does and asks.
        if (message.get("params") or {}).get("threadId") == self.id:
            self._take_in(message)
        return message

    def _take_in(self, message: dict[str, Any]) -> None:
        params = message["params"]
        match message["method"]:
            case method if "id" in message:
                self.approvals[message["id"]] = Approval(message["id"], method, params)
            case "serverRequest/resolved":
                self.approvals.pop(params["requestId"], None)
            case "thread/status/changed":
                self.status = params["status"]
            case "item/started":
                self._keep_changes(params["item"])
            case "item/completed":
                self.ended_items.append(params["item"])
            case "turn/completed":
                self.approvals.clear()
                if params["turn"]["status"] == "interrupted":
                    self.interrupted_turns.add(params["turn"]["id"])

    def _keep_changes(self, item: dict[str, Any]) -> None:
        if item["type"] == "fileChange":
            self.changes[item["id"]] = item["changes"]


@contextmanager
def connected(thread_id: str) -> Iterator[Thread | None]:
    """Yield a thread, or None if there is no daemon that knows it."""
    path = codex_home() / "app-server-control" / "app-server-control.sock"
    with ExitStack() as stack:
        thread = None
        if sys.platform != "win32":
            with suppress(OSError, WebSocketException, DaemonError):
                # With pings, a computer that slept would wake to a closed connection.
                connection = unix_connect(
                    str(path.resolve()),
                    compression=None,
                    max_size=None,
                    max_queue=None,
                    ping_interval=None,
                )
                found = Thread(stack.enter_context(connection), thread_id)
                found.greet()
                thread = found
        yield thread


def running_commands(thread_id: str) -> list[str]:
    """Return the commands that a thread has left running, as far as the daemon tells."""
    with suppress(DaemonError), connected(thread_id) as thread:
        if thread and thread.is_loaded:
            return list(thread.running_commands().values())
    return []


def start_turn(thread_id: str, text: str) -> Delivery:
    """Begin a turn with the person's message. After an interruption, a queued one would wait."""
    with connected(thread_id) as thread:
        if not thread or not thread.is_loaded:
            return "uncollected"
        try:
            thread.say(text)
        except DaemonError:
            return "unconfirmed"
    return "collected"


def queue_message(thread_id: str, text: str) -> Delivery:
    """Make `text` the person's next message, and say whether that worked."""
    program = _program()
    if not program:
        return "uncollected"
    # Joined to its flag, a text that starts with a dash is no option.
    command = (program, "queue", f"--thread={thread_id}", f"--message={text}")
    try:
        subprocess.run(command, input=b"", capture_output=True, timeout=_QUEUE_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        return "unconfirmed"
    # A command line takes neither a very long text nor a NUL.
    except (OSError, ValueError, subprocess.CalledProcessError):
        return "uncollected"
    # Codex also queues for a session that is over, where the message lies until it is resumed.
    with connected(thread_id) as thread:
        return "unconfirmed" if thread and not thread.is_loaded else "collected"


def can_queue() -> bool:
    return _program() is not None


def _program() -> str | None:
    """Find Codex: the daemon's own copy, else the one on the PATH."""
    folder = codex_home() / "packages" / "app-server-daemon" / "current" / "bin"
    program = find_program(str(folder / "codex")) or find_program("codex")
    if program and program.lower().endswith((".cmd", ".bat")):
        return None  # cmd.exe would read the person's words as commands
    return program
