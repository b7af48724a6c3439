"""The real Codex and Claude Code, run from exactly the files that `install` wrote."""

import base64
import json
import sys
from concurrent.futures import wait

import pytest

from tests.support.agent import ACTION, PATIENCE, QUESTION
from tests.support.samples import opened, picture


def answer(page, note):
    page.locator("[name=message]").fill(note)
    page.locator("button.primary").click()


def heard(model):
    return json.dumps(model.next_turn.result(PATIENCE))


def test_codex_stays_paused_across_a_slow_answer(cli, run_host, visit):
    cli("install", "codex")
    model, url = run_host("codex", "ask_operator", QUESTION)
    assert not wait([model.next_turn], timeout=40).done
    answer(visit(url), "worth the wait")
    assert "worth the wait" in heard(model)


@pytest.mark.parametrize("host", ["codex", "claude-code"])
@pytest.mark.parametrize(
    ("tool", "arguments"), [("ask_operator", QUESTION), ("request_human_action", ACTION)]
)
def test_the_answer_reaches_the_model(cli, run_host, visit, host, tool, arguments):
    cli("install", host)
    model, url = run_host(host, tool, arguments)
    page = visit(url)
    assert page.locator(".asker strong").first.inner_text() in ("Codex", "Claude Code")
    answer(page, "from Chromium")
    assert "from Chromium" in heard(model)
    assert model.route == "direct"


def test_control_a_plain_codex_entry_does_not_stay_paused(home, run_host):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        "[mcp_servers.human-intervention]\n"
        f"command = '{sys.executable}'\nargs = ['-m', 'human_intervention_mcp', 'mcp']\n"
        "required = true\nenv_vars = ['BROWSER']\n"  # just enough for the page to open at all
    )
    model, _ = run_host("codex", "ask_operator", QUESTION)
    assert "Script running" in json.dumps(model.next_turn.result(40))


@pytest.mark.parametrize(("host", "block"), [("codex", "input_image"), ("claude-code", "image")])
def test_an_attached_picture_reaches_the_model(cli, run_host, visit, host, block):
    cli("install", host)
    model, url = run_host(host, "ask_operator", QUESTION)
    page = visit(url)
    page.get_by_label("Attach pictures").set_input_files(
        {"name": "shot.png", "mimeType": "image/png", "buffer": picture((400, 300))}
    )
    answer(page, "see the picture")
    assert "see the picture" in heard(model)
    [image] = [part for part in model.next_turn.result() if part["type"] == block]
    encoded = image["image_url"].partition(",")[2] if host == "codex" else image["source"]["data"]
    assert opened(base64.b64decode(encoded)).size == (400, 300)
