"""The `inbox` command on a real terminal, where Textual runs differently than under its pilot."""

import os
import select
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.agent import PATIENCE
from tests.support.needs import require
from tests.support.samples import program

BACKSPACE, CTRL_S = b"\x7f", b"\x13"
UNGUARDED = """
from human_intervention_mcp import cli
from human_intervention_mcp.inbox.terminal import stray
stray.GUARD_SECONDS = 0
raise SystemExit(cli.main(["inbox"]))
"""


def read(terminal):
    assert select.select([terminal], [], [], PATIENCE)[0], "the inbox has gone quiet"
    return os.read(terminal, 65536)


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        seen += read(terminal)


@pytest.fixture
def run_inbox(stack):
    """Run it through `steps`, each what to wait for and the keys to send then, and quit."""
    require("posix")

    def run(*steps):
        terminal, its_side = os.openpty()
        stack.callback(os.close, terminal)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_side)
        inbox = stack.enter_context(subprocess.Popen([sys.executable, "-c", UNGUARDED], **streams))
        stack.callback(inbox.kill)
        os.close(its_side)
        for shown, keys in ((b"1 waiting", b"\r"), *steps, (b"Sent:", b"q")):
            read_until(terminal, shown)
            os.write(terminal, keys)
        with suppress(OSError):  # how Linux says that the other side has closed
            while read(terminal):  # unread output would keep it from exiting
                pass
        assert inbox.wait(PATIENCE) == 0

    return run


def test_a_request_is_answered(agent, run_inbox):
    asking = agent.ask(options=["A", "B"])
    run_inbox((b"left", b"2\tyex" + BACKSPACE + b"s" + CTRL_S))
    assert (asking.value()["selected_options"][0]["id"], asking.value()["message"]) == ("B", "yes")


def test_interrupting_the_editor_keeps_the_inbox_and_the_edit(
    connect, run_inbox, home, monkeypatch
):
    saves_then_ctrl_c = (
        "import pathlib, signal\n"
        "pathlib.Path(sys.argv[1]).write_text('saved')\n"
        "os.kill(os.getppid(), signal.SIGINT)"
    )
    monkeypatch.setenv("EDITOR", program(home / "ed", saves_then_ctrl_c))
    item = {"id": "a", "title": "A", "content": "x"}
    asking = connect(tools="review").call("request_review", title="Review", items=[item])
    run_inbox((b"left", b"e"), (b"+saved", CTRL_S))
    assert asking.value()["decisions"][0]["modified_content"] == "saved"
