"""The rules that hold for every tool."""

import json

import pytest

from human_intervention_mcp.config.toolsets import TOOL_SETS
from tests.support.examples import EXAMPLES
from tests.support.reference import reference

ALL_TOOLS = {name for names in TOOL_SETS.values() for name in names}
NEVER_CONSENT = {"blocked", "cancel", "decline", "expired"}


def check_schema(node):
    assert not {"$ref", "anyOf", "oneOf", "const"} & set(node)
    assert isinstance(node["type"], str)
    if node["type"] == "array":
        check_schema(node["items"])
    for child in node.get("properties", {}).values():
        assert child["description"]
        check_schema(child)


def test_every_tool_has_an_example():
    assert [(e.tool_set, e.tool) for e in EXAMPLES] == [
        (tool_set, tool) for tool_set, tools in TOOL_SETS.items() for tool in tools
    ]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_the_rules(connect, example):
    agent = connect(tools=example.tool_set)
    [tool] = [tool for tool in agent.tools() if tool.name == example.tool]
    check_schema(tool.input_schema)
    assert len(json.dumps(tool.input_schema)) < 4500
    assert tool.description
    assert tool.output_schema is None
    assert (tool.annotations.read_only_hint, tool.annotations.open_world_hint) == (True, False)
    assert ("anthropic/alwaysLoad" in tool.meta) == (example.tool_set == "core")
    assert "when you need a decision" in agent.client.instructions[:250]
    assert ALL_TOOLS & set(agent.client.instructions.split()) <= set(TOOL_SETS[example.tool_set])

    assert "unknown argument 'colour'" in agent.call(tool.name, colour=1).error()

    # Nulls for everything optional, and arrays and objects as JSON strings.
    lenient = dict.fromkeys(
        tool.input_schema.get("properties", {}).keys() - example.arguments.keys()
    )
    lenient |= {k: json.dumps(v) for k, v in example.arguments.items() if isinstance(v, list)}
    asking, _, url = example.start(agent, **lenient)
    result = example.finish(asking, url)
    assert not result.is_error
    assert "127.0.0.1" not in result.model_dump_json()
    is_object = asking.text().startswith("{")
    assert result.structured_content == (asking.value() if is_object else None)

    if example.entries:  # a draft of a perfectly good answer is still silence
        asking, _, url = example.start(agent)
        assert asking.get().status_code == 200
        asking.post("not a button", **{k: v for k, v in example.entries.items() if k != "status"})
        agent.expire()
        value = asking.value()
        if url:
            assert value["cancelled_question_ids"] == value["changed_question_ids"] != []
        else:
            assert value.get("status", value.get("action")) in NEVER_CONSENT
            assert not any(value.get(key) for key in ("approved", "answers", "decisions"))


def test_the_default_is_two_small_tools(agent):
    tools = agent.tools()
    assert [tool.name for tool in tools] == ["request_human_action", "ask_operator"]
    assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) < 9000


def test_sets_and_single_tools_combine(connect):
    names = [tool.name for tool in connect(tools="review, hitl_confirm,request_review").tools()]
    assert names == ["request_review", "hitl_confirm"]


@pytest.mark.parametrize(
    ("tools", "message"),
    [("reveiw", "Did you mean review? Valid names: core, review"), ("prompts,questions", "clash")],
)
def test_a_bad_choice_of_tools_is_a_config_error(cli, tools, message):
    ran = cli("config", "show", "--tools", tools)
    assert ran.status == 2
    assert message in ran.err


def test_the_reference_is_current(portal, pytestconfig):
    written = (pytestconfig.rootpath / "docs/tools.md").read_text()
    assert written == reference(portal), "run scripts/reference"
