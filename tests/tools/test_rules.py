"""The rules that hold for every tool."""

import json


def check_schema(node):
    assert not {"$ref", "anyOf", "oneOf", "const"} & set(node)
    assert isinstance(node["type"], str)
    if node["type"] == "array":
        check_schema(node["items"])
    for child in node.get("properties", {}).values():
        assert child["description"]
        check_schema(child)


def test_the_default_is_two_small_tools(agent):
    tools = agent.tools()
    assert [tool.name for tool in tools] == ["request_human_action", "ask_operator"]
    assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) < 9000
    assert "when you need a decision" in agent.client.instructions[:250]
    for tool in tools:
        assert tool.meta == {"anthropic/alwaysLoad": True}
        check_schema(tool.input_schema)
        assert len(json.dumps(tool.input_schema)) < 4500
        assert tool.output_schema is None
        assert (tool.annotations.read_only_hint, tool.annotations.open_world_hint) == (True, False)
