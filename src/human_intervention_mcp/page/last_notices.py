"""A program that goes on serving a notice whose tab is still opening when its server exits.

It takes over the server's listening socket, and ends once each page has been loaded.
"""

import json
import socket
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

_started: list[subprocess.Popen[bytes]] = []  # never waited for: they are meant to outlive us


def hand_over(
    descriptor: int, pages: dict[str, str], headers: dict[str, str], seconds: float
) -> None:
    """Start the program. `pages` maps each secret token to its HTML. Raises `OSError`."""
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
        child.stdin.write(
            json.dumps({"pages": pages, "headers": headers, "seconds": seconds}).encode()
        )


def _serve(listener: socket.socket, order: dict[str, Any]) -> None:
    unread = dict(order["pages"])

    class Handler(BaseHTTPRequestHandler):
        timeout = 2  # browsers open connections that they never use

        def do_GET(self) -> None:
            page = unread.pop(self.path.rstrip("/").rpartition("/")[2], None)
            if page is None:
                self.send_error(404)
                return
            self.send_response(200)
            for name, value in {**order["headers"], "Content-Type": "text/html"}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(page.encode())

    with HTTPServer(("", 0), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = listener
        server.timeout = 1
        give_up = time.monotonic() + order["seconds"]
        while unread and time.monotonic() < give_up:
            server.handle_request()


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), json.load(sys.stdin))
