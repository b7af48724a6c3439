"""Claude Code's hooks, as processes that are given the host's payloads."""

import json
import time

import pytest

from human_intervention_mcp.storage import records
from tests.hosts.terminal import eventually
from tests.support.agent import PATIENCE, text_of, web
from tests.support.claude_hook import COMMAND, ClaudeSession, decision_for, output_of

OPTIONS = [{"label": "Auth"}, {"label": "Logs"}]
QUESTIONS = {
    "questions": [
        {"question": "Extras?", "options": OPTIONS, "multiSelect": True},
        {"question": "First?", "options": OPTIONS},
        {"question": "Last?", "options": OPTIONS},
    ]
}
RULE = {
    "type": "addRules",
    "behavior": "allow",
    "rules": [{"toolName": "Bash", "ruleContent": "npm publish *"}],
    "destination": "localSettings",
}
OTHER_SUGGESTIONS = [{"type": "setMode", "mode": "acceptEdits"}, RULE | {"behavior": "deny"}]


@pytest.fixture
def session(stack, tmp_path):
    return ClaudeSession(stack, tmp_path)


def test_choices_own_words_and_the_note_all_reach_the_model(session):
    entries = {"question0": ["0", "1"], "question0-words": "small", "question1-words": "neither"}
    hook, url = session.ask("AskUserQuestion", QUESTIONS)
    decision = decision_for(hook, url, "answered", message="hurry", **entries)
    assert decision["updatedInput"] == QUESTIONS | {
        "answers": {"Extras?": "Auth, Logs", "First?": "neither"},
        "annotations": {
            "Extras?": {"notes": "small"},
            "First?": {"notes": "On the questions as a whole: hurry"},
        },
    }


@pytest.mark.parametrize("status", ["answered", "declined"])
def test_a_note_alone_reaches_the_model_and_chooses_nothing(session, status):
    decision = decision_for(*session.ask("AskUserQuestion", QUESTIONS), status, message="ask later")
    assert decision["behavior"] == "deny"
    assert decision["message"].endswith("ask later")


@pytest.mark.parametrize(
    ("entries", "mode"), [({"ask-before-edits": "on"}, "default"), ({}, "acceptEdits")]
)
def test_an_approved_plan_carries_its_edits_and_the_mode(session, entries, mode):
    hook, url = session.ask("ExitPlanMode", {"plan": "Old"})
    decision = decision_for(hook, url, "approve", **entries, **{"plan-edit": "New"})
    assert decision["updatedInput"] == {"plan": "New"}
    assert [change["mode"] for change in decision["updatedPermissions"]] == [mode]


@pytest.mark.parametrize(
    ("status", "more"), [("allow", {}), ("allow_always", {"updatedPermissions": [RULE]})]
)
def test_only_always_allow_saves_a_rule_and_only_the_one_shown(session, status, more):
    hook, url = session.ask(permission_suggestions=[*OTHER_SUGGESTIONS, RULE])
    assert "Bash(npm publish *)" in text_of(web.get(url))
    assert decision_for(hook, url, status) == {"behavior": "allow", **more}


def test_always_allow_needs_a_suggested_allow_rule(session):
    _, url = session.ask(permission_suggestions=OTHER_SUGGESTIONS)
    assert web.post(url, data={"status": "allow_always"}).status_code == 422


@pytest.mark.parametrize(
    ("sign", "delivery"),
    [
        (lambda session, before: session.call_starts(), "collected"),
        (lambda session, before: session.call_starts(at=before), "ignored"),
        (lambda session, before: session.call_ends("hook"), "collected"),
        (lambda session, before: session.call_ends("user_temporary"), "ignored"),
        (lambda session, before: None, "unconfirmed"),
    ],
)
def test_the_page_learns_whose_answer_was_used(session, sign, delivery):
    hook, url = session.ask()
    with web.stream("GET", url + "events") as events:
        before = time.time()
        decision_for(hook, url, "allow")
        sign(session, before)
        last = [line for line in events.iter_lines() if line.startswith("data:")][-1]
    assert json.loads(last.removeprefix("data:"))["delivery"]["kind"] == delivery


@pytest.mark.parametrize(
    "moves_on",
    [
        ClaudeSession.call_starts,
        lambda session: session.call_ends("user_reject"),
        lambda session: session.run("PostToolUse", tool_name="Bash", tool_input=COMMAND),
        lambda session: session.run("Stop", "--hooks=permissions"),
        lambda session: session.run("SessionEnd"),
    ],
)
def test_a_prompt_is_withdrawn_once_the_host_has_moved_on(session, moves_on):
    hook, _ = session.ask()
    moves_on(session)
    assert output_of(hook) == ""
    assert not records.pending()


def test_other_calls_agents_and_sessions_withdraw_nothing(session):
    session.call_starts(call="earlier")
    hook, url = session.ask()
    session.call_starts(call="written late", at=time.time() - 600)
    session.call_starts(call="b", given={"command": "ls"})
    session.run("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    session.run("PostToolUse", tool_name="Bash", tool_input=COMMAND, agent_id="helper")
    session.run("SessionEnd", session_id="two")
    assert decision_for(hook, url, "allow") == {"behavior": "allow"}


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_page_ends_with_its_hook(session, how):
    hook, _ = session.ask()
    getattr(hook, how)()
    hook.wait(PATIENCE)
    assert eventually(lambda: not records.pending())


def test_a_page_ends_when_the_host_stops_listening(session):
    hook, _ = session.ask()
    hook.stdout.close()
    assert eventually(lambda: not records.pending())


def test_a_stop_returns_at_once_and_the_next_message_withdraws_it(session):
    assert session.run("Stop", last_assistant_message="All **done**.") == ""
    [request] = eventually(records.pending)
    assert "All done." in text_of(web.get(request.url))
    assert session.run("UserPromptSubmit") == ""
    assert eventually(lambda: not records.pending())


@pytest.mark.parametrize(
    ("tool", "kinds"),
    [("mcp__any_name__ask_operator", "all"), ("Bash", "plans"), ("ExitPlanMode", "permissions")],
)
def test_our_own_tools_and_kinds_that_are_off_are_left_to_the_host(session, tool, kinds):
    payload = {"tool_name": tool, "tool_input": {"plan": "A plan"}}
    assert session.run("PermissionRequest", "--hooks", kinds, **payload) == ""
