"""Codex keeps hooks in either of two files, and trusts each hook by its position."""

import json
import tomllib

import pytest
import tomli_w

from tests.support.samples import saved

LINT = {"hooks": [{"type": "command", "command": "lint"}]}
THEIRS = {"hooks": {"Stop": [LINT]}}
UNTRUSTED = "until you trust it again"


@pytest.fixture
def config(home):
    return home / ".codex/config.toml"


@pytest.fixture
def hooks_json(home):
    return home / ".codex/hooks.json"


def read(path):
    return (tomllib.loads if path.suffix == ".toml" else json.loads)(path.read_text())


def write(path, content):
    saved(path, tomli_w.dumps(content) if path.suffix == ".toml" else content)


def trust(config, *places):
    content = read(config)
    records = {place: {"trusted_hash": "made-up"} for place in places}
    content.setdefault("hooks", {})["state"] = records
    write(config, content)


def problems(cli):
    checks = json.loads(cli("doctor", "--json").out)["checks"]
    return [c["name"] for c in checks if c["subject"].startswith("Hooks") and c["status"] != "ok"]


def test_ours_join_the_users_hooks_json(cli, config, hooks_json):
    original = saved(hooks_json, THEIRS).read_text()
    assert f"In {hooks_json}:" in cli("install", "codex", "--hooks", "questions", "--print").out
    assert UNTRUSTED not in cli("install", "codex", "--hooks", "questions").out
    assert "hooks" not in read(config)
    assert list(read(hooks_json)["hooks"]) == ["Stop", "PreToolUse"]
    assert problems(cli) == ["trust"]
    trust(config, f"{hooks_json}:stop:0:0", f"{hooks_json}:pre_tool_use:0:0")
    assert problems(cli) == []
    assert UNTRUSTED not in cli("uninstall", "codex").out
    assert hooks_json.read_text() == original
    assert list(read(config)["hooks"]["state"]) == [f"{hooks_json}:stop:0:0"]


@pytest.mark.parametrize("flags", [(), ("--hooks", "questions")])
@pytest.mark.parametrize("was_killed_half_way", [False, True])
def test_an_install_in_config_toml_moves(cli, config, hooks_json, flags, was_killed_half_way):
    cli("install", "codex", "--hooks", "questions")
    trust(config, f"{config}:pre_tool_use:0:0")
    ours, unmoved = read(config)["hooks"]["PreToolUse"], config.read_text()
    saved(hooks_json, THEIRS)
    assert problems(cli) == ["one file"]
    if was_killed_half_way:
        cli("install", "codex", "--browser-open", "false")
        config.write_text(unmoved)
    assert "start-up dialog" in cli("install", "codex", *flags).out
    assert "hooks" not in read(config)
    assert read(hooks_json)["hooks"] == {"Stop": [LINT], "PreToolUse": ours}


@pytest.mark.parametrize("text", ["{}", '{"hooks": {"Stop": []}}'])
def test_a_hooks_json_without_hooks_is_passed_by(cli, config, hooks_json, text):
    saved(hooks_json, text)
    cli("install", "codex", "--hooks", "stops")
    assert "Stop" in read(config)["hooks"]
    assert hooks_json.read_text() == text


def test_a_broken_hooks_json_holds_up_only_hooks(cli, hooks_json):
    saved(hooks_json, "{broken")
    assert f"{hooks_json} does not parse" in cli("install", "codex", "--hooks", "all").err
    assert cli("install", "codex").status == cli("uninstall", "codex").status == 0
    saved(hooks_json, "{broken human-intervention-mcp hook codex")
    assert f"{hooks_json} does not parse" in cli("uninstall", "codex").err


@pytest.mark.parametrize("name", ["config.toml", "hooks.json"])
@pytest.mark.parametrize("shares_our_group", [False, True])
@pytest.mark.parametrize(
    ("command", "is_moved"),
    [
        (("uninstall",), True),
        (("install", "--hooks", "questions"), True),
        (("install", "--hooks", "all"), False),
    ],
)
def test_the_user_is_told_of_a_hook_that_moves(
    cli, home, name, shares_our_group, command, is_moved
):
    path = home / ".codex" / name
    write(path, THEIRS)
    cli("install", "codex", "--hooks", "stops")
    content = read(path)
    groups = content["hooks"]["Stop"]
    later = {"type": "command", "command": "later"}
    if shares_our_group:
        groups[1]["hooks"].append(later)
    else:
        groups.append({"hooks": [later]})
    write(path, content)
    said = cli(*command, "codex").out
    assert said.count(UNTRUSTED) == is_moved
    assert (f"Your Stop hook number 2 in {path}" in said) == is_moved
