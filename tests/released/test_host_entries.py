"""The entries that the released `install` wrote, with `<command>` in place of its path."""

import json
import shutil
import sysconfig
import tomllib

import pytest

from tests.released import pins
from tests.support.agent import process, raw_call, web

# For each host: its samples by where they go, the one with the entry first, and the entry's table.
HOSTS = {
    "codex": ({".codex/config.toml": "codex.toml"}, "mcp_servers"),
    "claude-code": (
        {".claude.json": "claude.json", ".claude/settings.json": "claude_settings.json"},
        "mcpServers",
    ),
}
NAME = "human-intervention"


@pytest.fixture(params=HOSTS)
def host(request, home):
    command = shutil.which("human-intervention-mcp", path=sysconfig.get_path("scripts"))
    assert command
    for place, name in HOSTS[request.param][0].items():
        (home / place).parent.mkdir(exist_ok=True)
        text = pins.sample(name).replace('"<command>"', json.dumps(command))
        (home / place).write_text(text, encoding="utf-8")
    return request.param


def servers(home, host):
    files, table = HOSTS[host]
    path = home / next(iter(files))
    parse = tomllib.loads if path.suffix == ".toml" else json.loads
    return parse(path.read_text(encoding="utf-8")).get(table, {})


def test_it_starts_a_working_server(home, host):
    entry = servers(home, host)[NAME]
    with process(*entry["args"], command=[entry["command"]]) as server:
        question = {"question_title": "Name?", "question_markdown": "Any will do."}
        url = raw_call(server, "ask_operator", question)
        web.post(url, data={"status": "declined"}).raise_for_status()
        reply = next(m for m in map(json.loads, server.stdout) if m.get("id") == 2)
    assert json.loads(reply["result"]["content"][0]["text"])["status"] == "declined"


def test_doctor_accepts_it(cli, host):
    result = cli("doctor", "--json", "--browser-open=false")
    checks = json.loads(result.out)["checks"]
    assert [check for check in checks if check["status"] == "fail"] == []
    assert "handshake" in [check["name"] for check in checks]
    assert result.status == 0


def test_install_updates_it_and_keeps_its_flags(cli, home, host):
    other = servers(home, host)["other"]
    assert cli("install", host, "--max-input-fields", "3").status == 0
    now = servers(home, host)
    assert (now.keys(), now["other"]) == ({"other", NAME}, other)
    line = " ".join(now[NAME]["args"]).replace("=", " ")
    for flag in ("--browser-open false", "--tools core,review", "--max-input-fields 3"):
        assert flag in line


def test_uninstall_removes_it(cli, home, host):
    assert cli("uninstall", host).status == 0
    assert list(servers(home, host)) == ["other"]
    for place in HOSTS[host][0]:
        assert NAME not in (home / place).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    [
        *("codex", "claude-code", "claude", "gemini-cli", "gemini", "cursor", "vscode", "vs-code"),
        *("claude-desktop", "cline"),
    ],
)
def test_the_hosts_that_have_a_snippet(cli, name):
    result = cli("install", name, "--print")
    assert (result.status, NAME in result.out) == (0, True)
