"""The real hosts, run from exactly the files that `install` wrote."""

import base64
import json
import re
import sys
from concurrent.futures import wait

import pytest

from tests.hosts.person import answer, heard
from tests.support.agent import ACTION, QUESTION
from tests.support.samples import opened, picture

TITLES = {
    "codex": "Codex",
    "claude-code": "Claude Code",
    "gemini-cli": "Gemini CLI",
    "opencode": "OpenCode",
}


def attach_picture(page):
    page.get_by_label("Attach pictures").set_input_files(
        {"name": "shot.png", "mimeType": "image/png", "buffer": picture((400, 300))}
    )


def test_codex_stays_paused_across_a_slow_answer(cli, run_host, visit):
    cli("install", "codex")
    model, url = run_host("codex", "ask_operator", QUESTION)
    assert not wait([model.next_turn], timeout=40).done
    answer(visit(url), "worth the wait")
    assert "worth the wait" in heard(model)


@pytest.mark.parametrize("host", TITLES)
@pytest.mark.parametrize(
    ("tool", "arguments"), [("ask_operator", QUESTION), ("request_human_action", ACTION)]
)
def test_the_answer_reaches_the_model(cli, run_host, visit, host, tool, arguments):
    cli("install", host)
    model, url = run_host(host, tool, arguments)
    page = visit(url)
    assert page.locator(".asker strong").first.inner_text() == TITLES[host]
    assert not model.next_turn.done()
    answer(page, "from Chromium")
    assert "from Chromium" in heard(model)
    assert model.route == "direct"


@pytest.mark.parametrize("host", ["gemini-cli", "opencode"])
def test_an_attached_picture_is_in_the_models_next_request(cli, run_host, visit, host):
    cli("install", host)
    model, url = run_host(host, "ask_operator", QUESTION)
    page = visit(url)
    attach_picture(page)
    answer(page, "see the picture")
    assert "see the picture" in heard(model)
    [encoded] = re.findall(r"iVBOR[\w+/=]+", json.dumps(model.request_with_answer))
    assert opened(base64.b64decode(encoded)).size == (400, 300)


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
    attach_picture(page)
    answer(page, "see the picture")
    assert "see the picture" in heard(model)
    [image] = [part for part in model.next_turn.result() if part["type"] == block]
    encoded = image["image_url"].partition(",")[2] if host == "codex" else image["source"]["data"]
    assert opened(base64.b64decode(encoded)).size == (400, 300)
