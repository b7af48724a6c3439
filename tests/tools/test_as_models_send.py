"""Arguments as models really send them."""

import json
import os
import random
import re

import pytest

from human_intervention_mcp.text.patterns import matches
from tests.support.agent import QUESTION, over_stdio, process, raw_call, text_of, web
from tests.support.examples import EXAMPLES
from tests.support.samples import field, picture, saved

BLANKS = {"string": "", "number": 0, "integer": 0, "boolean": False, "array": []}


def filled(schema, given):
    """Add every argument that was left out, as a model does that always sends them all."""
    if isinstance(given, list):
        return [filled(schema["items"], item) for item in given]
    if "properties" not in schema:
        blank = schema["enum"][0] if "enum" in schema else BLANKS.get(schema["type"], {})
        return blank if given is None else given
    if not isinstance(given, dict | None):
        return given
    parts = schema["properties"].items()
    return {name: filled(part, (given or {}).get(name)) for name, part in parts}


@pytest.mark.parametrize("example", [e for e in EXAMPLES if e.entries], ids=lambda e: e.name)
@pytest.mark.parametrize("style", ["by type", "empty strings"])
def test_blanks_and_zeros_are_not_given(connect, example, style):
    agent = connect(tools=example.tool_set)
    [schema] = [tool.input_schema for tool in agent.tools() if tool.name == example.tool]
    more = filled(schema, example.arguments)
    if style == "empty strings":
        more = dict.fromkeys(more.keys() - example.arguments.keys(), "")
    asking, _, url = example.start(agent, **more)
    assert not example.finish(asking, url).is_error, asking.text()


def test_zero_bounds_are_no_bounds(agent):
    zeros = {"required": True, "min": 0, "max": 0}
    fields = [field("a", **zeros), field("b", "number", **zeros)]
    fields.append(field("c", "multiselect", options=["x"], **zeros))
    value = agent.request(input_fields=fields).answer("completed", field0="t", field1="7", field2=0)
    assert value["input_values"] == {"a": "t", "b": 7, "c": ["x"]}


@pytest.mark.parametrize("blank", ["", None])
def test_options_whose_values_are_all_blank_are_told_apart(agent, blank):
    options = [{"label": label, "value": blank} for label in ("One", "Two")]
    asking = agent.request(input_fields=[field("a", "select", options=options)])
    assert asking.answer("completed", field0="1")["input_values"] == {"a": "Two"}


@pytest.mark.parametrize(
    "bounds",
    [
        {"min": 1.2, "max": 1.8},
        {"max": -1},
        {"min": 3_000_000},
        {"pattern": r"/^\d+$/"},
        {"type": "multiselect", "options": ["x"], "max": 0.5},
    ],
    ids=str,
)
def test_a_field_that_nothing_satisfies_is_an_error(agent, bounds):
    given = field("a", required=True) | bounds
    assert "input_fields[0]" in agent.request(input_fields=[given]).error()


def test_other_tools_refuse_what_nothing_satisfies(connect):
    agent = connect(tools="questions,hitl_collect")
    error = agent.call("hitl_collect", message="?", validation_pattern="/^a$/").error()
    assert "validation_pattern" in error
    text = {"type": "text", "title": "?", "text_constraints": {"pattern": "/^abc/"}}
    assert "questions[0]" in agent.call("hitl_ask", title="T", questions=[text]).error()
    follow_ups = [{"id": str(number), "label": "?"} for number in range(10)]
    options = [{"label": str(number), "followup_fields": follow_ups} for number in range(700)]
    questions = [{"type": "single_choice", "title": "?", "options": options}] * 3
    assert "21000 follow-ups" in agent.call("hitl_ask", title="T", questions=questions).error()


def test_the_keys_of_other_servers(connect):
    agent = connect(tools="approvals,questions,hitl_collect")
    asking = agent.call("ask_user", questions=[{"question": "Where?", "header": "Region"}])
    assert "Region" in text_of(asking.get())
    for arguments in ({"message": "Push?"}, {"title": "Push?"}):
        asking = agent.call("request_approval", description="Two commits", **arguments)
        assert "Two commits" in text_of(asking.get())
    assert agent.call("hitl_collect", message="?", urgency="fyi", max_wait_minutes=5).waiting
    question = {"type": "boolean", "title": "?", "tags": ["a"], "default_answer": {"value": True}}
    assert agent.call("hitl_ask", title="T", questions=[question], ttl_seconds=5).has_page
    assert agent.call("ask_user", questions=["?"], wait_for_previous=True).waiting


def test_a_name_that_a_model_cannot_type(agent):
    saved("cafe\u0301/Screenshot 9.41\u202fAM.png", "").write_bytes(picture((8, 8)))
    assert agent.ask(screenshot="café/Screenshot 9.41 AM.png").waiting
    assert "cannot be read" in agent.ask(screenshot="café/Screenshot 9.42 AM.png").error()


@pytest.mark.needs("linux")  # other systems refuse such a name
def test_a_working_directory_whose_name_is_not_utf8(connect, monkeypatch):
    folder = os.fsdecode(b"caf\xe9")
    saved(f"{folder}/shot.png", "").write_bytes(picture((8, 8)))
    monkeypatch.chdir(folder)
    agent = connect(over_stdio, "--browser-open=false")
    asking = agent.ask(screenshot="shot.png", input_fields=[field("p", "path")])
    assert "caf\ufffd" in text_of(asking.get())
    assert asking.get("document").status_code == 200
    assert "not UTF-8" in text_of(asking.post("answered", field0="x"))
    assert asking.answer("answered", field0="/x")["input_values"] == {"p": "/x"}
    assert "caf\ufffd" in agent.ask(screenshot="none.png").error()


def test_half_an_emoji():
    with process("mcp", "--browser-open=false") as server:
        url = raw_call(server, "ask_operator", QUESTION | {"terminal_output": "ok \ud83d"})
        assert "ok \ufffd" in text_of(web.get(url))
        web.post(url, data={"status": "declined"})
        assert not json.loads(server.stdout.readline())["result"].get("isError")


def test_everyday_patterns_with_long_repeats(connect):
    agent = connect(max_input_fields=60)
    fields = [field(f"f{n}", pattern=rf"^\w{{1,{150 + n}}}$") for n in range(50)]
    asking = agent.request(input_fields=[*fields, field("host", pattern=r"^[\w.-]{1,253}$")])
    assert "matches" in text_of(asking.post("completed", field50="a b"))
    assert asking.answer("completed", field0="名前", field50="bücher.example")["input_values"]


def test_narrowing_a_class_never_changes_a_match():
    chance = random.Random(1)
    pieces = [r"\w", r"\W", r"\d+", r"\D", r"[^\w.]", r"[\d\W-]", r"\\w", "é", ".", r"[^\W\d]*"]
    for _ in range(300):
        pattern = "".join(chance.choices(pieces, k=2))
        text = "".join(chance.choices("aw7é名٣ .\\-€😀", k=3))
        assert matches(pattern, text) == bool(re.match(pattern, text)), (pattern, text)
