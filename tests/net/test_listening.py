"""Taking a port, where sockets may share one as they do on macOS and Windows."""

import errno
import socket
from types import SimpleNamespace

import pytest

from human_intervention_mcp.net import addresses
from human_intervention_mcp.net.addresses import listen
from tests.support.agent import COMMAND, QUESTION, free_port, process, raw_call


@pytest.fixture(params=["this system", pytest.param("macOS", marks=pytest.mark.needs("linux"))])
def system(request, monkeypatch):
    """On macOS, SO_REUSEADDR lets a socket bind unless another has the very same address."""
    made = []

    class AsOnMacos(socket.socket):
        def bind(self, address):
            if any(other.fileno() >= 0 and other.getsockname() == address for other in made):
                raise OSError(errno.EADDRINUSE, "Address already in use")
            shares = self.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)
            self.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, shares)
            super().bind(address)
            made.append(self)

    if request.param == "macOS":
        monkeypatch.setattr(addresses, "sys", SimpleNamespace(platform="darwin"))
        monkeypatch.setattr(
            addresses, "socket", SimpleNamespace(**vars(socket) | {"socket": AsOnMacos})
        )


@pytest.mark.parametrize("first", ["127.0.0.1", "0.0.0.0"])
@pytest.mark.parametrize("second", ["127.0.0.1", "0.0.0.0"])
def test_a_port_that_is_in_use_is_refused(system, first, second):
    port = free_port()
    with listen(first, port), pytest.raises(OSError, match=f" {errno.EADDRINUSE}]"):
        listen(second, port).close()


def test_a_fixed_port_is_free_again_while_its_connection_lingers(system, stack):
    port = free_port()
    with listen("127.0.0.1", port) as listener:
        stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        stack.enter_context(listener.accept()[0])
    with listen("127.0.0.1", port) as again:
        assert again.getsockname()[1] == port


@pytest.mark.needs("linux")  # only there can another process's limit be read
@pytest.mark.parametrize(("hard", "expected"), [(4096, 1024), (300, 300)])
def test_a_server_does_not_stay_at_the_256_descriptors_of_macos(hard, expected):
    import resource

    limited = ["sh", "-c", f'ulimit -Sn 256; ulimit -Hn {hard}; exec "$@"', "sh", *COMMAND]
    with process("mcp", "--browser-open=false", command=limited) as server:
        raw_call(server, "ask_operator", QUESTION)
        assert resource.prlimit(server.pid, resource.RLIMIT_NOFILE) == (expected, hard)
