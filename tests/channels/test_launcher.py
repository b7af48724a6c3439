import asyncio
from pathlib import Path

import pytest

from human_intervention_mcp.channels.launcher import find_launcher, launch
from tests.support.samples import ANSWERING, program

URL = "http://127.0.0.1:1/x/"


@pytest.fixture
def tools(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "bin"))
    return home / "bin"


@pytest.mark.parametrize(
    ("platform", "env", "expected"),
    [
        ("linux", {"DISPLAY": ":0"}, ["xdg-open", URL]),
        ("linux", {"BROWSER": "gone:lynx:firefox --tab %s -x"}, ["firefox", "--tab", URL, "-x"]),
        ("darwin", {}, ["open", URL]),
        ("win32", {}, ["System32/rundll32.exe", "url.dll,FileProtocolHandler", URL]),
    ],
)
def test_each_platform_has_its_launcher(tools, platform, env, expected):
    for name in ("xdg-open", "open", "rundll32.exe", "System32/rundll32.exe", "lynx", "firefox"):
        program(tools / name, "")
    launcher = find_launcher(None, env | {"PATH": str(tools), "SYSTEMROOT": str(tools)}, platform)
    assert launcher.arguments(URL) == [str(tools / expected[0]), *expected[1:]]


def test_over_ssh_the_vs_code_helper_is_used(connect, tools, home, monkeypatch):
    program(tools / "xdg-open", ANSWERING)
    monkeypatch.setenv("SSH_CONNECTION", "a 1 b 22")
    monkeypatch.setenv("BROWSER", program(home / "vscode server/browser.sh", ANSWERING))
    assert connect(browser_open=True).ask().value()["message"] == "browser.sh"


@pytest.mark.needs("linux")
def test_under_wsl_the_windows_browser_opens(connect, tools, monkeypatch):
    for name in ("xdg-open", "rundll32.exe"):
        program(tools / name, ANSWERING)
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    monkeypatch.setenv("DISPLAY", ":0")
    assert connect(browser_open=True).ask().value()["message"] == "rundll32.exe"


@pytest.mark.needs("linux")
def test_when_a_launcher_fails_the_next_is_tried(connect, tools, monkeypatch):
    monkeypatch.setenv("BROWSER", program(tools / "stale", "sys.exit(2)"))
    program(tools / "wslview", "sys.exit(1)")
    program(tools / "rundll32.exe", ANSWERING)
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    assert connect(browser_open=True).ask().value()["message"] == "rundll32.exe"


@pytest.mark.needs("linux")
def test_when_all_fail_each_is_named_once(connect, tools, monkeypatch):
    program(tools / "xdg-open", "sys.exit(3)")
    program(tools / "firefox", "sys.exit(4)")
    monkeypatch.setenv("DISPLAY", ":0")
    error = connect(browser_open=True, browser_reach_timeout_seconds=0.1).ask().error()
    assert ": xdg-open exited with status 3; firefox exited with status 4, and" in error


def test_a_launcher_that_fails_after_opening_the_page_is_the_last(tools, monkeypatch):
    monkeypatch.setenv("BROWSER", program(tools / "first", "open('reached', 'w'); sys.exit(1)"))
    program(tools / "xdg-open", "open('second tab', 'w')")
    assert asyncio.run(launch(None, URL, is_reached=Path("reached").exists)) is None
    assert not Path("second tab").exists()


def test_the_configured_command_comes_first(connect, tools, monkeypatch):
    monkeypatch.setenv("BROWSER", program(tools / "other", ANSWERING))
    agent = connect(browser_open=True, browser_command=[program(tools / "mine", ANSWERING)])
    assert agent.ask().value()["message"] == "mine"


@pytest.mark.parametrize(
    ("source", "cause"),
    [(None, "no browser launcher"), ("sys.exit(3)", "exited with status 3"), ("", "no display")],
)
@pytest.mark.needs("linux")
def test_a_container_with_nothing_gets_a_useful_error(connect, tools, source, cause):
    if source is not None:
        program(tools / "xdg-open", source)
    asking = connect(browser_open=True, browser_reach_timeout_seconds=0.1).ask()
    for advice in (cause, "doctor", "inbox", "forward"):
        assert advice in asking.error()
    assert asking.url not in asking.error()


@pytest.mark.needs("posix")  # Windows always has a launcher
def test_a_page_that_is_loaded_by_hand_keeps_the_call_waiting(connect, tools):
    agent = connect(browser_open=True, browser_reach_timeout_seconds=2)
    loaded = agent.ask()
    assert loaded.waiting
    assert "could not be reached" in agent.ask(question_title="Never loaded").error()
    assert loaded.waiting


def test_with_open_false_the_full_time_is_waited(connect, tools):
    agent = connect(browser_reach_timeout_seconds=0.01, response_timeout_seconds=0.3)
    assert agent.ask().value()["metadata"] == {"timed_out": True}
