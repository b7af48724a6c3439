"""What is particular to the real Gemini CLI and OpenCode, as their pages in docs/ tell it."""

import json
import os
from concurrent.futures import wait
from pathlib import Path

import pytest

from tests.hosts.person import answer, heard
from tests.hosts.terminal import eventually
from tests.support.agent import QUESTION
from tests.support.other_obstacles import GEMINI_CASES, OPENCODE_CASES


def test_gemini_cli_runs_a_later_command_ahead_of_the_answer(cli, run_host, visit):
    cli("install", "gemini-cli")
    later = [
        ("run_shell_command", {"command": "touch ahead"}),
        ("write_file", {"file_path": "edited", "content": "x"}),
        ("run_shell_command", {"command": "touch told", "wait_for_previous": True}),
    ]
    model, url = run_host("gemini-cli", "ask_operator", QUESTION, later)
    page = visit(url)
    eventually(Path("ahead").exists)
    assert not wait([model.next_turn], timeout=3).done
    held_back = (Path("edited"), Path("told"))
    assert not any(path.exists() for path in held_back)
    answer(page, "only now")
    assert "only now" in heard(model)
    assert all(path.exists() for path in held_back)


def test_opencode_runs_a_later_edit_and_command_ahead_of_the_answer(cli, run_host, visit):
    cli("install", "opencode")
    later = [
        ("write", {"filePath": os.path.abspath("edited"), "content": "x"}),
        ("bash", {"command": "touch ahead"}),
    ]
    model, url = run_host("opencode", "ask_operator", QUESTION, later)
    page = visit(url)
    eventually(lambda: Path("edited").exists() and Path("ahead").exists())
    assert not model.next_turn.done()
    answer(page, "only now")
    assert "only now" in heard(model)


@pytest.mark.parametrize("given", [{"XAUTHORITY": "/run/x11-key"}, {}])
def test_gemini_cli_passes_on_the_key_to_the_display(cli, run_host, visit, home, tmp_path, given):
    cli("install", "gemini-cli")
    model, url = run_host("gemini-cli", "ask_operator", QUESTION, DISPLAY=":77", **given)
    env = json.loads((tmp_path / "browser.json").read_text())
    assert env["DISPLAY"] == ":77"
    assert env["XAUTHORITY"] == given.get("XAUTHORITY", str(home / ".Xauthority"))
    answer(visit(url), "seen")
    assert "seen" in heard(model)


def test_progress_carries_a_call_past_opencodes_timeout(cli, run_host, visit, home):
    cli("install", "opencode")
    path = home / ".config/opencode/opencode.json"
    path.write_text(path.read_text().replace("86400000", "15000"))
    model, url = run_host("opencode", "ask_operator", QUESTION)
    assert not wait([model.next_turn], timeout=20).done
    answer(visit(url), "worth the wait")
    assert "worth the wait" in heard(model)


@pytest.mark.parametrize(
    "case", [GEMINI_CASES["core without us"], OPENCODE_CASES["allowed, then all denied"]]
)
def test_a_rule_for_all_tools_hides_the_tools_as_doctor_says(cli, start_host, case):
    case.write(cli)
    model = start_host(case.host, "ask_operator", QUESTION)
    assert eventually(lambda: model.route) == "hidden"
