import json
import tomllib

import pytest

from human_intervention_mcp.storage.state import state_folder
from tests.support.samples import saved


@pytest.fixture
def problems(cli):
    """Return the details of the hooks' checks that are not ok, by name."""

    def find():
        checks = json.loads(cli("doctor", "--json").out)["checks"]
        of_hooks = [check for check in checks if check["subject"].startswith("Hooks")]
        assert of_hooks
        return {check["name"]: check["detail"] for check in of_hooks if check["status"] != "ok"}

    return find


def without_entry(home):
    """Leave the hooks alone in place, which spares doctor its handshake."""
    (home / ".claude.json").unlink()
    return home / ".claude/settings.json"


@pytest.mark.parametrize(
    ("old", "new", "name", "detail"),
    [
        ('"command": "/', '"command": "/gone/', "command", "was not found"),
        ("--hooks questions", "--hooks question", "config", "Did you mean questions?"),
        ("--hooks questions", "--hooks questions --config /gone.toml", "config", "gone.toml"),
        ("hook claude-code", "hook codex", "config", "must be claude-code"),
        ('"PermissionRequest"', '"Notification"', "events", "PermissionRequest has no hook"),
        ("AskUserQuestion", "Bash", "events", "matcher of PermissionRequest"),
        ('"timeout": 86400', '"timeout": 86400, "async": true', "events", "async to be false"),
        ('"timeout": 86400', '"timeout": 60', "timeout", "stopped after 60 s"),
        ("86400", "60", "timeout", "should have 900 s"),
        ('"env"', '"disableAllHooks": true, "env"', "enabled", "disableAllHooks"),
    ],
)
def test_a_damaged_hook_is_named(cli, home, problems, old, new, name, detail):
    cli("install", "claude-code", "--hooks", "questions")
    path = without_entry(home)
    assert not problems()
    path.write_text(path.read_text().replace(old, new))
    assert problems().keys() == {name}
    assert detail in problems()[name]


@pytest.mark.parametrize(
    "layer",
    [
        "home/.claude/settings.json",
        "project/.claude/settings.json",
        "project/.claude/settings.local.json",
        "system/etc/claude-code/managed-settings.json",
    ],
)
@pytest.mark.parametrize(
    ("kinds", "limit", "is_warned_of"),
    [("questions", "60s", True), ("questions", "never", False), ("stops", "60s", False)],
)
def test_the_hosts_own_limit_on_a_question(cli, home, problems, layer, kinds, limit, is_warned_of):
    saved(home.parent / layer, {"askUserQuestionTimeout": limit})
    cli("install", "claude-code", "--hooks", kinds)
    without_entry(home)
    assert ("question timeout" in problems()) == is_warned_of


def test_a_projects_second_hook_is_pointed_out(cli, home, problems, tmp_path):
    cli("install", "claude-code", "--hooks", "questions")
    other = without_entry(home).read_text().replace("questions", "questions --browser-open")
    saved(tmp_path / "project/.claude/settings.json", other)
    assert "PermissionRequest runs us 2 times" in problems()["events"]


def test_permissions_come_with_rules_that_hide_the_records(cli, home, problems):
    mine = {"permissions": {"deny": ["WebFetch"], "allow": []}, "sandbox": {"enabled": True}}
    path = saved(home / ".claude/settings.json", json.dumps(mine))
    cli("install", "claude-code", "--hooks", "permissions", "--dry-run")
    assert not state_folder().exists()
    for removal in (("install", "--hooks", "plans"), ("uninstall",)):
        cli("install", "claude-code", "--hooks", "permissions")
        assert not problems()
        cli(*removal, "claude-code")
        left = json.loads(path.read_text())
        assert left["sandbox"] == mine["sandbox"]
        assert left["permissions"]["deny"] == ["WebFetch"]


def test_permissions_without_the_sandbox_or_its_rules_are_warned_of(cli, home, problems):
    assert "/sandbox" in cli("install", "claude-code", "--hooks", "all").out
    path = without_entry(home)
    assert problems().keys() == {"sandbox"}
    path.write_text(path.read_text().replace("denyRead", "denyWrite"))
    assert problems().keys() == {"sandbox", "records"}


@pytest.mark.parametrize(
    ("kinds", "setting", "warns"),
    [
        ("permissions", "", False),
        ("permissions", "[sandbox_workspace_write]\nnetwork_access = true\n", True),
        ("stops", 'sandbox_mode = "danger-full-access"\n', True),
        ("questions", 'sandbox_mode = "danger-full-access"\n', False),
    ],
)
def test_codexs_commands_must_not_reach_a_page(cli, home, problems, kinds, setting, warns):
    saved(home / ".codex/config.toml", setting)
    cli("install", "codex", "--hooks", kinds)
    assert ("sandbox" in problems()) == warns


def test_codexs_trust_is_followed(cli, home, problems):
    cli("install", "codex", "--hooks", "questions")
    path = home / ".codex/config.toml"
    untrusted = path.read_text()
    assert "PreToolUse" in problems()["trust"]

    events = tomllib.loads(untrusted)["hooks"]
    places = ["".join(f"_{c.lower()}" if c.isupper() else c for c in name)[1:] for name in events]
    records = "".join(
        f"[hooks.state.'{path}:{place}:0:0']\ntrusted_hash = 'made-up'\n" for place in places
    )
    path.write_text(f"{untrusted}{records}enabled = false\n")
    assert problems().keys() == {"enabled"}
    path.write_text(f"{untrusted}{records}[features]\nhooks = false\n")
    assert "features.hooks" in problems()["enabled"]

    path.write_text(untrusted + records)
    assert "Nothing to change" in cli("install", "codex", "--hooks", "questions").out
    assert cli("install", "codex", "--browser-open=false").status == 0
    assert problems().keys() == {"trust"}

    path.write_text(untrusted + records)
    assert cli("uninstall", "codex").status == 0
    assert not path.exists()  # install made it, and not even a record of trust is left
