import pytest
from playwright.sync_api import expect

from human_intervention_mcp.config import limits
from tests.support.agent import over_http, over_stdio
from tests.support.gallery import QUESTIONS, press


def ask(agent, questions=QUESTIONS):
    asking = agent.call("hitl_ask", title="Launch", questions=questions)
    return asking, [question["question_id"] for question in asking.value()["questions"]]


def answers(snapshot):
    return [item.get("answer", item["status"]) for item in snapshot["resolved_questions"]]


@pytest.mark.parametrize("scripted", [True, False])
def test_five_types_some_now_and_the_rest_later(connect, visit, scripted):
    agent = connect(tools="questions")
    asking, _ = ask(agent)
    assert "hitl_wait" in asking.value()["next"]
    waiting, page = agent.call("hitl_wait"), visit(asking.url, java_script_enabled=scripted)
    expect(page.get_by_label("Date")).to_be_hidden()
    page.get_by_label("Later", exact=True).check()
    page.get_by_label("Percent").fill("12")
    press(page, "Send answers")
    expect(page.get_by_role("alert").get_by_role("link")).to_have_count(2)
    page.get_by_label("Date").fill("May")
    page.get_by_label("Percent").fill("15")
    press(page, "Send answers")
    expect(page.get_by_text("2 of 5 settled")).to_be_visible()
    assert len(agent.call("hitl_get_pending_questions").value()["pending_questions"]) == 3
    assert not waiting.future.done()
    for label in ("Blog", "No", "Skip this question"):
        page.get_by_label(label, exact=True).check()
    press(page, "Send answers")
    assert answers(waiting.value()) == [
        {"value": "later", "fields": {"date": "May"}},
        {"value": 15},
        {"value": ["Blog"]},
        {"value": False},
        "skipped",
    ]
    assert waiting.value()["is_terminal"]
    expect(page.locator(".receipt")).to_contain_text("Later, May")


def test_the_page_follows_what_the_agent_submits_and_cancels(connect, visit):
    agent = connect(tools="questions")
    asking, ids = ask(agent)
    page = visit(asking.url)
    page.get_by_label("Anything else").fill("typing")
    agent.call("hitl_submit_answers", answers={ids[0]: {"value": "now"}}).value()
    agent.call("hitl_cancel_questions", question_ids=[ids[1]], reason="Not needed").value()
    expect(page.get_by_text("Answered by the agent, for you: Now")).to_be_visible()
    expect(page.get_by_text("Withdrawn by the agent. Not needed")).to_be_visible()
    expect(page.get_by_label("Blog")).to_be_disabled()
    expect(page.get_by_label("Anything else")).to_have_value("typing")
    assert agent.call("hitl_get_question", question_id=ids[0]).value()["answered_by"] == "agent"
    agent.call("hitl_cancel_questions", cancel_all=True).value()
    expect(page.get_by_role("alert")).to_contain_text("answered elsewhere")


def test_relayed_answers_are_all_or_nothing(connect):
    agent = connect(tools="questions")
    _, ids = ask(agent)
    error = agent.call(
        "hitl_submit_answers",
        answers={ids[0]: {"value": "now", "fields": {"date": "x"}}, ids[2]: True, ids[3]: 500},
        skipped_question_ids=[ids[1]],
    ).error()
    for problem in ("not a follow-up", "at most 100", "cannot be skipped"):
        assert problem in error
    assert len(agent.call("hitl_get_pending_questions").value()["pending_questions"]) == 5


def test_progressive_waits_miss_no_change(connect):
    agent = connect(tools="questions", wait_mode="progressive")
    asking, ids = ask(agent)
    waiting = agent.call("hitl_wait")
    assert waiting.url == asking.url
    asking.post("answered", question2="0")
    assert (waiting.value()["status"], waiting.value()["changed_question_ids"]) == (
        "in_progress",
        [ids[2]],
    )
    asking.post("answered", question3="5")
    asking.post("answered", question4="hi")
    assert agent.call("hitl_wait").value()["changed_question_ids"] == ids[3:]
    asking.post("cancel")
    assert agent.call("hitl_wait").value()["cancelled_question_ids"] == ids[:2]


def test_a_wait_under_a_short_host_limit_is_pending(connect):
    agent = connect(tools="questions", host_timeout_seconds=0.1)
    ask(agent)
    assert agent.call("hitl_wait").value()["status"] == "pending"


def test_resolved_questions_are_bounded(connect):
    agent = connect(tools="questions")
    for _ in range(3):
        _, ids = ask(agent, QUESTIONS * 8)
        agent.call("hitl_cancel_questions", cancel_all=True).value()
        snapshot = agent.call("hitl_wait").value()
        assert snapshot["changed_question_ids"] == ids
    assert len(snapshot["resolved_questions"]) == limits.RESOLVED_QUESTIONS


@pytest.mark.parametrize("transport", ["stdio", "headers", "sessions"])
def test_callers_are_isolated(connect, serve_http, transport):
    tools = "--tools=questions,core"
    if transport == "stdio":
        one, two = (connect(over_stdio, tools, "--browser-open=false") for _ in "12")
    elif transport == "headers":
        url, name = serve_http(tools), {"x-agent-identity": "same"}
        one, two = (connect(over_http, url, name | {"x-agent-session-id": n}) for n in "12")
        assert "x-agent-identity" in connect(over_http, url).call("hitl_wait").error()
    else:
        url = serve_http(tools)
        one, two = (connect(over_http, url, mode="legacy") for _ in "12")
    _, ids = ask(one)
    assert two.ask().waiting
    assert two.call("hitl_wait").value()["pending_questions"] == []
    assert "not one of your" in two.call("hitl_get_question", question_id=ids[0]).error()
    assert "not one of your" in two.call("hitl_submit_answers", answers={ids[2]: True}).error()
    two.call("hitl_cancel_questions", cancel_all=True).value()
    assert len(one.call("hitl_get_pending_questions").value()["pending_questions"]) == 5
