"""More time is offered wherever no limit of a host or an agent forbids it."""

import pytest

from tests.support.agent import line_with, process, web


def gains_time(url):
    before = web.get(url + "state").json()
    after = web.post(url + "more-time", headers={"Accept": "application/json"}).json()["state"]
    gained = after["seconds_left"] > before["seconds_left"]
    assert before["can_extend"] == gained
    return gained


@pytest.mark.parametrize(
    ("settings", "arguments", "offered"),
    [
        ({"host_timeout_seconds": 60}, {}, True),
        ({"host_timeout_seconds": 60}, {"timeout_seconds": 300}, False),
        ({}, {}, False),
    ],
)
def test_under_a_host(connect, settings, arguments, offered):
    asking = connect(tools="prompts", **settings).call("hitl_confirm", message="?", **arguments)
    assert gains_time(asking.url) == offered


@pytest.mark.parametrize(
    ("command", "offered"),
    [
        (["demo"], True),
        (["call", "hitl_confirm", '{"message": "?"}'], True),
        (["call", "hitl_confirm", '{"message": "?", "timeout_seconds": 300}'], False),
    ],
)
def test_without_a_host(command, offered):
    with process(*command, "--browser-open=false") as child:
        url = line_with(child.stderr, "Waiting for your answer").split()[-1]
        assert gains_time(url) == offered
