"""However a hook fails, it prints nothing and exits 0, so the host's own prompt stands."""

import json
import subprocess

import psutil
import pytest

from human_intervention_mcp.config import limits
from human_intervention_mcp.storage import records
from tests.support.agent import COMMAND, PATIENCE, web
from tests.support.claude_hook import ClaudeSession, output_of


def asking(tool="Bash", given=None):
    payload = {"hook_event_name": "PermissionRequest", "tool_name": tool}
    return json.dumps(payload | {"tool_input": given or {"command": "ls"}}).encode()


def complaint(payload, *words):
    done = subprocess.run([*COMMAND, *words], input=payload, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout) == (0, b"")
    assert not records.pending()
    return done.stderr.decode()


@pytest.mark.parametrize("host", ["claude-code", "codex"])
@pytest.mark.parametrize(
    "payload", [b"", b"{", b"[]", b"\xff", b'{"hook_event_name": "New"}', b"[" * 100_000], ids=len
)
def test_a_payload_that_means_nothing(host, payload):
    assert "Traceback" not in complaint(payload, "hook", host)


def test_a_payload_past_the_limit():
    payload = asking(given={"command": "x" * limits.HOOK_PAYLOAD_BYTES})
    assert "over 10,000,000 bytes" in complaint(payload, "hook", "claude-code")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["hook"], "HOST"),
        (["hook", "cursor"], "codex, claude-code, gemini-cli, opencode"),
        (["hook", "claude-code", "--hoks"], "--hoks"),
        (["--log-level=info", "hook", "claude-code", "--hooks"], "--hooks"),
        (["hook", "claude-code", "--hooks=plns"], "plans"),
        (["hook", "claude-code", "--browser-port=x"], "browser.port"),
        (["hook", "claude-code", "--config=missing.toml"], "does not exist"),
    ],
)
def test_bad_flags_or_config(words, cause):
    assert cause in complaint(asking(), *words)


def test_nobody_answers_before_the_hooks_own_timeout(stack, tmp_path):
    flags = ("--host-timeout-seconds=4", "--response-timeout-seconds=0")
    hook, url = ClaudeSession(stack, tmp_path).ask("Bash", {"command": "ls"}, *flags)
    with web.stream("GET", url + "events") as events:
        assert "Time ran out" in events.read().decode()
    assert output_of(hook) == ""


def test_the_page_crashes(stack, tmp_path):
    hook, _ = ClaudeSession(stack, tmp_path).ask()
    psutil.Process(records.pending()[0].pid).kill()
    assert output_of(hook) == ""
