"""On every kind of page, careless reading and stray typing neither choose nor send."""

import random

import pytest

from tests.support.gallery import SCENES, SETTINGS
from tests.support.hands import STILL, Hands

SCROLL_KEYS = ("ArrowDown", "ArrowUp", "Space", "Shift+Space", "PageDown", "PageUp", "Home", "End")
STRAY_KEYS = (*"yesar129", "Space", "Enter", "Control+Enter", "ArrowDown", "Backspace")
CLOSED = ("sent", "timed-out", "connection-lost", "zoomed", "awaiting-collection")
TEXTS = "[...document.querySelectorAll('textarea, [type=text]')].map((box) => box.value.trim())"


def scroll(person, chance):
    person.scroll_to(chance.randrange(2000))


def press_scroll_keys(person, chance):
    person.pause().press(*chance.choices(SCROLL_KEYS, k=3))


def type_for_another_window(person, chance):
    person.page.evaluate(f"dispatchEvent(new Event('focus')); now += {chance.randrange(1500)}")
    person.press("x")
    for key in chance.choices(STRAY_KEYS, k=6):
        person.page.evaluate(f"now += {chance.randrange(900)}")
        person.press(key)


def reload(person, chance):
    person.reload()


@pytest.mark.parametrize("name", [name for name in SCENES if name not in CLOSED])
def test_nothing_is_chosen_or_sent(connect, visit, name):
    def open_page(url):
        return visit(
            url, lambda p: p.add_init_script(STILL), viewport={"width": 800, "height": 500}
        )

    person = Hands(SCENES[name](connect(**SETTINGS), open_page))
    person.page.evaluate("document.activeElement.blur()")  # a scene may have clicked into a box
    chance, choices, texts = random.Random(name), person.choices, person.page.evaluate(TEXTS)
    submits = person.page.evaluate("submits")
    steps = [scroll, press_scroll_keys, type_for_another_window] * 3 + [reload]
    chance.shuffle(steps)
    for step in steps:
        step(person, chance)
        if step is reload:
            submits = 0
        assert person.choices == choices, step.__name__
        assert person.page.evaluate(TEXTS) == texts, step.__name__
        assert person.page.evaluate("submits") == submits, step.__name__
