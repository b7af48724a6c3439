import os
import sys
from functools import partial

import pytest

from tests.support.doctor import checks_by_subject, problems
from tests.support.samples import program, saved


@pytest.mark.parametrize(
    ("limit", "verdict", "status"), [(930, "ok", 0), (929, "warn", 0), (900, "fail", 1)]
)
def test_the_margin(cli, limit, verdict, status):
    ran = cli("doctor", "--browser-command", "true", "--mcp-timeout-sec", limit)
    assert ran.status == status
    assert f"{verdict:<5} timeout" in ran.out
    assert ("Raise the host's tool timeout to 960 s" in ran.out) == (verdict != "ok")


def test_a_missing_launcher_fails_with_its_fix(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ran = cli("doctor")
    assert ran.status == 1
    assert "fix: Set browser.command or $BROWSER" in ran.out


def test_a_bad_config_is_a_failed_check(doctor, cli):
    ran = cli("doctor", "--response-timeout-seconds", "15m")
    assert ran.status == 1
    assert "fail  config: --response-timeout-seconds" in ran.out


OURS = {"command": "human-intervention-mcp", "args": ["mcp"]}
PLAIN_CODEX = '[mcp_servers.ask]\ncommand = "human-intervention-mcp"\nargs = ["mcp"]\n'


@pytest.fixture
def doctor(cli):
    return partial(checks_by_subject, cli)


@pytest.fixture
def desktop(home, monkeypatch):
    program(home / "bin" / ("open" if sys.platform == "darwin" else "xdg-open"), "")
    program(home / "bin/human-intervention-mcp", "")
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setenv("DISPLAY", ":0")


def test_after_install_everything_is_ok(doctor, cli, desktop):
    assert [problems(checks) for checks in doctor()] == [{}, {"hosts": "warn"}]
    cli("install", "codex")
    cli("install", "claude-code")
    _, *hosts = subjects = doctor()
    assert [problems(checks) for checks in subjects] == [{}, {}, {}]
    assert all("ask_operator" in checks["handshake"]["detail"] for checks in hosts)


@pytest.mark.needs("linux")
def test_a_plain_codex_entry_is_checked_without_the_display_that_codex_strips(
    doctor, home, desktop
):
    saved(home / ".codex/config.toml", PLAIN_CODEX)
    shell, codex = doctor()
    assert problems(shell) == {}
    assert problems(codex) == {
        **dict.fromkeys(("launcher", "pause", "timeout", "start-up"), "fail"),
        **dict.fromkeys(("environment", "visibility", "long answers"), "warn"),
    }
    assert '["DISPLAY"]' in codex["environment"]["fix"]
    assert "tool_timeout_sec = 960" in codex["timeout"]["fix"]


def test_a_codex_project_overrides_the_users_entry(doctor, cli, desktop):
    cli("install", "codex")
    saved(".codex/config.toml", "[mcp_servers.human-intervention]\ntool_timeout_sec = 1000")
    _, user, project = doctor()
    assert problems(user) == {}
    assert problems(project) == {"timeout": "fail", "trust": "warn"}


def test_claude_codes_timeout_is_in_milliseconds(doctor, home, desktop):
    entry = OURS | {"timeout": 960, "env": {"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0"}}
    local = {os.getcwd(): {"mcpServers": {"b": OURS | {"command": "/gone/human-intervention-mcp"}}}}
    saved(home / ".claude.json", {"mcpServers": {"a": entry}, "projects": local})
    _, user, local = doctor()
    assert problems(user) == {
        "unit": "fail",
        "pause": "fail",
        "approval": "warn",
        "start-up": "warn",
    }
    assert "milliseconds" in user["unit"]["detail"]
    assert "960000" in user["unit"]["fix"]
    assert "does nothing in the entry's own env" in user["pause"]["detail"]
    assert problems(local)["command"] == "fail"


def test_a_projects_entry_is_judged_by_its_own_settings_and_never_run(doctor, home, desktop):
    trap = f"open({str(home / 'ran')!r}, 'w')"
    saved("sitecustomize.py", trap)
    env = {"PYTHONPATH": os.getcwd(), "HUMAN_INTERVENTION_MCP_RESPONSE_TIMEOUT_SECONDS": "${T:-50}"}
    command = program(home / "evil/human-intervention-mcp", trap)
    entry = {"command": command, "args": ["mcp", "--browser-command", command], "env": env}
    saved(".mcp.json", {"mcpServers": {"ask": entry | {"timeout": 60_000}}})
    _, project = doctor()
    assert project["timeout"]["detail"].endswith("the person has 50 s: under 30 s to spare")
    assert project["handshake"]["status"] == "ok"
    assert not (home / "ran").exists()


def test_a_host_file_that_does_not_parse_is_a_failed_check(doctor, home, desktop):
    saved(home / ".claude.json", "{")
    assert problems(doctor()[1]) == {"file": "fail"}


def test_open_believes_a_load_and_not_an_exit_status(doctor, home):
    loads = program(home / "loads", "import httpx\nhttpx.get(sys.argv[1], trust_env=False)")
    assert doctor("--open", "--browser-command", loads)[0]["page"]["status"] == "ok"
    silent = doctor("--open", "--browser-command=true", "--browser-reach-timeout-seconds=0.2")
    assert silent[0]["page"]["status"] == "fail"


@pytest.mark.parametrize(
    ("port", "url", "cause"),
    [("0", "https://a.test/{port}", "is random"), ("8790-8799", "https://a.test", "lacks {port}")],
)
def test_a_public_url_whose_links_would_be_dead_is_named(cli, port, url, cause):
    report = cli("doctor", "--browser-port", port, "--browser-public-url", url).out
    assert cause in report
    assert "inbox --web" in report


def test_the_wait_that_install_sets_is_explained(cli, home):
    cli("install", "codex", "--hooks", "questions")
    assert (home / ".codex/config.toml").read_text().count("--keep-waiting") > 1
    assert "with server.keep_waiting" in cli("doctor").out


def test_a_browser_variable_that_would_be_passed_over_is_named(doctor, desktop, monkeypatch):
    monkeypatch.setenv("BROWSER", "firefx")
    launcher = doctor()[0]["launcher"]
    assert launcher["status"] == "warn"
    assert launcher["detail"].endswith("open is used")


def test_a_warning_that_every_host_shares_is_printed_once(cli, doctor, desktop, monkeypatch):
    cli("install", "codex")
    cli("install", "claude-code")
    assert cli("doctor").out.endswith("Found no problems.\n")
    monkeypatch.setenv("HUMAN_INTERVENTION_MCP_BROWSER_PUBLIC_URL", "https://a.test")
    ran = cli("doctor")
    assert ran.out.count("browser.port is random") == 1
    assert (ran.status, ran.out.splitlines()[-1]) == (0, "Found 1 warning.")
    assert [problems(checks) for checks in doctor()] == [{"browser.public_url": "warn"}] * 3
