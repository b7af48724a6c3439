import pytest
from playwright.sync_api import expect

from tests.support.samples import field


@pytest.fixture
def open_still(visit):
    """Open a page whose clock stands still, and record each time that its form is submitted."""

    def prepare(page):
        page.add_init_script(
            "window.now = 0; performance.now = () => now;"
            "window.submits = 0; addEventListener('submit', () => submits++, true);"
        )

    return lambda asking: visit(asking.url, prepare)


def wait_out_the_guard(page):
    page.evaluate("now += 1500")


def sends(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return page.evaluate("submits") > 0


def test_two_keys_answer(agent, open_still):
    asking = agent.ask(options=["A", "B"])
    page = open_still(asking)
    expect(page.get_by_label("A", exact=True)).to_be_focused()
    expect(page.locator(".shortcuts")).to_contain_text("1–2 choose Ctrl Enter Send answer")
    wait_out_the_guard(page)
    assert not sends(page, "2", "Enter")
    assert sends(page, "Control+Enter")
    assert asking.value()["selected_options"][0]["id"] == "B"


def test_typing_meant_for_another_window_sends_nothing(agent, open_still):
    asking = agent.ask(options=["A"], input_fields=[field("name")])
    page = open_still(asking)
    assert not sends(page, "1", "Space", "Enter", "Control+Enter")
    wait_out_the_guard(page)
    page.evaluate("dispatchEvent(new Event('focus')); now += 1499")
    for control in (page.get_by_label("Name"), page.get_by_role("button", name="Decline")):
        control.focus()
        assert not sends(page, "Space", "Enter", "Meta+Enter")
    assert asking.waiting
    wait_out_the_guard(page)
    assert sends(page, "Enter")
    assert asking.value()["status"] == "declined"


def test_a_key_held_through_the_guard_sends_nothing(agent, open_still):
    page = open_still(agent.request(input_fields=[field("name")]))
    page.keyboard.down("Enter")
    wait_out_the_guard(page)
    page.keyboard.down("Enter")
    assert not sends(page)


def test_enter_that_confirms_a_composition_sends_nothing(agent, open_still):
    page = open_still(agent.request(input_fields=[field("name")]))
    wait_out_the_guard(page)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": "に", "selectionStart": 1, "selectionEnd": 1})
    assert not sends(page, "Control+Enter", "Enter")
    devtools.send("Input.insertText", {"text": "日本"})
    assert sends(page, "Enter")


@pytest.mark.parametrize(("risk", "sent"), [("medium", True), ("high", False), ("critical", False)])
def test_plain_enter_sends_only_from_one_line_at_low_risk(agent, open_still, risk, sent):
    page = open_still(agent.request(risk_level=risk, input_fields=[field("name")]))
    wait_out_the_guard(page)
    page.get_by_label("Note").focus()
    assert not sends(page, "1", "Enter")
    page.get_by_label("Name").focus()
    assert sends(page, "Enter") == sent


def test_without_javascript_enter_never_sends(connect, visit):
    asking = connect(host_timeout_seconds=9999).request(input_fields=[field("name")])
    page = visit(asking.url, java_script_enabled=False)
    page.get_by_label("Name").press("Enter")
    page.get_by_role("button", name="Decline").click()
    assert asking.value()["status"] == "declined"
