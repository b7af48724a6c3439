"""A program that goes on serving a notice whose tab is still opening when its server exits.

It takes over the server's listening socket, and ends once each page has been loaded.
"""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any

from starlette.requests import Request as HttpRequest
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, Router

from human_intervention_mcp.net.embedded_server import EmbeddedServer, shut_down
from human_intervention_mcp.page.gate import Gate

_started: list[subprocess.Popen[bytes]] = []  # never waited for: they are meant to outlive us


def start(descriptor: int, **order: Any) -> None:
    """Start the program, with the arguments of `_serve`. Raises `OSError`."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(descriptor)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[descriptor],
        start_new_session=True,
    )
    _started.append(child)
    assert child.stdin
    with child.stdin:
        child.stdin.write(json.dumps(order).encode())


async def _serve(
    listener: socket.socket, pages: dict[str, str], base_url: str, host: str, seconds: float
) -> None:
    """Serve each page's HTML under its secret token, for at most `seconds`."""
    unread, all_read = list(pages.values()), asyncio.Event()

    async def show(http: HttpRequest) -> Response:
        with suppress(ValueError):  # it was loaded before
            unread.remove(http.scope["page"])
        if not unread:
            all_read.set()
        return HTMLResponse(http.scope["page"])

    gate = Gate(Router([Route("/", show)]), pages, base_url, host, "browser")
    server = EmbeddedServer(gate, listener)
    serving = asyncio.create_task(server.serve_until_stopped())
    with suppress(TimeoutError):
        await asyncio.wait_for(all_read.wait(), seconds)
    await shut_down({serving: server})


if __name__ == "__main__":
    asyncio.run(_serve(socket.socket(fileno=int(sys.argv[1])), **json.load(sys.stdin)))
