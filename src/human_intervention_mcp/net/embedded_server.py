"""HTTP plumbing shared by the pages and `serve-http`."""

import asyncio
import socket
from collections.abc import Generator, Mapping
from contextlib import contextmanager

import uvicorn
from starlette.datastructures import Headers
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from human_intervention_mcp.net.acceptor import Acceptor
from human_intervention_mcp.net.addresses import host_name, is_loopback


class EmbeddedServer(uvicorn.Server):
    """A uvicorn server that shares its process and loop with others."""

    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,  # the default logs to stdout, secret URLs included
            access_log=False,
            proxy_headers=False,
            server_header=False,
            # Long enough to render a slow page for an answer that came too late.
            timeout_graceful_shutdown=30,
        )
        super().__init__(config)
        self._acceptor = Acceptor(listener, self._new_protocol)
        self._stopped = asyncio.Event()

    @property
    def descriptor(self) -> int:
        return self._acceptor.listener.fileno()

    @property
    def has_connections(self) -> bool:
        return bool(self.server_state.connections)

    async def serve_until_stopped(self) -> None:
        await self.serve(sockets=[])  # the acceptor brings the connections

    def close_port(self) -> None:
        """Refuse new connections at once, while the open ones are still served."""
        self._acceptor.close()

    def stop(self) -> None:
        self.close_port()
        self._stopped.set()

    def hang_up(self) -> None:
        """Drop the connections that `stop` would go on waiting for, such as a half-sent POST."""
        self.force_exit = True
        for connection in list(self.server_state.connections):
            connection.transport.abort()

    async def main_loop(self) -> None:
        # The stock loop wakes ten times a second, for as long as a person is away.
        self._acceptor.start()
        try:
            await self._stopped.wait()
        finally:
            self.close_port()

    def _new_protocol(self) -> H11Protocol:
        return H11Protocol(self.config, self.server_state, app_state={})

    @contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        # Overlapping servers would restore each other's handlers, and swallow SIGTERM.
        yield


async def shut_down(servers: Mapping[asyncio.Task[None], EmbeddedServer]) -> None:
    """Stop servers, by the task that runs each, within the time that a host allows for exit."""
    for step, seconds in ((EmbeddedServer.stop, 0.7), (EmbeddedServer.hang_up, 0.3)):
        if running := [task for task in servers if not task.done()]:
            for task in running:
                step(servers[task])
            await asyncio.wait(running, timeout=seconds)


def is_own_host(headers: Headers, *other_names: str) -> bool:
    """Whether the Host header names us. Any port will do, since a forward can change it."""
    name = host_name(headers.get("host", ""))
    return bool(name) and (is_loopback(name) or name in other_names)


def is_own_origin(headers: Headers, *other_origins: str) -> bool:
    """Whether the request came from one of our own pages, or from no page at all."""
    origin, host = headers.get("origin"), headers.get("host", "").lower()
    return origin is None or origin.lower() in (f"http://{host}", f"https://{host}", *other_origins)
