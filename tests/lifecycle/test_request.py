"""What a request never changes: a finished question, a draft's meaning, an agent's time limit."""

from contextlib import closing
from dataclasses import replace

import pytest

from human_intervention_mcp.model.answers import InvalidAnswer, Submission
from human_intervention_mcp.model.caller import script
from human_intervention_mcp.model.form import NoReply, Responder, Settled, Text, note
from tests.support.clock import FORM, ORIGIN, PERSON, ClockedRegistry

NAME = Text(id="field0", label="Name")
CITY = Text(id="field1", label="City")


@pytest.fixture
def clock(stack):
    return stack.enter_context(closing(ClockedRegistry(host_timeout_seconds=5000)))


def opened(clock, origin=ORIGIN, **parts):
    return clock.do(clock.registry.open, replace(FORM, **parts), origin, clock.loop.now)


def answer(clock, request, **texts):
    entries = {name: [text] for name, text in texts.items()}
    clock.do(request.answer, Submission("answered", entries, PERSON))


def test_a_finished_question_is_not_overwritten(clock):
    request = opened(clock, fields=(NAME, CITY), takes_partial_answers=True)
    answer(clock, request, field0="Sam")
    with pytest.raises(InvalidAnswer):
        answer(clock, request, field0="Kim", field1="Oslo")
    with pytest.raises(InvalidAnswer):
        clock.do(request.settle, {"field0": Settled("cancelled", Responder("agent"))})
    assert request.is_open
    assert request.settled_entries() == {"field0": ["Sam"]}


def test_an_outcome_is_not_overwritten(clock):
    request = opened(clock)
    answer(clock, request, message="Yes")
    clock.do(request.end, NoReply("timeout"))
    assert request.outcome.note == "Yes"


def test_a_draft_is_restored_only_onto_the_same_fields(clock):
    earlier = opened(clock, fields=(NAME, CITY, note()))
    clock.do(earlier.save_draft, {"field0": ["Sam"], "field1": ["Oslo"]})
    clock.do(clock.registry.abandon, earlier)
    branch = replace(NAME, label="Branch to delete")
    entries = opened(clock, fields=(branch, CITY, note())).draft.entries
    assert "field0" not in entries
    assert entries["field1"] == ["Oslo"]
    assert "Sam" in entries["message"][0]


@pytest.mark.parametrize(
    "origin",
    [
        replace(ORIGIN, digest="other arguments"),
        replace(ORIGIN, tool="another tool"),
        replace(ORIGIN, conversation="another conversation"),
        replace(ORIGIN, caller=replace(ORIGIN.caller, directory="/another/project")),
    ],
)
def test_a_draft_is_restored_only_for_the_same_call(clock, origin):
    earlier = opened(clock)
    clock.do(earlier.save_draft, {"message": ["typed"]})
    clock.do(clock.registry.abandon, earlier)
    assert opened(clock, origin).draft.entries == {}
    assert opened(clock).draft.entries == {"message": ["typed"]}


@pytest.mark.parametrize("caller", [ORIGIN.caller, script()])
def test_an_agents_time_limit_is_never_extended(clock, caller):
    request = opened(clock, replace(ORIGIN, caller=caller), time_limit=30)
    clock.advance(29)
    clock.do(request.extend)
    clock.do(request.save_draft, {"message": ["typed"]})
    clock.do(request.keep_time_of, opened(clock))
    assert request.is_open
    clock.advance(1)
    assert request.outcome == NoReply("timeout")
