"""Take connections from a listening socket, and outlast a failure to take one.

asyncio's own server does not. Without a free descriptor it logs thousands of tracebacks a second,
and on Windows it closes the listener when a client resets (python/cpython#93821).
"""

import asyncio
import logging
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 0.2
_WINDOWS_RESETS = (59, 64)  # ERROR_UNEXP_NET_ERR and ERROR_NETNAME_DELETED


class Acceptor:
    def __init__(
        self, listener: socket.socket, new_protocol: Callable[[], asyncio.Protocol]
    ) -> None:
        listener.setblocking(False)
        self.listener = listener
        self._new_protocol = new_protocol
        self._accepting: asyncio.Task[None] | None = None
        self._connecting: set[asyncio.Task[None]] = set()

    @property
    def _is_closed(self) -> bool:
        return self.listener.fileno() == -1

    def start(self) -> None:
        self._accepting = asyncio.create_task(self._accept())

    def close(self) -> None:
        """Free the port at once. Whoever has already connected is still served."""
        if self._accepting and not self._is_closed:
            if sys.platform == "win32":
                self._accepting.cancel()
            else:
                loop = self._accepting.get_loop()
                loop.remove_reader(self.listener)  # now, as a new socket may get its descriptor
                loop.call_soon(self._accepting.cancel)  # later, or one just accepted would leak
            with suppress(OSError):  # nobody else is queued
                while True:
                    self._serve(self.listener.accept()[0])
        self.listener.close()

    def _serve(self, connection: socket.socket) -> None:
        async def connect() -> None:
            with suppress(OSError):  # the client has gone
                await loop.connect_accepted_socket(self._new_protocol, connection)

        loop = asyncio.get_running_loop()
        task = loop.create_task(connect())
        self._connecting.add(task)
        task.add_done_callback(self._connecting.discard)

    async def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        has_warned = False
        while not self._is_closed:
            try:
                connection, _ = await loop.sock_accept(self.listener)
                self._serve(connection)
            except OSError as error:
                if _is_reset(error):
                    continue
                if not has_warned:
                    logger.warning("New connections have to wait: %s", error)
                    has_warned = True
                await asyncio.sleep(_RETRY_SECONDS)


def _is_reset(error: OSError) -> bool:
    """Whether the failure means only that the client has gone already."""
    return isinstance(error, ConnectionError) or getattr(error, "winerror", 0) in _WINDOWS_RESETS
