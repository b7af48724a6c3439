"""The computer sleeps: the clock of deadlines runs on, and asyncio's stands still."""

from contextlib import closing

import pytest

from human_intervention_mcp.lifecycle import clock
from human_intervention_mcp.lifecycle.request import AlreadyEnded
from human_intervention_mcp.model.answers import Submission
from human_intervention_mcp.model.form import NoReply
from tests.support.clock import PERSON, ClockedRegistry


@pytest.fixture
def sleep(monkeypatch):
    def sleep(seconds):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + seconds)

    return sleep


def test_a_page_counts_the_sleep_and_still_takes_an_answer(connect, sleep):
    asking = connect(response_timeout_seconds=900).ask()
    assert asking.state()["seconds_left"] > 600
    sleep(300)
    assert 0 < asking.state()["seconds_left"] <= 600
    assert asking.answer("answered", message="awake")["message"] == "awake"


def test_a_deadline_that_passed_in_sleep_ends_the_call(connect, sleep):
    asking = connect(response_timeout_seconds=900).ask()
    assert asking.has_page
    sleep(900)
    assert asking.value()["metadata"] == {"timed_out": True}


@pytest.mark.parametrize(("seconds", "is_pending"), [(700, True), (4000, False)])
def test_a_call_returns_when_the_hosts_limit_passed_in_sleep(connect, sleep, seconds, is_pending):
    asking = connect(host_timeout_seconds=600, response_timeout_seconds=3600).ask()
    assert asking.has_page
    sleep(seconds)
    assert ("pending" in asking.text()) == is_pending


def test_an_answer_that_beats_the_late_timer_is_refused():
    with closing(ClockedRegistry()) as clocked:
        request = clocked.open()
        clocked.asleep += 900
        with pytest.raises(AlreadyEnded):
            clocked.do(request.answer, Submission("answered", {"message": ["late"]}, PERSON))
    assert request.outcome == NoReply("timeout")
