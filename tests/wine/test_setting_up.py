"""`install`, `doctor`, and what `install` wrote, run as a host would run it."""

import json
import shlex
import subprocess
import tomllib

import pytest

from tests.support.agent import PATIENCE, QUESTION, eventually, process, raw_call, web
from tests.support.samples import program, saved
from tests.wine.windows import OURS, PREFIX, on_windows, run

POWERSHELL = [PREFIX.parent / "powershell/bin/pwsh", "-NoProfile", "-Command"]


def claude_hook(profile, event):
    settings = json.loads((profile / ".claude/settings.json").read_text())
    return settings["hooks"][event][0]["hooks"][0]["command"]


def test_install_doctor_and_uninstall(profile):
    original = "# mine ✓\r\nmodel = 'm'\r\n"
    config = saved(profile / ".codex/config.toml", original)
    run(OURS, "install", "codex")
    run(OURS, "install", "claude-code", "--hooks", "all")
    report = run(OURS, "doctor")
    assert report.count("ok    handshake") == 2
    assert "Hooks of claude-code" in report

    entry = tomllib.loads(config.read_text())["mcp_servers"]["human-intervention"]
    command = ["wine", entry["command"], *entry["args"]]
    with process("--browser-open=false", command=command) as server:
        url = raw_call(server, "ask_operator", QUESTION)
        assert web.post(url, data={"status": "answered", "message": "fine"}).status_code == 200
        assert any("fine" in line for line in server.stdout)

    run(OURS, "uninstall", "codex")
    assert config.read_bytes() == original.encode()


def test_an_installed_hook_allows_a_command(profile, project):
    run(OURS, "install", "claude-code", "--hooks", "all", "--browser-open=false")
    payload = {
        "hook_event_name": "PermissionRequest",
        "session_id": "one",
        "cwd": on_windows(project),
        "tool_name": "Bash",
        "tool_input": {"command": "echo ✓"},
    }
    # Linux's bash reads the line, in place of Git Bash.
    with process(
        command=["bash", "-c", f"wine {claude_hook(profile, 'PermissionRequest')}"]
    ) as hook:
        json.dump(payload, hook.stdin, ensure_ascii=False)
        hook.stdin.close()
        [request] = eventually(lambda: json.loads(run(OURS, "pending", "--json")))
        assert "✓" in web.get(request["url"]).text
        assert web.post(request["url"], data={"status": "allow"}).status_code == 200
        decision = json.loads(hook.stdout.readline())["hookSpecificOutput"]["decision"]
        assert hook.wait(PATIENCE) == 0
    assert decision == {"behavior": "allow"}


@pytest.mark.parametrize("name", ["my.toml", "Ann O'Brien (1).toml", "$mine.toml"])
def test_powershell_reads_a_hook_as_bash_does(profile, project, tmp_path, name):
    """Linux's PowerShell runs the line, with a drive C on which our program prints its words."""
    config = on_windows(saved(project / name, ""))
    run(OURS, "install", "claude-code", "--hooks", "all", "--config", config)
    line = claude_hook(profile, "Stop")
    path, *arguments = shlex.split(line)
    program(tmp_path / path.removeprefix("C:/"), "print(json.dumps(sys.argv[1:]))")
    drive = f"$null = New-PSDrive C FileSystem '{tmp_path}'"
    printed = subprocess.check_output([*POWERSHELL, f"{drive}; {line}"], timeout=PATIENCE)
    assert json.loads(printed) == arguments
    assert config in arguments
