"""Hosts with a short fixed limit: the call returns `pending`, and its repeat rejoins."""

import pytest

from tests.support.agent import over_http
from tests.support.samples import saved


@pytest.mark.parametrize("allowed", [900, 0])
def test_one_tab_and_the_answer_arrives_on_the_repeated_call(connect, allowed):
    agent = connect(host_timeout_seconds=0.3, response_timeout_seconds=allowed)
    first = agent.ask()
    assert first.value()["status"] == "pending"
    assert "Repeat this call" in first.value()["message"]
    second = agent.ask()
    assert second.url == first.url
    assert second.value()["status"] == "pending"
    assert first.post("answered", message="meanwhile").status_code == 200
    assert agent.ask(question_title="Another").value()["status"] == "pending"
    assert agent.ask().value()["message"] == "meanwhile"
    again = agent.ask()
    assert again.url != first.url
    assert again.value()["status"] == "pending"


def test_only_the_same_caller_rejoins(connect, serve_http):
    url = serve_http("--host-timeout-seconds=0.3")
    ann, bob = (connect(over_http, url, {"x-agent-identity": name}) for name in ("ann", "bob"))
    asking = ann.ask()
    assert asking.value()["status"] == "pending"
    asking.post("answered", message="for ann")
    assert bob.ask().value()["status"] == "pending"
    assert ann.ask().value()["message"] == "for ann"


def test_repeating_does_not_outlast_the_response_timeout(connect):
    agent = connect(host_timeout_seconds=0.3, response_timeout_seconds=0.6)
    values = [agent.ask().value()]
    while values[-1]["status"] == "pending":
        values.append(agent.ask().value())
        assert len(values) < 6
    assert values[-1]["metadata"] == {"timed_out": True}


def test_a_caller_that_cannot_be_told_from_others_does_not_rejoin(connect, serve_http):
    agent = connect(over_http, serve_http("--host-timeout-seconds=0.3"))
    assert "x-agent-identity" in agent.ask().error()


@pytest.mark.parametrize(("now", "status"), [("the plan", "reviewed"), ("another plan", "pending")])
def test_a_held_approval_is_only_for_the_content_that_was_seen(connect, now, status):
    agent = connect(host_timeout_seconds=0.3, tools="review")
    review = {
        "title": "T",
        "items": [{"id": "a", "title": "A", "path": str(saved("p", "the plan"))}],
    }
    asking = agent.call("request_review", **review)
    assert asking.value()["status"] == "pending"
    asking.post("reviewed", item0="0")
    saved("p", now)
    assert agent.call("request_review", **review).value()["status"] == status
