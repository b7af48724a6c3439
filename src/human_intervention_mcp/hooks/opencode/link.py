"""Talk to our plugin, one JSON object a line: calls go out, and results and events come in."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, Self

from human_intervention_mcp.text.surrogates import read_json

HostEvent = dict[str, Any]
_CALL_SECONDS = 30


class Result(NamedTuple):
    status: int | None = None  # of HTTP; None if the call failed or never returned
    data: Any = None
    has_returned: bool = False


class Link:
    """`events` are all those since the hook's own, in order, so none can be missed."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self.events: list[HostEvent] = []
        self.is_closed = False
        self._results: dict[int, Result] = {}
        self._ids = count()
        self._arrival = threading.Condition()
        self._writing = threading.Lock()
        threading.Thread(target=self._listen, args=[lines], daemon=True).start()

    @classmethod
    def over_stdio(cls) -> Self:
        # Detached, or Python would try to close it at exit while the thread still reads.
        return cls(sys.stdin.detach())  # type: ignore[union-attr]

    def call(self, name: str, **options: Any) -> Result:
        """Call a method of the client that OpenCode gives a plugin, such as `session.get`."""
        group, method = name.split(".")
        call_id = next(self._ids)
        line = json.dumps({"id": call_id, "group": group, "method": method, "options": options})
        with (
            suppress(OSError),  # the plugin has gone, which closes the link too
            self._writing,
            open(os.dup(sys.stdout.fileno()), "wb") as pipe,
        ):
            pipe.write(line.encode() + b"\n")
        self.wait_until(lambda: call_id in self._results, _CALL_SECONDS)
        return self._results.pop(call_id, Result())

    def wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        with self._arrival:
            self._arrival.wait_for(lambda: condition() or self.is_closed, seconds)
        return condition()

    def _listen(self, lines: Iterable[bytes]) -> None:
        with suppress(OSError, ValueError):
            for line in lines:
                self._take(read_json(line))
        with self._arrival:
            self.is_closed = True
            self._arrival.notify_all()

    def _take(self, message: Any) -> None:
        with self._arrival:
            match message:
                case {"event": {"type": str(), "properties": dict()} as event}:
                    self.events.append(event)
                case {"id": int(call_id)}:
                    result = Result(message.get("status"), message.get("data"), has_returned=True)
                    self._results[call_id] = result
            self._arrival.notify_all()
