"""Drafts outlast a crash, are never delivered from disk, and hold no secret."""

import json
import os
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from human_intervention_mcp.config import limits
from human_intervention_mcp.storage import drafts, state
from tests.support.agent import (
    ACTION,
    QUESTION,
    eventually,
    in_process,
    process,
    raw_call,
    stored_drafts,
    web,
)
from tests.support.samples import field, picture, saved

RISKY = ACTION | {"risk_level": "critical", "input_fields": [field("pin", "password")]}


def on_disk():
    return b"".join(path.read_bytes() for path in stored_drafts())


def draft_at(url):
    return web.get(url + "document").json()


@pytest.fixture
def session(portal):
    return lambda **settings: portal.wrap_async_context_manager(in_process(portal, **settings))


def write_and_leave(session, text="half a thought", arguments=QUESTION, **settings):
    with session(**settings) as agent:
        web.post(agent.call("ask_operator", **arguments).url + "draft", json={"message": [text]})


def test_two_live_agents_that_ask_the_same_each_have_their_own_draft(stack):
    def ask():
        server = stack.enter_context(process("mcp", "--browser-open=false"))
        return server, raw_call(server, "ask_operator", QUESTION)

    one, first = ask()
    web.post(first + "draft", json={"message": ["for one"]})
    eventually(lambda: b"for one" in on_disk())
    _, second = ask()
    assert draft_at(second)["entries"] == {}
    web.post(second + "draft", json={"message": ["for two"]})
    eventually(lambda: b"for two" in on_disk())
    web.post(second, data={"status": "answered", "message": "for two"})
    eventually(lambda: b"for two" not in on_disk())
    one.kill()
    one.wait()
    assert draft_at(ask()[1])["entries"] == {"message": ["for one"]}


@pytest.mark.parametrize("host", ["claude-code", "codex-mcp-client"])
def test_a_draft_stays_in_its_conversation(host):
    @contextmanager
    def ask(conversation):
        is_claude = host == "claude-code"
        env = {"CLAUDE_CODE_SESSION_ID": conversation if is_claude else "inherited"}
        meta = {} if is_claude else {"threadId": conversation}
        with process("mcp", "--browser-open=false", env=env) as server:
            yield raw_call(server, "ask_operator", QUESTION, host=host, meta=meta)

    with ask("one") as url:
        web.post(url + "draft", json={"message": ["for one"]})
        eventually(lambda: b"for one" in on_disk())
    with ask("two") as url:
        assert draft_at(url)["entries"] == {}
    with ask("one") as url:
        assert draft_at(url)["entries"] == {"message": ["for one"]}


def test_a_choice_does_not_outlast_a_change_to_its_picture(session):
    options = [{"label": "Mock-up", "image": "a.png"}, "Neither"]
    Path("a.png").write_bytes(picture())
    with session() as agent:
        web.post(agent.ask(options=options).url + "draft", json={"options": ["0"]})
    Path("a.png").write_bytes(picture(colour="red"))
    with session() as agent:
        document = draft_at(agent.ask(options=options).url)
    assert "options" not in document["entries"]
    assert "has changed" in document["asked_again"]


@pytest.mark.needs("posix")
def test_a_draft_returns_unsent_after_a_kill_and_goes_once_delivered(cli):
    with process("mcp", "--browser-open=false") as server:
        url = raw_call(server, "request_human_action", RISKY)
        name = web.post(url + "pictures", content=picture()).json()["name"]
        typed = {"message": ["half a thought"], "field0": ["hunter2"], "consent": ["yes"]}
        web.post(url + "draft", json=typed)
        eventually(lambda: b"half a thought" in on_disk())
    assert json.loads(on_disk())["entries"] == {"message": ["half a thought"]}
    assert {path.stat().st_mode & 0o077 for path in state.state_folder().glob("drafts/**/*")} == {0}
    with process("mcp", "--browser-open=false") as server:
        url = raw_call(server, "request_human_action", RISKY)
        assert draft_at(url)["entries"] == {"message": ["half a thought"]}
        assert "has not been sent" in web.get(url).text
        assert web.get(f"{url}pictures/{name}").headers["content-type"] == "image/png"
        assert [entry["outcome"] for entry in json.loads(cli("history", "--json").out)] == [
            "killed"
        ]
        web.post(url, data={"status": "declined"})
        eventually(lambda: not list(state.state_folder().glob("drafts/*")))


