import json
import os
import tomllib

import pytest

from human_intervention_mcp.config.toolsets import TOOL_SETS
from tests.support.samples import saved

CODEX = """\
# my settings
model = "gpt"  # keep this

[mcp_servers.other]
command = "other"  # and this

[tui]
theme = "dark"
"""
NAME = "human-intervention"
OUR_ENTRY = f"[mcp_servers.{NAME}]\ncommand = 'human-intervention-mcp'\nargs = ['mcp']\n"


def snapshot(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def codex(home):
    return tomllib.loads((home / ".codex/config.toml").read_text("utf-8-sig"))


def read(path):
    return json.loads(path.read_text())


@pytest.mark.needs("posix")
def test_codex_gets_everything_it_needs_and_keeps_everything_it_had(cli, home):
    path = saved(home / ".codex/config.toml", CODEX)
    path.chmod(0o640)
    ran = cli("install", "codex", "--config", saved("mine.toml", "").name)
    entry = codex(home)["mcp_servers"][NAME]
    assert os.path.isabs(entry["command"])
    assert entry["args"] == [
        *("mcp", "--keep-waiting", "true", "--host-timeout-seconds", "86400"),
        *("--config", os.path.abspath("mine.toml"), "--host-answer-bytes", "800000"),
    ]
    assert entry["tool_timeout_sec"] == 86400
    assert entry["omit_tools_from"] == ["code_mode", "deferred"]
    assert {"DISPLAY", "XDG_DATA_DIRS", "HUMAN_INTERVENTION_MCP_CONFIG"} < set(entry["env_vars"])
    assert entry["tools"] == {
        tool: {"output_token_limit": 200000} for tools in TOOL_SETS.values() for tool in tools
    }
    assert "required" not in entry
    assert codex(home)["mcp_optional_startup_grace_ms"] == 15000
    assert set(CODEX.splitlines()) < set(path.read_text().splitlines())
    [backup] = path.parent.glob("*.bak")
    assert backup.read_text() == CODEX
    assert {file.stat().st_mode & 0o777 for file in (path, backup)} == {0o640}
    assert "affects every server" in ran.out


@pytest.mark.parametrize(
    "original",
    [
        "\ufeff" + CODEX.replace("\n", "\r\n"),
        'mcp_servers = { other = { command = "other" } }',
        'mcp_servers.other.command = "other"\n[tui]\ntheme = "dark"',
        CODEX + '\n[mcp_servers.more]\ncommand = "more"',
        f"[mcp_servers.{NAME}]\ncommand = 'human-intervention-mcp'\n"
        f"{CODEX}[mcp_servers.{NAME}.env]",
    ],
    ids=["windows", "inline", "dotted", "scattered", "ours scattered"],
)
def test_codex_files_in_other_styles(cli, home, original):
    path = saved(home / ".codex/config.toml", original)
    before = codex(home)
    assert cli("install", "codex").status == 0
    assert codex(home)["mcp_servers"][NAME]["tool_timeout_sec"] == 86400
    assert (b"\n" in path.read_bytes().replace(b"\r\n", b"")) != ("\r" in original)
    assert path.read_text("utf-8").startswith("\ufeff") == original.startswith("\ufeff")
    cli("uninstall", "codex")
    assert codex(home) == before
    assert path.read_bytes() == original.encode()


def test_an_entry_of_ours_is_updated_under_its_own_name(cli, home):
    saved(
        home / ".codex/config.toml",
        '[mcp_servers.ask]\ncommand = "uvx"\nenv_vars = ["MINE"]\nenv = { A = "b" }\n'
        'args = ["--from", ".", "human-intervention-mcp", "mcp", "--browser-port", "8790"]',
    )
    cli("install", "codex")
    [(name, entry)] = codex(home)["mcp_servers"].items()
    assert (name, entry["env_vars"][0], entry["env"]) == ("ask", "MINE", {"A": "b"})
    assert entry["args"] == [
        *("mcp", "--keep-waiting", "true", "--browser-port", "8790"),
        *("--host-timeout-seconds", "86400", "--host-answer-bytes", "800000"),
    ]


@pytest.mark.needs("posix")
def test_claude_code_is_installed_and_uninstalled(cli, home):
    before = {"note": "é \ud83d", "mcpServers": {"other": {"command": "other"}}}
    state = saved(home / ".claude.json", before)
    real = saved(home / "dotfiles/settings.json", {"permissions": {"allow": ["Bash(ls)"]}})
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(real)
    assert "affects every server" in cli("install", "claude-code").out
    assert read(state)["mcpServers"][NAME]["timeout"] == 86_400_000
    assert read(real) == {
        "permissions": {"allow": ["Bash(ls)", f"mcp__{NAME}"]},
        "env": {"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0"},
    }
    cli("uninstall", "claude-code")
    assert read(state) == before
    assert read(real) == {"permissions": {"allow": ["Bash(ls)"]}}


def test_a_local_claude_code_entry_is_updated_too(cli, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    entry = {"command": "python", "args": ["-m", "human_intervention_mcp", "mcp"], "timeout": 960}
    content = {"projects": {"/p": {"mcpServers": {"ask": entry}}}}
    state = saved(home / "elsewhere/.claude.json", content)
    cli("install", "claude-code")
    assert read(state)["projects"]["/p"]["mcpServers"]["ask"]["timeout"] == 86_400_000
    assert list(read(state)["mcpServers"]) == ["ask"]


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_dry_run_and_a_second_run_change_nothing(cli, home, host):
    assert "86400" in cli("install", host, "--dry-run").out
    assert not snapshot(home)
    cli("install", host)
    installed = snapshot(home)
    assert "Nothing to change" in cli("install", host).out
    assert snapshot(home) == installed


@pytest.mark.parametrize(
    ("host", "name", "content"),
    [
        ("codex", ".codex/config.toml", "[broken"),
        ("codex", ".codex/config.toml", "a = 1\n[t]\nb = 1\nb = 2"),
        ("codex", ".codex/config.toml", f"[mcp_servers.{NAME}]\ncommand = 'not-ours'"),
        ("claude-code", ".claude/settings.json", "{,}"),
        ("claude-code", ".claude.json", '{"mcpServers": []}'),
    ],
)
def test_a_file_that_cannot_be_understood_stops_everything(cli, home, host, name, content):
    path = saved(home / name, content)
    ran = cli("install", host)
    assert ran.status == 2
    assert str(path) in ran.err
    assert snapshot(home) == {path: content.encode()}


@pytest.mark.parametrize(
    ("host", "key", "limit", "timeout"),
    [
        ("claude-code", "mcpServers", ["86400"], 86_400_000),
        ("gemini-cli", "mcpServers", ["86400"], 86_400_000),
        ("cursor", "mcpServers", ["60"], None),
        ("vscode", "servers", [], None),
        ("claude-desktop", "mcpServers", ["60"], None),
        ("cline", "mcpServers", ["3600"], 3600),
    ],
)
def test_snippets_use_each_hosts_own_unit(cli, home, host, key, limit, timeout):
    out = cli("install", host, "--print").out
    entry = json.loads(out.split("\n\n")[1])[key][NAME]
    assert (entry["args"][4:], entry.get("timeout")) == (limit, timeout)
    assert "call ask_operator" in out
    assert not snapshot(home)


def test_the_codex_snippet_is_what_install_writes(cli, home):
    out = cli("install", "codex", "--print").out
    cli("install", "codex")
    assert tomllib.loads(out[out.index("mcp_optional") : out.index("For the agent")]) == codex(home)


def test_other_hosts_are_pointed_to_print(cli):
    assert "install cursor --print" in cli("install", "cursor").err
    assert "codex, claude-code, gemini-cli" in cli("install", "emacs").err


def test_the_diff_shows_none_of_the_neighbours_keys(cli, home):
    saved(home / ".claude/settings.json", '{\n  "env": {\n    "API_KEY": "hunter2"\n  }\n}')
    saved(home / ".claude.json", {"mcpServers": {"other": {"env": {"TOKEN": "hunter2"}}}})
    out = cli("install", "claude-code").out
    assert "86400000" in out
    assert "hunter2" not in out


def test_leaving_out_the_default_tools_is_pointed_out(cli, home):
    assert "Add core" in cli("install", "codex", "--tools", "review").out
    assert "--tools review" in " ".join(codex(home)["mcp_servers"][NAME]["args"])


@pytest.mark.parametrize(("given", "expected"), [(90000, 90000), (2000, 30000)])
def test_a_start_up_limit_in_milliseconds_is_never_lowered(cli, home, given, expected):
    saved(home / ".codex/config.toml", f"{OUR_ENTRY}startup_timeout_ms = {given}\n")
    cli("install", "codex")
    entry = codex(home)["mcp_servers"][NAME]
    assert entry["startup_timeout_ms"] == expected
    assert "startup_timeout_sec" not in entry


@pytest.mark.parametrize(
    "tools",
    [
        f"[mcp_servers.{NAME}.tools.ask_operator]\napproval_mode = 'approve'\n",
        "tools.ask_operator.approval_mode = 'approve'\n",
        "tools = { ask_operator = { approval_mode = 'approve' } }\n",
    ],
)
def test_the_answer_limit_joins_a_tools_own_settings(cli, home, tools):
    saved(home / ".codex/config.toml", OUR_ENTRY + tools)
    cli("install", "codex")
    written = codex(home)["mcp_servers"][NAME]["tools"]
    assert written["ask_operator"] == {"approval_mode": "approve", "output_token_limit": 200000}
    assert written["request_review"] == {"output_token_limit": 200000}


def test_an_answer_size_of_the_users_own_stays(cli, home):
    cli("install", "codex", "--host-answer-bytes", "5000")
    assert "Nothing to change" in cli("install", "codex").out
    assert "5000" in codex(home)["mcp_servers"][NAME]["args"]


def test_claude_codes_legacy_file_is_used_where_there_is_one(cli, home):
    cli("install", "claude-code")
    legacy = saved(home / ".claude/.config.json", "{}")
    cli("install", "claude-code")
    assert NAME in read(legacy)["mcpServers"]
    cli("uninstall", "claude-code")
    assert legacy.read_text() == "{}"
    assert not (home / ".claude.json").exists()


def test_an_empty_legacy_file_is_passed_by_as_claude_code_does(cli, home):
    legacy = saved(home / ".claude/.config.json", "")
    cli("install", "claude-code")
    assert NAME in read(home / ".claude.json")["mcpServers"]
    assert legacy.read_text() == ""
