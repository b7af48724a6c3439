"""Codex waits about a second for a server, which is less than the SDK takes to import."""

import json
import sys
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from tests.hosts.models import ResponsesModel
from tests.support.agent import PATIENCE, QUESTION
from tests.support.samples import saved

STUCK_IMPORT = """
import sys, threading

def stick(event, arguments):
    if event == "import" and arguments[0].split(".")[0] == "mcp":
        threading.Event().wait()

sys.addaudithook(stick)
"""


def test_a_bare_entry_has_its_tools_in_the_first_request(home, start_host, monkeypatch, tmp_path):
    # An SDK that never finishes loading shows that the tools did not come from it.
    saved(tmp_path / "stuck/sitecustomize.py", STUCK_IMPORT)
    saved(
        home / ".codex/config.toml",
        "[mcp_servers.human-intervention]\n"
        f"command = '{sys.executable}'\nargs = ['-m', 'human_intervention_mcp', 'mcp']\n"
        f"env = {{PYTHONPATH = '{tmp_path / 'stuck'}'}}\n",
    )
    first = Future()

    def turn(model, request):
        with suppress(InvalidStateError):
            first.set_result(json.dumps(request))
        return {"type": "message", "role": "assistant", "content": []}

    monkeypatch.setattr(ResponsesModel, "turn", turn)
    start_host("codex", "ask_operator", QUESTION)
    assert "Ask the person, instead of guessing" in first.result(PATIENCE)
