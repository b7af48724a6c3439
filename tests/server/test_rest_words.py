"""Whatever a REST client says reaches the agent, as an answer to the question that it meant."""

import pytest

from tests.support.agent import over_http
from tests.support.samples import field
from tests.support.web import TOKEN

TWO = {"title": "Two", "questions": [{"type": "text", "title": t} for t in ("First?", "Second?")]}


@pytest.fixture
def asked(rest, connect):
    """Call a tool over HTTP. Return the agent, its call, and a function that responds by REST."""

    def ask(tools, tool, **arguments):
        api = rest(f"--tools={tools}")
        agent = connect(over_http, api.mcp_url, TOKEN | {"x-agent-identity": "ann"})
        asking = agent.call(tool, **arguments)
        assert asking.has_page
        request_id = api.pending()[0]["requestId"]
        return agent, asking, lambda *status, **body: api.respond(request_id, *status, **body)

    return ask


def test_positions_count_over_the_original_list(asked):
    agent, asking, respond = asked("questions", "hitl_ask", **TWO)
    asking.post("answered", question0="No")
    refused = respond(answers=["Yes"])
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "answers[0]")
    assert respond(answers=[None, "Yes"], message="From the train").is_success
    first, second = agent.call("hitl_wait").value()["resolved_questions"]
    assert (first["answer"]["value"], second["answer"]["value"]) == ("No", "Yes")
    assert (first.get("note"), second["note"]) == (None, "From the train")


@pytest.mark.parametrize("status", ["declined", "cancelled"])
def test_a_message_that_ends_a_questionnaire_is_delivered(asked, status):
    agent, _, respond = asked("questions", "hitl_ask", **TWO)
    assert respond(status, message="Ask Sam").is_success
    assert "Ask Sam" in agent.call("hitl_wait").value()["resolved_questions"][0]["note"]


def test_the_answers_of_a_decline_go_in_the_note_except_a_password(asked):
    fields = [field("host"), field("pin", "password")]
    question = {"question_title": "?", "question_markdown": "?", "input_fields": fields}
    _, asking, respond = asked("core", "ask_operator", **question)
    response = respond("declined", answers=["db1", "hunter2"], message="No")
    assert asking.value()["message"] == (
        "No\n\nEntered, but not part of the answer:\n\n**Host**\n\ndb1"
    )
    assert "hunter2" not in asking.text() + response.text


def test_an_edit_beside_an_approval_arrives_as_an_edit(rest):
    api = rest()
    items = [{"id": "a", "title": "A", "content": "old"}]
    decision = {"id": "a", "action": "approve", "modified_content": "new"}
    request_id = api.create("review", {"title": "T", "items": items})
    response = api.respond(request_id, decisions=[decision]).json()
    assert response["decisions"] == [decision | {"action": "modify"}]


@pytest.mark.parametrize(("status", "action"), [("declined", "decline"), ("answered", "accept")])
def test_a_message_on_a_confirmation_is_its_note(asked, status, action):
    _, asking, respond = asked("prompts", "hitl_confirm", message="Push?")
    respond(status, message="Mind the tags")
    assert asking.value() == {"action": action, "note": "Mind the tags"}


def test_a_message_follows_a_bare_value(asked):
    _, asking, respond = asked("prompts", "hitl_collect", message="Name?")
    respond(answers=["Sam"], message="Or Samuel")
    texts = [block.text for block in asking.result().content]
    assert texts == ["Sam", "The person added a note: Or Samuel"]
