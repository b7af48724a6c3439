"""Take connections from a listening socket, and outlast a failure to take one.

asyncio's own server does not. Without a free descriptor it logs thousands of tracebacks a second,
and on Windows it closes the listener when a client resets (python/cpython#93821).
"""

import asyncio
import logging
import socket
import sys
from collections.abc import Callable

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 0.2
_WINDOWS_RESETS = (59, 64)  # ERROR_UNEXP_NET_ERR and ERROR_NETNAME_DELETED


class Acceptor:
    def __init__(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        self.listener = listener
        self._accepting: asyncio.Task[None] | None = None

    @property
    def _is_closed(self) -> bool:
        return self.listener.fileno() == -1

    def start(self, new_protocol: Callable[[], asyncio.Protocol]) -> None:
        self._accepting = asyncio.create_task(self._accept(new_protocol))

    def close(self) -> None:
        """Free the port at once."""
        if self._accepting and not self._is_closed:
            if sys.platform == "win32":
                self._accepting.cancel()
            else:
                loop = self._accepting.get_loop()
                loop.remove_reader(self.listener)  # now, as a new socket may get its descriptor
                loop.call_soon(self._accepting.cancel)  # later, or one just accepted would leak
        self.listener.close()

    async def _accept(self, new_protocol: Callable[[], asyncio.Protocol]) -> None:
        loop = asyncio.get_running_loop()
        has_warned = False
        while not self._is_closed:
            try:
                connection, _ = await loop.sock_accept(self.listener)
                await loop.connect_accepted_socket(new_protocol, connection)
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
