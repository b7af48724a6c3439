"""What a REST client is told of an agent's question, and how it answers by id."""

import pytest

from human_intervention_mcp.hooks.forms import permission_form
from human_intervention_mcp.hooks.tool_input import act_of
from human_intervention_mcp.model.document import RequestDocument
from human_intervention_mcp.model.envelope import envelope
from human_intervention_mcp.model.form import Context
from tests.support.agent import over_http
from tests.support.samples import field
from tests.support.web import TOKEN


@pytest.fixture
def api(rest):
    return rest("--tools=core,questions")


@pytest.fixture
def agent(api, connect):
    identity = {"x-agent-identity": "agent", "x-agent-session-id": "1"}
    return connect(over_http, api.mcp_url, TOKEN | identity)


def envelope_of(api, asking):
    assert asking.has_page
    [envelope] = api.pending()
    return envelope


def questions_in(envelope):
    return {question["id"]: question for question in envelope["payload"]["questions"]}


def test_fields_named_like_the_choice_and_the_note_can_each_be_answered(api, agent):
    fields = [field("options"), field("message"), field("message-2")]
    asking = agent.ask(options=["Red", "Blue"], input_fields=fields)
    envelope = envelope_of(api, asking)
    given = {
        "options": "Blue",
        "options-2": "--force",
        "message": "Fix the total",
        "message-2": "Second line",
        "message-2-2": "A note",
    }
    assert [question["id"] for question in envelope["payload"]["questions"]] == list(given)
    answers = [{"id": name, "answer": answer} for name, answer in reversed(given.items())]
    assert api.respond(envelope["requestId"], answers=answers).status_code == 200
    result = asking.value()
    assert [option["label"] for option in result["selected_options"]] == ["Blue"]
    assert result["message"] == "A note"
    assert result["input_values"] == {
        "options": "--force",
        "message": "Fix the total",
        "message-2": "Second line",
    }


def test_an_error_names_a_renamed_question_by_its_listed_id(api, agent):
    asking = agent.ask(options=["Red"], input_fields=[field("options", "number")])
    answers = [{"id": "options", "answer": "Red"}, {"id": "options-2", "answer": "many"}]
    refused = api.respond(envelope_of(api, asking)["requestId"], answers=answers)
    assert [error["field"] for error in refused.json()["errors"]] == ["options-2"]
    assert asking.waiting


def test_options_keep_their_description_and_recommendation(api, agent):
    options = [{"label": "Red", "description_markdown": "Loud", "recommended": True}, "Blue"]
    asking = agent.ask(options=options, input_fields=[field("size", "select", options=["S"])])
    questions = questions_in(envelope_of(api, asking))
    assert questions["options"]["options"] == ["Red", "Blue"]
    assert questions["options"]["optionDetails"] == [
        {"label": "Red", "description": "Loud", "recommended": True},
        {"label": "Blue", "description": "", "recommended": False},
    ]
    assert "optionDetails" not in questions["size"]


def test_fields_keep_their_help_text_and_bounds(api, agent):
    expected = {
        "count": {"description": "How many", "min": 0, "max": 9},
        "code": {"min": 2, "max": 4, "pattern": "[a-z]+"},
        "sizes": {"min": 1, "max": 2},
        "free": {},
    }
    fields = [
        field("count", "number", **expected["count"]),
        field("code", **expected["code"]),
        field("sizes", "multiselect", options=["S", "M", "L"], **expected["sizes"]),
        field("free"),
    ]
    questions = questions_in(envelope_of(api, agent.ask(input_fields=fields)))
    for name, keys in expected.items():
        shown = questions[name].keys() & {"description", "min", "max", "pattern"}
        assert {key: questions[name][key] for key in shown} == keys


def test_a_range_keeps_its_step(api, agent):
    bounds = {"min": 0, "max": 10, "step": 2}
    question = {"type": "range", "title": "How many?", "range_constraints": bounds}
    agent.call("hitl_ask", title="T", questions=[question]).value()
    [envelope] = api.pending()
    assert bounds.items() <= questions_in(envelope)["question0"].items()


def test_terminal_output_is_plain(api, agent):
    output = "\x1b]0;title\x07\x1b[1;31mFAILED\x1b[0m a\n10%\r\x1b[38:5:2m100%\x1b[m"
    envelope = envelope_of(api, agent.ask(terminal_output=output))
    assert envelope["payload"]["message"] == "Please pick.\n\n    FAILED a\n    100%"


def test_a_permission_prompts_command_is_in_its_envelope():
    form = permission_form(
        Context("Agent", "/", "shop"), act_of("Bash", {"command": "git push\nmake"}, "/")
    )
    message = envelope(RequestDocument(form), [])["payload"]["message"]
    assert "    git push\n    make" in message
