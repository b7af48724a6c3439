"""The real Codex, for a user who keeps hooks in hooks.json."""

import pytest

from tests.hosts import codex_session
from tests.hosts.terminal import eventually
from tests.support.doctor import checks_by_subject, problems
from tests.support.samples import program, saved

WARNING = "loading hooks from both"
QUESTION = codex_session.calls(
    "request_user_input_async", questions=[{"title": "Which DB?", "options": ["SQLite", "Redis"]}]
)


@pytest.fixture
def start(pytestconfig, stack, home, tmp_path):
    """Give the user a hook, install, and start Codex. Return its terminal."""

    def run(install):
        theirs = {"type": "command", "command": f"touch {tmp_path / 'theirs'}"}
        saved(home / ".codex/hooks.json", {"hooks": {"UserPromptSubmit": [{"hooks": [theirs]}]}})
        install()
        browser = program(tmp_path / "browser", f"open({str(tmp_path / 'tab')!r}, 'w')")
        model, project = codex_session.Model([QUESTION]), tmp_path / "project"
        terminal = codex_session.start(stack, pytestconfig.rootpath, home, project, model, browser)
        terminal.say("Begin now.")
        eventually((tmp_path / "theirs").exists, terminal.screen)
        eventually((tmp_path / "tab").exists, terminal.screen)
        return terminal

    return run


def test_ours_move_there_and_all_run_with_no_warning(cli, start):
    cli("install", "codex", "--hooks", "all")
    terminal = start(lambda: cli("install", "codex"))
    assert WARNING not in terminal.screen()
    assert "warning" not in terminal.screen()
    assert not problems(checks_by_subject(cli)[-1])


def test_hooks_in_both_files_draw_a_warning_from_codex_and_doctor(cli, start):
    cli("install", "codex", "--hooks", "all")
    screen = start(lambda: None).screen()
    assert WARNING in screen or "warning" in screen, screen
    assert problems(checks_by_subject(cli)[-1]) == {"one file": "warn"}
