from contextlib import closing
from dataclasses import replace

import pytest

from human_intervention_mcp.answers import Submission
from human_intervention_mcp.config.settings import ServerSettings
from human_intervention_mcp.form import NoReply
from human_intervention_mcp.tools.call import Call, Caller
from tests.support.clock import FORM, ORIGIN, PERSON, ClockedDesk

TYPED = {"message": ["typed"]}


@pytest.fixture
def clocked(stack):
    return lambda **settings: stack.enter_context(closing(ClockedDesk(**settings)))


def test_without_a_host_limit_the_deadline_is_fixed(clocked):
    clock = clocked()
    ticket = clock.open()
    clock.advance(899)
    clock.do(ticket.extend)
    clock.do(ticket.save_draft, TYPED)
    assert ticket.is_open
    clock.advance(1)
    assert ticket.outcome == NoReply("timeout")


def test_a_response_timeout_of_0_is_no_limit(clocked):
    clock = clocked(response_timeout_seconds=0)
    ticket = clock.open()
    clock.advance(10**7)
    assert ticket.is_open


def test_typing_and_more_time_move_the_deadline_up_to_the_hosts_limit(clocked):
    clock = clocked(host_timeout_seconds=2000)
    ticket = clock.open()
    clock.advance(880)
    clock.do(ticket.save_draft, TYPED)
    assert ticket.seconds_left == 120
    clock.do(ticket.extend)
    assert ticket.deadline == 1900
    clock.do(ticket.extend)
    assert (ticket.deadline, ticket.can_extend) == (1990, False)


@pytest.mark.parametrize(
    ("answered_at", "repeated_at", "delivered"),
    [(100, 899, True), (100, 901, False), (899, 920, True)],
)
def test_a_held_answer_expires_with_its_request(clocked, answered_at, repeated_at, delivered):
    clock = clocked(host_timeout_seconds=60)
    ticket = clock.open()
    clock.do(clock.desk.hold, ticket)
    clock.advance(answered_at)
    clock.do(ticket.save_draft, TYPED)
    clock.do(ticket.answer, Submission("answered", TYPED, PERSON))
    clock.advance(repeated_at - answered_at)
    assert clock.do(clock.desk.rejoin, ORIGIN) is (ticket if delivered else None)
    assert clock.open().draft.entries == ({} if delivered else TYPED)


def test_a_request_that_is_asked_afresh_keeps_the_time_that_was_added(clocked):
    clock = clocked(host_timeout_seconds=5000)
    earlier = clock.open()
    clock.do(earlier.extend)
    clock.advance(1000)

    def ask_afresh():
        call = Call(clock.desk, ServerSettings(), ORIGIN, Caller("id", "agent"), 0, None, {})
        return call.reopen_if_changed(earlier, replace(FORM, title="Changed"))

    afresh = clock.do(ask_afresh)
    clock.advance(1)
    assert (earlier.outcome, afresh.outcome, afresh.deadline) == (NoReply("outdated"), None, 1800)
