import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.agent import QUESTION, process, raw_call
from tests.support.gallery import press
from tests.support.samples import field

CLIPBOARD = ["clipboard-read", "clipboard-write"]
FORM = {"options": ["A", "B"], "input_fields": [field("pin", "password"), field("key", "secret")]}


def fill_in(page):
    page.get_by_label("B", exact=True).check()
    page.get_by_label("Pin").fill("hunter2")
    page.get_by_label("Key").fill("hunter2")
    with page.expect_response(lambda reply: "half a" in (reply.request.post_data or "")):
        page.get_by_label("Note").fill("half a thought")


def expect_filled_in(page):
    expect(page.get_by_label("B", exact=True)).to_be_checked()
    expect(page.get_by_label("Note")).to_have_value("half a thought")


def test_the_draft_survives_a_reload_and_moves_to_another_device(agent, visit):
    asking, bodies = agent.ask(**FORM), []
    page = visit(asking.url, lambda page: page.on("request", lambda r: bodies.append(r.post_data)))
    fill_in(page)
    page.reload()
    expect_filled_in(page)
    page.close()
    expect_filled_in(visit(asking.url))
    assert "hunter2" not in str(bodies) + asking.get().text


@pytest.mark.parametrize(("how", "said"), [("timeout", "Time ran out"), ("cancel", "cancelled")])
def test_the_page_says_why_it_ended_and_a_repeat_has_the_draft(agent, visit, how, said):
    asking = agent.ask(**FORM)
    page = visit(asking.url, permissions=CLIPBOARD)
    fill_in(page)
    agent.expire() if how == "timeout" else asking.cancel()
    expect(page.get_by_role("alert")).to_contain_text(said, timeout=2000)
    expect(page.get_by_role("button", name="Send answer")).to_be_hidden()
    expect_filled_in(page)
    press(page, "Copy my answer")
    assert page.evaluate("navigator.clipboard.readText()") == (
        "## Which one?\n\n**Choose one**\n\n- B\n\n**Note to the agent**\n\nhalf a thought\n"
    )
    assert "half a thought" not in agent.ask(question_title="Another", **FORM).get().text
    repeated = agent.ask(**FORM)
    expect_filled_in(visit(repeated.url))
    assert repeated.waiting


def test_a_typed_yes_is_not_kept_for_the_repeat(agent, visit):
    agent.request(risk_level="critical", input_fields=[field("a", required=True)]).post(
        "completed", consent="yes"
    )
    agent.expire()
    repeated = agent.request(risk_level="critical", input_fields=[field("a", required=True)])
    expect(visit(repeated.url).get_by_label("to confirm")).to_have_value("")


@pytest.mark.parametrize(
    ("how", "said"), [("kill", "lost its connection"), ("terminate", "session ended")]
)
def test_the_agent_dies_while_the_person_writes(visit, how, said):
    with process("mcp", "--browser-open=false") as server:
        page = visit(raw_call(server, "ask_operator", QUESTION | FORM), permissions=CLIPBOARD)
        fill_in(page)
        getattr(server, how)()
        expect(page.get_by_role("alert")).to_contain_text(said, timeout=2000)
    expect_filled_in(page)
    press(page, "Copy my answer")
    assert "half a thought" in page.evaluate("navigator.clipboard.readText()")


def test_a_second_tab_hears_that_it_was_answered_elsewhere(agent, visit):
    asking = agent.ask(**FORM)
    page = visit(asking.url)
    fill_in(page)
    asking.answer("declined")
    expect(page.get_by_role("alert")).to_contain_text("answered elsewhere", timeout=2000)
    expect_filled_in(page)


# A routed request moves on only while the test is inside a Playwright call. So the next two tests
# wait on the page first, and only then on the agent.
@pytest.mark.parametrize(
    "fail", [lambda route: route.abort(), lambda route: route.fulfill(status=502, body="<p>Bad")]
)
def test_a_submit_that_fails_on_the_way_is_not_called_sent(agent, visit, fail):
    asking = agent.ask(**FORM)
    page = visit(asking.url)
    fill_in(page)
    page.route(asking.url, fail, times=1)
    press(page, "Send answer")
    expect(page.get_by_role("alert")).to_contain_text("did not get through")
    expect(page.get_by_role("heading", name="Sent", exact=True)).to_have_count(0)
    press(page, "Send answer")
    expect(page.locator(".receipt")).to_contain_text("half a thought")
    assert asking.value()["input_values"]["pin"] == "hunter2"


def test_an_answer_whose_reply_is_lost_is_still_called_sent(agent, visit):
    asking = agent.ask(**FORM)
    page = visit(asking.url)
    fill_in(page)
    page.route(asking.url, lambda route: (route.fetch(), route.abort()))
    press(page, "Send answer")
    expect(page.get_by_role("status")).to_contain_text("Sent")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert asking.value()["message"] == "half a thought"


def test_the_tab_closes_itself_where_that_is_allowed(agent, visit):
    asking, opener = agent.ask(), visit("about:blank")
    with opener.expect_popup() as opened:
        opener.evaluate("url => { open(url) }", asking.url)
    opened.value.wait_for_load_state()
    with opened.value.expect_event("close"):
        press(opened.value, "Decline")
    assert asking.value()["status"] == "declined"


def test_the_countdown_runs_and_more_time_needs_a_host_limit(agent, visit):
    page = visit(agent.ask().url)
    expect(page.get_by_role("timer")).not_to_have_text(page.get_by_role("timer").inner_text())
    expect(page.get_by_role("button", name="More time")).to_have_count(0)


@pytest.mark.parametrize("scripted", [True, False])
def test_more_time(connect, visit, scripted):
    page = visit(connect(host_timeout_seconds=1500).ask().url, java_script_enabled=scripted)
    page.get_by_label("Your answer").fill("kept")
    press(page, "More time")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"^24:"))
    expect(page.get_by_role("button", name="More time")).to_be_hidden()
    expect(page.get_by_label("Your answer")).to_have_value("kept")


def test_typing_even_a_password_keeps_the_deadline_away(connect, visit):
    page = visit(connect(response_timeout_seconds=40, host_timeout_seconds=999).ask(**FORM).url)
    page.get_by_label("Pin").fill("x")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"^(2:00|1:5\d)"))


def test_a_key_of_several_lines_is_pasted_whole(agent, visit):
    asking, key = agent.ask(**FORM), "BEGIN\nabc\nEND\n"
    page = visit(asking.url, permissions=CLIPBOARD)
    page.evaluate("key => navigator.clipboard.writeText(key)", key)
    page.get_by_label("Key").press("ControlOrMeta+v")
    expect(page.get_by_label("Key")).to_have_css("-webkit-text-security", "disc")
    press(page, "Send answer")
    assert Path(asking.value()["input_values"]["key"]["secret_file"]).read_text() == key


def test_more_tabs_than_a_port_has_connections(connect, visit):
    asking = connect(host_timeout_seconds=9999).ask()
    window = visit(asking.url).context
    for _ in range(6):
        page = window.new_page()
        with page.expect_response("**/events"):
            page.goto(asking.url)
    press(page, "Decline")
    assert asking.value()["status"] == "declined"
