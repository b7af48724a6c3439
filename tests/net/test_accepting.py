"""A page stays reachable after its server has failed to take a connection."""

import socket
from asyncio.selector_events import BaseSelectorEventLoop
from contextlib import ExitStack

import psutil
import pytest

from tests.support.agent import PATIENCE, QUESTION, address, line_with, process, raw_call, web

WARNING = "New connections have to wait"


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux sets the limits of another process")
def test_with_no_descriptors_left_it_logs_once_and_recovers():
    with process("mcp", "--browser-open=false") as server:
        url = raw_call(server, "ask_operator", QUESTION)
        assert web.get(url).status_code == 200
        running = psutil.Process(server.pid)
        limit = running.num_fds() + 10
        running.rlimit(psutil.RLIMIT_NOFILE, (limit, limit))
        with ExitStack() as idle:
            for _ in range(50):  # enough to run out again each time that it has caught up
                idle.enter_context(socket.create_connection(address(url), PATIENCE))
            assert "Too many open files" in line_with(server.stderr, WARNING)
        assert web.post(url, data={"status": "answered", "message": "back"}).status_code == 200
        assert "back" in line_with(server.stdout, '"result"')
        server.stdin.close()
        assert server.stderr.read() == ""


def test_a_reset_while_accepting_leaves_the_port_open(agent, monkeypatch, caplog):
    """Only Windows reports such a reset, so it is put in here."""
    accept = BaseSelectorEventLoop.sock_accept
    as_on_windows = OSError(22, "The specified network name is no longer available")
    as_on_windows.winerror = 64
    resets = [ConnectionResetError(), as_on_windows]

    async def accept_after_resets(loop, listener):
        if resets:
            raise resets.pop()
        return await accept(loop, listener)

    monkeypatch.setattr(BaseSelectorEventLoop, "sock_accept", accept_after_resets)
    assert agent.ask().answer("answered", message="fine")["message"] == "fine"
    assert not resets
    assert WARNING not in caplog.text
