import pytest
from playwright.sync_api import expect

from tests.support.gallery import press
from tests.support.samples import picture, saved

QUESTIONS = [
    {"question": "Which DB?", "header": "DB", "options": [{"label": "Postgres"}, "SQLite"]},
    {"question": "Extras?", "options": ["Auth", "Logs"], "multiSelect": True},
    {"question": "Its name?"},
    "Anything else?",
]


@pytest.mark.parametrize("scripted", [True, False])
def test_options_own_words_and_unanswered_questions(agent, visit, scripted):
    asking = agent.call("ask_operator", questions=QUESTIONS)
    page = visit(asking.url, java_script_enabled=scripted)
    press(page, "Send answer")
    expect(page.get_by_role("alert")).to_contain_text("Choose an option")
    for label in ("SQLite", "Auth", "Logs"):
        page.get_by_label(label, exact=True).check()
    page.get_by_label("In your own words").first.fill("for now")
    page.get_by_label("Its name?").fill("cart")
    press(page, "Send answer")
    press(page, "Send anyway")
    assert asking.value()["answers"] == [
        {"question": "Which DB?", "selected": ["SQLite"], "note": "for now"},
        {"question": "Extras?", "selected": ["Auth", "Logs"], "note": ""},
        {"question": "Its name?", "selected": [], "note": "cart"},
        {"question": "Anything else?", "selected": [], "note": ""},
    ]


def test_pictures_and_previews_are_side_by_side(agent, visit):
    saved("a.png", "").write_bytes(picture((400, 300)))
    asking = agent.ask(
        options=[{"label": "A", "image": "a.png"}, {"label": "B", "preview": "**b**"}]
    )
    page = visit(asking.url)
    left, right = (card.bounding_box() for card in page.locator(".option").all())
    assert left["y"] == right["y"]
    expect(page.get_by_alt_text("Picture of A")).to_have_js_property("naturalWidth", 400)
    expect(page.locator(".preview strong")).to_have_text("b")
    assert asking.get("document").is_success


def test_a_changed_picture_is_asked_afresh(agent):
    saved("a.png", "").write_bytes(picture())
    asking = agent.ask(options=[{"label": "A", "image": "a.png"}])
    assert asking.waiting
    saved("a.png", "").write_bytes(picture(colour="red"))
    asking.post("answered", options="0")
    assert asking.progress.get().split()[-1] != asking.url


def test_bad_questions_are_named(agent):
    for arguments, message in (
        ({}, "question_title is required"),
        ({"questions": ["?"] * 9}, "at most 8"),
        ({"questions": [{"question": "?", "options": ["a", "a"]}]}, "twice"),
        (
            {"questions": [{"question": "?", "options": [{"label": "a", "image": "no.png"}]}]},
            "no.png",
        ),
    ):
        assert message in agent.call("ask_operator", **arguments).error()
