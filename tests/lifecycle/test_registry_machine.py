"""Whatever happens to a request, in whatever order, it has exactly one outcome."""

from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, rule

from human_intervention_mcp.lifecycle.request import AlreadyEnded
from human_intervention_mcp.model.answers import Submission
from human_intervention_mcp.model.caller import Caller, Origin
from human_intervention_mcp.model.form import NoReply, Reply
from tests.support.clock import PERSON, ClockedRegistry

ORIGINS = st.sampled_from(
    [Origin(Caller("ann"), "tool", "same"), Origin(Caller("bob"), "tool", "same")]
)


class RegistryMachine(RuleBasedStateMachine):
    requests = Bundle("requests")
    clock = None

    @initialize(allowed=st.sampled_from([0, 100]), host=st.sampled_from([None, 60, 1500]))
    def start(self, allowed, host):
        self.clock = ClockedRegistry(response_timeout_seconds=allowed, host_timeout_seconds=host)
        self.allowed, self.host = allowed, host
        self.opened, self.first_outcome, self.sent, self.held = {}, {}, {}, {}
        self.endings = Counter()
        self.clock.registry.observers.append(lambda request: self.endings.update([request]))

    @rule(target=requests, origin=ORIGINS)
    def ask(self, origin):
        request = self.clock.open(origin)
        assert request.is_open  # a kept draft is never an answer
        self.opened[request] = self.clock.loop.now
        return request

    @rule(request=requests, text=st.sampled_from(["yes", "no"]))
    def answer(self, request, text):
        answering = (request.answer, Submission("answered", {"message": [text]}, PERSON))
        if request.is_open:
            self.clock.do(*answering)
            self.sent[request] = text
        else:
            with pytest.raises(AlreadyEnded):
                self.clock.do(*answering)

    @rule(request=requests)
    def cancel(self, request):
        if request not in self.held:  # a held request has no call to cancel
            self.clock.do(self.clock.registry.abandon, request)

    @rule(request=requests, by_typing=st.booleans())
    def extend(self, request, by_typing):
        before = request.deadline or 0
        self.clock.do(
            *((request.save_draft, {"message": ["draft"]}) if by_typing else (request.extend,))
        )
        assert (request.deadline or 0) >= before

    @rule(seconds=st.sampled_from([1, 49, 50, 99, 1000]))
    def wait(self, seconds):
        self.clock.advance(seconds)

    @rule(request=requests)
    def return_pending(self, request):
        if request.is_open and self.host:
            self.clock.do(self.clock.registry.hold, request)
            self.held[request] = None

    @rule(origin=ORIGINS)
    def rejoin(self, origin):
        now, own = self.clock.loop.now, [t for t in self.held if t.origin == origin]
        request = self.clock.do(self.clock.registry.rejoin, origin)
        if request:
            assert request in own  # so only to its caller, and only once
            del self.held[request]
        else:
            assert not any(t.is_open or now < (t.deadline or now + 1) for t in own)

    @invariant()
    def one_outcome(self):
        for request, opened in self.opened.items():
            assert self.endings[request] == (not request.is_open)
            assert (request.id in self.clock.registry.open_requests) == request.is_open
            if request.outcome:
                assert self.first_outcome.setdefault(request, request.outcome) is request.outcome
            # Whoever was told "Sent" is the outcome, and nobody else ever is.
            reply = request.outcome.note if isinstance(request.outcome, Reply) else None
            assert reply == self.sent.get(request)
            age = self.clock.loop.now - opened
            if request.outcome == NoReply("timeout"):
                assert 0 < self.allowed <= age
            if request.is_open and self.allowed:
                assert self.clock.loop.now < request.deadline
                if not self.host or self.host > self.allowed:  # no repeated call can wait longer
                    assert age < max(self.allowed, self.host or 0)

    def teardown(self):
        if self.clock:
            self.clock.close()


TestRegistryMachine = RegistryMachine.TestCase
TestRegistryMachine.settings = settings(max_examples=100, stateful_step_count=30)
