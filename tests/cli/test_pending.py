import json
from pathlib import Path

import pytest

from human_intervention_mcp.storage import state
from tests.support.agent import QUESTION, process, raw_call, send, web
from tests.support.samples import ANSWERING, field, program


def pending(cli):
    return json.loads(cli("pending", "--json").out)


@pytest.mark.needs("posix")
def test_a_request_is_listed_privately_until_it_ends(agent, cli):
    asking = agent.ask(question_title="Clear\x1b[2J\nthe screen?", agent_name="Ada")
    url = asking.url
    [record] = pending(cli)
    assert (record["agent"], record["project"], record["url"]) == ("Ada", "project", url)
    assert "Clear<U+001B>[2J the screen?" in cli("pending").out
    for path in (state.state_folder(), *state.state_folder().rglob("*")):
        assert path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600)
    asking.answer("declined")
    assert pending(cli) == []


def test_the_detail_is_plain_text_that_keeps_its_globs(agent, cli):
    assert agent.ask(question_markdown="It is **large**: see src/**/a/**/b").waiting
    assert pending(cli)[0]["detail"] == "It is large: see src/**/a/**/b"


def test_open_reopens_by_id_or_the_newest(agent, cli, home):
    browser = ("--browser-command", program(home / "tab", ANSWERING))
    assert cli("open", *browser).status == 1
    askings = []
    for _ in range(3):
        askings.append(agent.ask())
        assert askings[-1].waiting
    assert cli("open", "nothing", *browser).status == 2
    assert cli("open", pending(cli)[0]["id"][:6], *browser).status == 0
    assert askings[0].value()["message"] == "tab"
    cli("open", *browser)
    assert askings[2].value()["message"] == "tab"


def test_a_killed_server_is_not_listed_and_its_secrets_are_swept(cli):
    with process("mcp", "--browser-open=false") as server:
        url = raw_call(
            server, "ask_operator", QUESTION | {"input_fields": [field("key", "secret")]}
        )
        web.post(url, data={"status": "answered", "field0": "hunter2"})
        result = json.loads(server.stdout.readline())["result"]["structuredContent"]
        secret = Path(result["input_values"]["key"]["secret_file"])
        call = {"name": "ask_operator", "arguments": QUESTION, "_meta": {"progressToken": 2}}
        send(server, id=3, method="tools/call", params=call)
        server.stdout.readline()
        assert (len(pending(cli)), secret.exists()) == (1, True)
        server.kill()
        server.wait()
    assert (pending(cli), secret.exists()) == ([], False)
    assert not list(state.state_folder().glob("servers/*"))
