"""The environment that Codex's running servers really have."""

import os

import pytest
from mcp.types import Implementation

from human_intervention_mcp.storage import browser_environments
from human_intervention_mcp.storage.state import matching, state_folder
from tests.support.agent import eventually, over_stdio
from tests.support.doctor import checks_by_subject
from tests.support.samples import program, saved


@pytest.fixture
def start_server(cli, connect, home, monkeypatch):
    """Start a server as Codex would, with some variables that differ from this shell's."""
    monkeypatch.setenv("BROWSER", program(home / "second", ""))
    monkeypatch.setenv("DISPLAY", ":2")
    cli("install", "codex")

    def start(*arguments, **env):
        codex = Implementation(name="codex-mcp-client", version="1")
        connect(over_stdio, *arguments, env=env, client_info=codex).tools()
        eventually(lambda: list(browser_environments.running()))

    return start


def running_server(cli):
    return checks_by_subject(cli)[1]["running server"]


def test_another_terminals_browser_is_named_and_fails_under_the_daemon(cli, home, start_server):
    start_server(BROWSER="/first", SOME_API_KEY="hunter2")
    check = running_server(cli)
    assert check["status"] == "warn"
    assert check["detail"].endswith(f"BROWSER=/first (here: {home}/second)")

    saved(home / ".codex/app-server-daemon/daemon.pid", {"pid": os.getpid()})
    check = running_server(cli)
    assert check["status"] == "fail"
    assert "codex app-server daemon restart" in check["fix"]
    stored = b"".join(path.read_bytes() for path in matching(state_folder(), "servers/*/*"))
    assert b"/first" in stored
    assert b"SOME_API_KEY" not in stored
    assert b"hunter2" not in stored


def test_a_missing_display_is_named(cli, start_server):
    start_server(DISPLAY="")
    assert running_server(cli)["detail"].endswith("DISPLAY=(unset) (here: :2)")


def test_what_the_entry_sets_is_expected(cli, home, start_server):
    path = home / ".codex/config.toml"
    path.write_text(f'{path.read_text()}\n[mcp_servers.human-intervention.env]\nDISPLAY = ":1"\n')
    start_server(DISPLAY=":1")
    assert running_server(cli)["status"] == "ok"


def test_browser_is_of_no_account_beside_a_command(cli, start_server):
    start_server("--browser-command=true", BROWSER="/first")
    assert running_server(cli)["status"] == "ok"


def test_another_socket_of_vs_code_will_do_until_it_is_gone(cli, home, start_server, monkeypatch):
    monkeypatch.setenv("VSCODE_IPC_HOOK_CLI", str(home / "second.sock"))
    first = saved(home / "first.sock", "")
    start_server(VSCODE_IPC_HOOK_CLI=str(first))
    assert running_server(cli)["status"] == "ok"
    first.unlink()
    assert "first.sock" in running_server(cli)["detail"]
