"""A stand-in for Codex's daemon, which treats approvals as the real one was seen to."""

import json
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import unix_serve

COMMAND = "item/commandExecution/requestApproval"
PATCH = "item/fileChange/requestApproval"
ELICITATION = "mcpServer/elicitation/request"


class Daemon:
    """It runs one turn, `t1`. The first answer to an approval wins."""

    def __init__(self):
        self.thread = "s1"
        self.state = "active"
        self.running = []
        self.answers = []  # what clients answered, as (approval, result)
        self.calls = []  # as (method, params)
        self.refused = set()  # methods
        self.rival = None  # the terminal's decision, which comes just before a client's
        self.joined = []
        self._waiting, self._items = {}, []
        self._lock = threading.RLock()

    @contextmanager
    def serving(self, home):
        # A socket's path must be short, so Codex too keeps a link to it.
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            link = home / ".codex/app-server-control/app-server-control.sock"
            link.parent.mkdir(parents=True)
            link.symlink_to(Path(folder, "socket"))
            with unix_serve(self._serve, str(link.resolve())) as server:
                threading.Thread(target=server.serve_forever, daemon=True).start()
                yield self
                self.hang_up()

    def hang_up(self):
        for client in list(self.joined):
            client.close()

    def ask(self, method, item=(), **params):
        """Put an approval to the clients, and return its id."""
        with self._lock:
            number = len(self._items)
            item = {"id": f"item{number}", "type": "commandExecution", **dict(item)}
            params |= {"threadId": self.thread, "turnId": "t1"}
            if method != ELICITATION:
                params["itemId"] = item["id"]
            self._items.append(item)
            self._waiting[number] = {"id": number, "method": method, "params": params}
            self._tell("item/started", item=item)
            self._tell("thread/status/changed", status=self._status())
            self._send_all(self._waiting[number])
            return number

    def settle(self, number, decision):
        with self._lock:
            del self._waiting[number]
            self._tell("serverRequest/resolved", requestId=number)
            self._tell("thread/status/changed", status=self._status())
            item = self._items[number]
            if decision == "cancel" and item["type"] != "mcpToolCall":
                self._interrupt()
            elif decision in ("decline", "cancel"):
                error = {"message": "user rejected MCP tool call"}
                self._tell("item/completed", item=item | {"status": "declined", "error": error})
            elif item["type"] == "commandExecution":
                self.running.append({"itemId": item["id"], "command": "make"})
            else:
                self._tell("item/completed", item=item | {"status": "completed"})

    def called(self, method):
        return [params for name, params in self.calls if name == method]

    def _interrupt(self):
        self.state = "idle"
        self._tell("turn/completed", turn={"id": "t1", "status": "interrupted"})

    def _status(self):
        return {"type": self.state, "activeFlags": ["waitingOnApproval"] if self._waiting else []}

    def _serve(self, client):
        with suppress(ConnectionClosed):
            for message in map(json.loads, client):
                with self._lock:
                    self._take(client, message)
        if client in self.joined:
            self.joined.remove(client)

    def _take(self, client, message):
        match message:
            case {"id": number, "result": result}:
                self.answers.append((number, result))
                self.settle(number, self.rival or result.get("decision") or result["action"])
            case {"id": number, "method": method} if method in self.refused:
                client.send(json.dumps({"id": number, "error": {"code": -32600, "message": "No"}}))
            case {"id": number, "method": method, "params": params}:
                self.calls.append((method, params))
                result = {
                    "thread/read": {"thread": {"status": self._status()}},
                    "thread/resume": {"initialTurnsPage": {"data": [{"items": self._items}]}},
                    "thread/backgroundTerminals/list": {"data": self.running},
                }
                client.send(json.dumps({"id": number, "result": result.get(method, {})}))
                if method == "turn/interrupt":
                    self._interrupt()
                if method == "thread/resume":
                    self.joined.append(client)
                    for approval in self._waiting.values():
                        client.send(json.dumps(approval))

    def _tell(self, method, **params):
        self._send_all({"method": method, "params": {"threadId": self.thread, **params}})

    def _send_all(self, message):
        for client in list(self.joined):
            with suppress(ConnectionClosed):
                client.send(json.dumps(message))
