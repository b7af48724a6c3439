"""A press that was meant for whatever was on the screen before does not land on a button."""

from tests.support.hands import STILL, Hands


def click_where_done_is(page):
    box = page.locator("button.primary").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_a_new_page_takes_neither_a_click_nor_a_key(agent, visit):
    asking = agent.request()
    page = visit("about:blank", lambda page: page.add_init_script(STILL), is_held=True)
    animations = page.context.new_cdp_session(page)
    animations.send("Animation.setPlaybackRate", {"playbackRate": 0})
    page.goto(asking.url)
    person = Hands(page)
    click_where_done_is(page)
    assert not person.sends("Tab")
    person.at("button.primary", "focus()")
    assert not person.sends("Space", "Enter")
    animations.send("Animation.setPlaybackRate", {"playbackRate": 10})
    page.get_by_role("button", name="Decline").click()
    assert asking.value()["status"] == "declined"


def test_a_tab_that_is_being_uncovered_takes_no_click(agent, visit):
    asking = agent.request()
    page = visit(asking.url, lambda page: page.add_init_script(STILL))
    set_hidden = """(value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }"""
    page.evaluate(set_hidden, True)
    click_where_done_is(page)
    assert not Hands(page).sends()
    page.evaluate(set_hidden, False)
    page.get_by_role("button", name="Decline").click()
    assert asking.value()["status"] == "declined"