def test_only_the_same_caller_and_question_get_it(session, monkeypatch, home):
    write_and_leave(session)
    with session() as agent:
        assert draft_at(agent.ask(question_title="Another").url)["entries"] == {}
    with monkeypatch.context() as elsewhere, session() as agent:
        elsewhere.chdir(home)
        assert draft_at(agent.ask().url)["entries"] == {}
    with session() as agent:
        assert draft_at(agent.ask().url)["entries"] == {"message": ["half a thought"]}


def test_an_uncollected_answer_comes_back_only_as_a_draft(session):
    with session(host_timeout_seconds=0.3) as agent:
        asking = agent.ask()
        assert asking.value()["status"] == "pending"
        asking.post("answered", message="yes")
    with session() as agent:
        asking = agent.ask()
        assert asking.waiting
        assert draft_at(asking.url)["entries"] == {"message": ["yes"]}


def test_a_verdict_does_not_outlast_a_change_to_its_file(session):
    review = {"title": "T", "items": [{"id": "a", "title": "A", "path": str(saved("p", "a\nb"))}]}
    with session(tools="review") as agent:
        url = agent.call("request_review", **review).url
        web.post(url + "draft", json={"item0": ["0"], "item0-comments-1": ["why b"]})
    saved("p", "new\na\nb")
    with session(tools="review") as agent:
        document = draft_at(agent.call("request_review", **review).url)
    assert document["entries"] == {"item0-comments-2": ["why b"]}
    assert "has changed" in document["asked_again"]


@pytest.mark.parametrize("switch", ["history_drafts", "history_enabled"])
def test_switched_off_nothing_is_written(session, switch):
    write_and_leave(session, **{switch: False})
    assert not on_disk()


def test_old_and_surplus_drafts_go(session, monkeypatch):
    write_and_leave(session, "stale")
    [folder] = state.state_folder().glob("drafts/*")
    os.utime(folder, (time.time() - 8 * 24 * 3600,) * 2)
    with session() as agent:
        assert draft_at(agent.ask().url)["entries"] == {}
    for title in ("first", "second"):
        write_and_leave(session, title * 200, QUESTION | {"question_title": title})
    assert b"stale" not in on_disk()
    monkeypatch.setattr(limits, "STORED_DRAFT_BYTES", 2000)
    drafts.prune()
    assert (b"first" in on_disk(), b"second" in on_disk()) == (False, True)


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 2}'])
def test_a_damaged_draft_is_passed_over(session, damage):
    write_and_leave(session)
    stored_drafts()[0].write_text(damage)
    with session() as agent:
        assert draft_at(agent.ask().url)["entries"] == {}


def test_a_disk_that_takes_no_drafts_costs_no_answer(session, caplog):
    saved(state.state_folder() / "drafts", "a file in the folder's place")
    with session() as agent:
        asking = agent.ask()
        web.post(asking.url + "draft", json={"message": ["safe"]})
        eventually(lambda: "Drafts cannot be kept" in caplog.text)
        assert asking.answer("answered", message="safe")["message"] == "safe"


def test_answers_are_recorded_only_if_wanted_and_can_be_searched(session, cli):
    for wanted, project in ((False, "blog"), (True, "shop")):
        with session(history_answers=wanted) as agent:
            asking = agent.request(
                working_directory=f"/{project}", input_fields=[field("pin", "password")]
            )
            asking.answer("completed", field0="hunter2", message="Use Postgres")
    unrecorded, recorded = json.loads(cli("history", "--json").out)
    assert "answers" not in unrecorded
    assert recorded["answers"] == [{"label": "Note to the agent", "text": "Use Postgres"}]
    assert "    Note to the agent: Use Postgres" in cli("history", "--search", "postgres").out
    assert json.loads(cli("history", "--json", "--project", "BLOG").out) == [unrecorded]
    assert "No request matches" in cli("history", "--project=blog", "--search=postgres").out
