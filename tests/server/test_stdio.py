import json
import signal
import socket

import psutil
import pytest
from mcp.types import Implementation

from tests.support.agent import (
    PATIENCE,
    QUESTION,
    address,
    is_listening,
    over_stdio,
    process,
    raw_call,
    send,
    text_of,
    web,
)
from tests.support.samples import ANSWERING, program


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_question_is_answered(connect, mode):
    client = Implementation(name="claude-code", version="1")
    asking = connect(over_stdio, "--browser-open=false", mode=mode, client_info=client).ask()
    assert "Claude Code in project" in text_of(asking.get())
    assert asking.answer("answered", message="héllo 世界")["message"] == "héllo 世界"


@pytest.mark.parametrize("how", ["eof", signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopping_with_a_form_open(how):
    with process("mcp", "--browser-open=false") as server:
        url = raw_call(server, "ask_operator", QUESTION)
        assert not psutil.Process(server.pid).children()
        with socket.create_connection(address(url)) as half_sent:
            head = f"POST /{url.split('/')[-2]}/draft HTTP/1.1\r\nHost: localhost\r\n"
            half_sent.sendall(f"{head}Content-Length: 9\r\n\r\n{{".encode())
            assert web.get(url).status_code == 200
            server.stdin.close() if how == "eof" else server.send_signal(how)
            assert server.wait(2) == 0
        assert not is_listening(url)
        assert "Traceback" not in server.stderr.read()


def test_cancelling_closes_the_port_and_the_server_lives_on():
    with process("mcp", "--browser-open=false") as server:
        url = raw_call(server, "ask_operator", QUESTION)
        send(server, method="notifications/cancelled", params={"requestId": 2})
        for number in (3, 4):
            send(server, id=number, method="tools/list")
            assert json.loads(server.stdout.readline())["id"] == number
        assert not is_listening(url)


def test_a_launcher_that_prints_reads_and_never_exits(home):
    source = f"print('junk', flush=True)\nsys.stdin.read()\n{ANSWERING}\ntime.sleep({PATIENCE * 2})"
    with process("mcp", env={"BROWSER": program(home / "rude", source)}) as server:
        raw_call(server, "ask_operator", QUESTION)
        result = json.loads(server.stdout.readline())["result"]
        [launcher] = psutil.Process(server.pid).children()
        launcher.kill()
    assert result["structuredContent"]["message"] == "rude"
