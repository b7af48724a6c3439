"""What is posted reaches the agent as it was meant, and no words are dropped unasked."""

import pytest

from tests.support.agent import line_with, process, web
from tests.support.samples import field

JSON = {"Accept": "application/json"}


def save(url, tab, seen, serial=0, **entries):
    writer = {"tab": tab, "seen": seen, "serial": serial}
    texts = {name: [text] for name, text in entries.items()}
    return web.post(url + "draft", params=writer, json=texts).json()


def drafted(asking):
    return asking.get("document").json()["entries"]


def test_a_button_that_would_drop_words_asks_first(agent):
    asking = agent.request(input_fields=[field("host"), field("pin", "password")])
    entered = {"field0": "db1", "field1": "hunter2"}
    refused = asking.post("blocked", headers=JSON, **entered)
    assert refused.status_code == 422
    assert [row["text"] for row in refused.json()["unsent"]] == ["db1", "(hidden)"]
    assert asking.post("blocked", **entered).status_code == 422
    assert asking.waiting
    value = asking.answer("blocked", unsent="note", **entered)
    assert value["message"] == "Entered, but not part of the answer:\n\n**Host**\n\ndb1"


def test_a_password_that_a_reload_emptied_is_asked_for_again(agent):
    asking = agent.request(input_fields=[field("pin", "password")])
    save(asking.url, "before", 0, **{"field0-typed": "on", "field0": "hunter2"})
    assert drafted(asking) == {"field0-typed": ["on"]}
    refused = asking.post("completed", headers=JSON, tab="after", seen=1)
    assert "Enter it again" in refused.json()["unsent"][0]["text"]


def test_an_older_tab_does_not_overwrite_a_newer_draft(agent):
    asking = agent.ask()
    revision = save(asking.url, "phone", 0, message="A long answer")["revision"]
    assert save(asking.url, "registry", 0, message="x")["newer"] == {"message": ["A long answer"]}
    assert asking.post("answered", tab="registry", seen=0, message="x").status_code == 422
    assert drafted(asking) == {"message": ["A long answer"]}
    assert save(asking.url, "registry", revision, message="Shorter")["newer"] == {}
    assert drafted(asking) == {"message": ["Shorter"]}


@pytest.mark.parametrize("last", ["abc", "a"])
def test_a_save_that_was_overtaken_is_ignored(agent, last):
    asking = agent.ask()
    for serial, text in ((1, "a"), (3, last), (2, "ab")):
        save(asking.url, "tab", 0, serial, message=text)
    assert drafted(asking) == {"message": [last]}


def test_a_script_is_told_of_a_note_that_its_value_cannot_hold():
    with process("call", "hitl_collect", '{"message": "?"}', "--browser-open=false") as script:
        url = line_with(script.stderr, "Waiting for your answer").split()[-1]
        save(url, "phone", 0, text="Samuel")
        answer = {"status": "answered", "text": "Sam", "tab": "registry", "seen": 0}
        web.post(url, params={"unsent": "note"}, data=answer)
        assert script.stdout.read() == "Sam\n"
        assert "Samuel" in script.stderr.read()


def test_a_point_before_three_digits_is_ambiguous_in_german(agent):
    asking = agent.request(input_fields=[field("n", "number")])
    german = JSON | {"Accept-Language": "de-DE,de;q=0.9,en;q=0.8"}
    [error] = asking.post("completed", headers=german, field0="1.500").json()["errors"]
    assert error["message"] == "1.500 is ambiguous: write 1500 or 1.5"
    english = {"Accept-Language": "en-GB,en;q=0.9"}
    assert asking.answer("completed", headers=english, field0="1.500")["input_values"] == {"n": 1.5}


@pytest.mark.parametrize(("entries", "selected"), [({"options": "0"}, [None]), ({}, [])])
def test_an_option_whose_value_is_null_is_a_choice(connect, entries, selected):
    options = [{"label": "No limit", "value": None}, {"label": "Ten", "value": 10}]
    asking = connect(tools="prompts").call("hitl_choose", message="?", options=options)
    value = asking.answer("answered", message="Why", **entries)
    assert value == {"selected": selected, "note": "Why"}


@pytest.mark.parametrize(
    ("original", "posted", "delivered"),
    [
        ("a\r\n\r\nb\r\n\r\nc\n\n", "a\n\nb\n\nc\n\nd\n\n", "a\r\n\r\nb\r\n\r\nc\n\nd\n\n"),
        ("a\r\nb\nc\r\n", "a\nnew\nb\nc\n", "a\r\nnew\r\nb\nc\r\n"),
        ("a\r\nb\r\n", "a\nB\n", "a\r\nB\r\n"),
    ],
)
def test_an_edit_leaves_other_lines_their_ends(connect, original, posted, delivered):
    items = [{"id": "a", "title": "A", "content": original}]
    asking = connect(tools="review").call("request_review", title="T", items=items)
    edit = {"item0-content": posted.replace("\n", "\r\n")}  # as a browser posts it
    [decision] = asking.answer("reviewed", item0="1", **edit)["decisions"]
    assert decision["modified_content"] == delivered
