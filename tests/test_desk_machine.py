"""Whatever happens to a request, in whatever order, it has exactly one outcome."""

from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, rule

from human_intervention_mcp.answers import Submission
from human_intervention_mcp.form import NoReply, Reply
from human_intervention_mcp.ticket import AlreadyEnded, Origin
from tests.support.clock import PERSON, ClockedDesk

ORIGINS = st.sampled_from([Origin("ann", "tool", "same"), Origin("bob", "tool", "same")])


class DeskMachine(RuleBasedStateMachine):
    tickets = Bundle("tickets")
    clock = None

    @initialize(allowed=st.sampled_from([0, 100]), host=st.sampled_from([None, 60, 1500]))
    def start(self, allowed, host):
        self.clock = ClockedDesk(response_timeout_seconds=allowed, host_timeout_seconds=host)
        self.allowed, self.host = allowed, host
        self.opened, self.first_outcome, self.sent, self.held = {}, {}, {}, {}
        self.endings = Counter()
        self.clock.desk.observers.append(lambda ticket: self.endings.update([ticket]))

    @rule(target=tickets, origin=ORIGINS)
    def ask(self, origin):
        ticket = self.clock.open(origin)
        assert ticket.is_open  # a kept draft is never an answer
        self.opened[ticket] = self.clock.loop.now
        return ticket

    @rule(ticket=tickets, text=st.sampled_from(["yes", "no"]))
    def answer(self, ticket, text):
        answering = (ticket.answer, Submission("answered", {"message": [text]}, PERSON))
        if ticket.is_open:
            self.clock.do(*answering)
            self.sent[ticket] = text
        else:
            with pytest.raises(AlreadyEnded):
                self.clock.do(*answering)

    @rule(ticket=tickets)
    def cancel(self, ticket):
        if ticket not in self.held:  # a held request has no call to cancel
            self.clock.do(self.clock.desk.abandon, ticket)

    @rule(ticket=tickets, by_typing=st.booleans())
    def extend(self, ticket, by_typing):
        before = ticket.deadline or 0
        self.clock.do(
            *((ticket.save_draft, {"message": ["draft"]}) if by_typing else (ticket.extend,))
        )
        assert (ticket.deadline or 0) >= before

    @rule(seconds=st.sampled_from([1, 49, 50, 99, 1000]))
    def wait(self, seconds):
        self.clock.advance(seconds)

    @rule(ticket=tickets)
    def return_pending(self, ticket):
        if ticket.is_open and self.host:
            self.clock.do(self.clock.desk.hold, ticket)
            self.held[ticket] = None

    @rule(origin=ORIGINS)
    def rejoin(self, origin):
        now, own = self.clock.loop.now, [t for t in self.held if t.origin == origin]
        ticket = self.clock.do(self.clock.desk.rejoin, origin)
        if ticket:
            assert ticket in own  # so only to its caller, and only once
            del self.held[ticket]
        else:
            assert not any(t.is_open or now < (t.deadline or now + 1) for t in own)

    @invariant()
    def one_outcome(self):
        for ticket, opened in self.opened.items():
            assert self.endings[ticket] == (not ticket.is_open)
            assert (ticket.id in self.clock.desk.open_tickets) == ticket.is_open
            if ticket.outcome:
                assert self.first_outcome.setdefault(ticket, ticket.outcome) is ticket.outcome
            # Whoever was told "Sent" is the outcome, and nobody else ever is.
            reply = ticket.outcome.note if isinstance(ticket.outcome, Reply) else None
            assert reply == self.sent.get(ticket)
            age = self.clock.loop.now - opened
            if ticket.outcome == NoReply("timeout"):
                assert 0 < self.allowed <= age
            if ticket.is_open and self.allowed:
                assert self.clock.loop.now < ticket.deadline
                if not self.host or self.host > self.allowed:  # no repeated call can wait longer
                    assert age < max(self.allowed, self.host or 0)

    def teardown(self):
        if self.clock:
            self.clock.close()


TestDeskMachine = DeskMachine.TestCase
TestDeskMachine.settings = settings(max_examples=100, stateful_step_count=30)
