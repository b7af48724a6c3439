"""Every button of every tool's page, the result that it gives, and whether that is a yes.

Each button is pressed on a form that is filled in, so a no that lets a value through fails.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from unittest.mock import ANY

import pytest

from human_intervention_mcp.config.toolsets import TOOL_SETS
from human_intervention_mcp.storage import records
from tests.support.agent import ACTION, PATIENCE, QUESTION, buttons_at, eventually, press
from tests.support.samples import field

YES, NO = 0, 1  # as the exit status of `call`
NOTE = {"message": "My note"}


@dataclass
class Page:
    tool: str
    arguments: dict
    entries: dict
    results: dict  # by a button's label: the exit status and the result
    name: str = ""


def status(name, **values):
    return {"status": name, **NOTE, **values, "metadata": {"timed_out": False}}


def review(name, *decisions, **counts):
    summary = dict.fromkeys(("approved", "modified", "rejected", "skipped"), 0) | counts
    return status(name, decisions=list(decisions), summary={"total": len(decisions), **summary})


def review_page(name, entries, exit_status, second, **counts):
    """A review whose first item is approved, so that the second decides whether it is a yes."""
    items = [{"id": key, "title": key, "content": "old"} for key in "ab"]
    made = review("reviewed", {"id": "a", "action": "approve"}, {"id": "b", **second}, **counts)
    results = {
        "Submit review": (exit_status, made),
        "Can't review": (NO, review("blocked")),
        "Decline": (NO, review("declined")),
    }
    entries = NOTE | {"item0": "0"} | entries
    return Page("request_review", {"title": "T", "items": items}, entries, results, name)


def response(name, answers=(), **more):
    by = {"respondedBy": {"channel": "browser"}, "respondedAt": ANY}
    return {"requestId": ANY, "status": name, "answers": list(answers), **by, **NOTE, **more}


TEXT_RESULTS = {"Send answer": (YES, "Sam"), "Cancel": (NO, {"action": "cancel"})}
PAGES = [
    Page(
        "request_human_action",
        ACTION | {"input_fields": [field("otp")]},
        NOTE | {"field0": "048213"},
        {
            "Done": (YES, status("completed", input_values={"otp": "048213"})),
            "I'm blocked": (NO, status("blocked", input_values={})),
            "Decline": (NO, status("declined", input_values={})),
            "Need more context": (NO, status("need_more_context", input_values={})),
            "Abort task": (NO, status("abort_task", input_values={})),
        },
    ),
    Page(
        "ask_operator",
        QUESTION | {"options": ["A", "B"]},
        NOTE | {"options": "1"},
        {
            "Send answer": (
                YES,
                status("answered", selected_options=[{"id": "B", "label": "B", "value": "B"}]),
            ),
            "Can't answer": (NO, status("blocked", selected_options=[])),
            "Decline": (NO, status("declined", selected_options=[])),
        },
    ),
    review_page("approve", {"item1": "0"}, YES, {"action": "approve"}, approved=2),
    review_page(
        "modify",
        {"item1": "1", "item1-content": "new"},
        YES,
        {"action": "modify", "modified_content": "new"},
        approved=1,
        modified=1,
    ),
    review_page(
        "reject",
        {"item1": "2", "item1-reason": "Wrong"},
        NO,
        {"action": "reject", "reason": "Wrong"},
        approved=1,
        rejected=1,
    ),
    review_page("skip", {"item1": "3"}, NO, {"action": "skip"}, approved=1, skipped=1),
    review_page("no verdict", {}, NO, {"action": "skip"}, approved=1, skipped=1),
    Page("hitl_collect", {"message": "Name?"}, {"text": "Sam"}, TEXT_RESULTS),
    Page("hitl_ask", {"message": "Name?"}, {"text": "Sam"}, TEXT_RESULTS),
    Page(
        "hitl_choose",
        {"message": "Where?", "choices": ["A", "B"], "default": "A"},
        NOTE | {"options": "1"},
        {
            "Send answer": (YES, {"selected": ["B"], "note": "My note"}),
            "Cancel": (NO, {"action": "cancel", "note": "My note"}),
        },
    ),
    Page(
        "hitl_confirm",
        {"message": "Go?", "default": True},
        {},
        {
            "Yes": (YES, {"action": "accept"}),
            "No": (NO, {"action": "decline"}),
            "Cancel": (NO, {"action": "cancel"}),
        },
    ),
    Page(
        "ask_user",
        {"questions": [{"question": "Which?", "options": ["A", "B"]}]},
        NOTE | {"question0": "1"},
        {
            "Send answers": (YES, response("answered", [{"question": "Which?", "answer": "B"}])),
            "Decline": (NO, response("declined")),
        },
    ),
    Page(
        "request_approval",
        {"message": "Push?"},
        NOTE,
        {
            "Approve": (YES, response("answered", approved=True)),
            "Decline": (NO, response("declined", approved=False)),
        },
    ),
]
QUESTIONNAIRE = {
    "Send answers": {"status": "answered", "answer": {"value": True}, "answered_by": "human"},
    "Cancel the rest": {"status": "cancelled", "reason": "the person cancelled"},
}
WITHOUT_A_PAGE = {
    *("hitl_wait", "hitl_get_pending_questions", "hitl_get_question"),
    *("hitl_submit_answers", "hitl_cancel_questions"),
}


@pytest.mark.parametrize(
    ("page", "button"),
    [
        pytest.param(page, button, id=", ".join(filter(None, (page.tool, page.name, button))))
        for page in PAGES
        for button in page.results
    ],
)
def test_the_result_and_whether_it_is_a_yes(cli, page, button):
    def person():
        [request] = eventually(records.pending)
        buttons = buttons_at(request.url)
        try:
            press(request.url, button, page.entries)
        except (AssertionError, KeyError):  # end the call, or the failure would wait for it
            press(request.url, list(buttons)[-1], {})
            raise
        return buttons

    flags = ("--browser-open=false", f"--response-timeout-seconds={PATIENCE}")
    with ThreadPoolExecutor() as pool:
        pressing = pool.submit(person)
        ran = cli("call", page.tool, json.dumps(page.arguments), *flags)
    assert set(pressing.result()) == set(page.results), "each needs a row"
    exit_status, result = page.results[button]
    printed = ran.out.removesuffix("\n") if isinstance(result, str) else json.loads(ran.out)
    assert (ran.status, printed) == (exit_status, result)


@pytest.mark.parametrize("button", QUESTIONNAIRE)
def test_a_questionnaire(connect, button):
    agent = connect(tools="questions")
    url = agent.call("hitl_ask", title="T", questions=[{"type": "boolean", "title": "Go?"}]).url
    assert set(buttons_at(url)) == set(QUESTIONNAIRE), "each needs a row"
    press(url, button, {"question0": "0"})
    resolved = agent.call("hitl_wait").value()["resolved_questions"]
    assert resolved == [{"question": ANY, **QUESTIONNAIRE[button]}]


def test_a_notice_has_returned_before_its_only_button_is_pressed(connect):
    asking = connect(tools="prompts").call("hitl_notify", message="Done.")
    assert asking.value() == {"acknowledged": True}
    assert set(buttons_at(asking.url)) == {"Dismiss"}
    press(asking.url, "Dismiss", {})
    assert eventually(lambda: not records.pending())


def test_every_tool_is_in_the_table():
    covered = {page.tool for page in PAGES} | {"hitl_notify"} | WITHOUT_A_PAGE
    assert covered == {tool for tools in TOOL_SETS.values() for tool in tools}
