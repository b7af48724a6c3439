"""The released tools take the same arguments, and give the same results."""

import json

import pytest

from tests.released import pins
from tests.support.agent import in_process, web

SCHEMAS = pins.of_each_release("schemas.json")
CALLS = pins.of_all_releases("calls.json")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")


def alternatives(schema):
    """Split a schema into schemas of one type each."""
    if "anyOf" in schema:
        rest = {key: value for key, value in schema.items() if key != "anyOf"}
        return [rest | one for option in schema["anyOf"] for one in alternatives(option)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": name} for name in schema["type"]]
    return [schema]


def narrowings(released, now, place="$"):
    """Yield each way in which `now` refuses or changes a call that `released` allowed."""
    for old in alternatives(released):
        yield from min((list(_narrowings(old, new, place)) for new in alternatives(now)), key=len)


def _narrowings(old, new, place):
    if new.get("type") not in (None, old.get("type")):
        yield f"{place} has another type"
    if "enum" in new and not ("enum" in old and set(old["enum"]) <= set(new["enum"])):
        yield f"{place} takes fewer values"
    if "default" in old and new.get("default") != old["default"]:
        yield f"{place} has another default"
    for bound in UPPER_BOUNDS:
        if bound in new and new[bound] < old.get(bound, float("inf")):
            yield f"{place} has a lower {bound}"
    for bound in LOWER_BOUNDS:
        if bound in new and new[bound] > old.get(bound, float("-inf")):
            yield f"{place} has a higher {bound}"
    for name in set(new.get("required", [])) - set(old.get("required", [])):
        yield f"{place}.{name} is newly required"
    for name, schema in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from narrowings(schema, new["properties"][name], f"{place}.{name}")
        else:
            yield f"{place}.{name} is gone"
    for key in ("items", "additionalProperties"):
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from narrowings(old[key], new[key], f"{place}[]")


@pytest.mark.parametrize("tool_set", SCHEMAS["0.1.0"])
def test_arguments(connect, tool_set):
    now = {tool.name: tool.input_schema for tool in connect(in_process, tools=tool_set).tools()}
    for sets in SCHEMAS.values():
        for name, released in sets.get(tool_set, {}).items():
            assert list(narrowings(released, now[name], name)) == []


def test_the_default_tools(agent):
    assert {tool.name for tool in agent.tools()} == set(SCHEMAS["0.1.0"]["core"])


@pytest.mark.parametrize("name", CALLS)
def test_results(connect, name):
    call = CALLS[name]
    agent = connect(in_process, tools=call["set"])
    asking = agent.call(call["tool"], **call["arguments"])
    if call["person"] == "says nothing":
        assert asking.waiting
        agent.expire()
    elif call["person"]:
        web.post(asking.url, data=call["person"]).raise_for_status()
    pins.assert_kept("results.json", name, outcome(asking))


def outcome(asking):
    if asking.result().is_error:
        return {"error": asking.error().split()[0]}
    try:
        return {"json": asking.value()}
    except json.JSONDecodeError:
        return {"text": asking.text()}


def test_results_of_the_questions_set(connect):
    agent = connect(in_process, tools="questions")

    def step(name, tool, **arguments):
        asking = agent.call(tool, **arguments)
        pins.assert_kept("results.json", f"questions: {name}", asking.value())
        return asking

    questions = [{"type": "boolean", "title": "Ship today?"}]
    asked = step("ask", "hitl_ask", title="Release", questions=questions)
    question_id = asked.value()["questions"][0]["question_id"]
    step("pending", "hitl_get_pending_questions")
    step("open question", "hitl_get_question", question_id=question_id)
    waiting = agent.call("hitl_wait")
    step("submit", "hitl_submit_answers", answers={question_id: {"value": True}})
    pins.assert_kept("results.json", "questions: wait", waiting.value())
    step("answered question", "hitl_get_question", question_id=question_id)
    agent.call("hitl_ask", title="Again", questions=questions).value()
    step("cancel", "hitl_cancel_questions", cancel_all=True, reason="Plans changed")


def test_the_comparisons_tell_a_break_from_an_addition():
    old = {"properties": {"a": {"type": "string", "enum": ["x", "y"]}}}
    assert not list(narrowings(old, {"properties": {"a": {"type": "string"}, "b": {}}}))
    assert list(narrowings(old, {"properties": {}}))
    assert list(narrowings(old, old | {"required": ["a"]}))
    assert list(narrowings(old, {"properties": {"a": {"type": "string", "enum": ["x"]}}}))
    assert not list(pins.differences({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}]}))
    for broken in ({}, {"a": []}, {"a": [{"b": 2}]}, {"a": [{"b": True}]}):
        assert list(pins.differences({"a": [{"b": 1}]}, broken))
