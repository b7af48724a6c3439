"""Taking connections: after a failure to take one, and just as the port closes."""

import asyncio
import socket
from asyncio.selector_events import BaseSelectorEventLoop
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from human_intervention_mcp.model.form import NoReply
from tests.support.agent import PATIENCE, QUESTION, address, line_with, process, raw_call, web

WARNING = "New connections have to wait"


@pytest.mark.needs("linux")  # no other system sets the limits of another process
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


@pytest.mark.parametrize("loop_turns", range(4))
def test_a_post_that_meets_the_deadline_gets_a_reply(agent, loop_turns):
    """The deadline falls at each step between the kernel's queue and the route."""
    asking = agent.ask()
    assert asking.waiting
    [request] = agent.service.registry.open_requests.values()

    async def post_at_the_deadline(connection):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST", urlsplit(asking.url).path, "status=answered&message=late", form)
        for _ in range(loop_turns):
            await asyncio.sleep(0)
        request.end(NoReply("timeout"))
        request.finish("collected")

    with closing(HTTPConnection(*address(asking.url), timeout=PATIENCE)) as connection:
        agent.portal.call(post_at_the_deadline, connection)
        assert connection.getresponse().status == 409
    assert asking.value()["metadata"]["timed_out"]
