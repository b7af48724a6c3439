"""The `inbox` command on a real terminal, where Textual runs differently than under its pilot."""

import os
import pty
import select
import subprocess
from contextlib import suppress

from tests.support.agent import COMMAND, PATIENCE


def read(terminal):
    assert select.select([terminal], [], [], PATIENCE)[0], "the inbox has gone quiet"
    return os.read(terminal, 65536)


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        seen += read(terminal)


def test_a_request_is_answered_and_q_quits(agent, stack):
    asking = agent.ask(options=["A", "B"])
    terminal, its_side = pty.openpty()
    stack.callback(os.close, terminal)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_side)
    inbox = stack.enter_context(subprocess.Popen([*COMMAND, "inbox"], **streams))
    stack.callback(inbox.kill)
    os.close(its_side)
    for shown, keys in (
        (b"1 waiting", b"\r"),
        (b"left", b"2\tyex\x7fs\x13"),  # with a Backspace, and Ctrl+S at the end
        (b"Sent:", b"q"),
    ):
        read_until(terminal, shown)
        os.write(terminal, keys)
    with suppress(OSError):  # how Linux says that the other side has closed
        while read(terminal):  # unread output would keep it from exiting
            pass
    assert inbox.wait(PATIENCE) == 0
    assert (asking.value()["selected_options"][0]["id"], asking.value()["message"]) == ("B", "yes")
