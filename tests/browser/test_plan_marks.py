"""What is selected in a plan is what is quoted, and it stays marked."""

import pytest
from playwright.sync_api import expect

from tests.support.gallery import long_plan, press

PLAN = """\
Ship it, and then ship it again.

Compare totals for a whole week before going on.

```sh
make deploy
```

Tell support.

The rest of the plan.
"""
# The place on the screen of the nth time that a word stands in the plan.
EDGES = """([word, nth]) => {
  const walker = document.createTreeWalker(document.querySelector(".plan"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    for (const { index } of walker.currentNode.data.matchAll(new RegExp(word, "g"))) {
      if (nth--) continue;
      const range = new Range();
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + word.length);
      const { left, right, top, height } = range.getBoundingClientRect();
      return [left + 1, right - 1, top + height / 2];
    }
  }
}"""


@pytest.fixture
def review(connect, visit):
    asking = long_plan(connect(tools="review"), PLAN)
    return asking, visit(asking.url)


def comment_by_dragging(page, first, last, nth=0):
    left, _, top = page.evaluate(EDGES, [first, nth])
    _, right, bottom = page.evaluate(EDGES, [last, nth])
    page.mouse.move(left, top)
    page.mouse.down()
    page.mouse.move(left + 30, top, steps=5)
    page.mouse.move(left + 30, top + 25, steps=10)  # where the button would be
    page.mouse.move(right, bottom, steps=10)
    page.mouse.up()
    page.locator("#comment-on-selection").click()
    page.keyboard.insert_text("Why?")


@pytest.mark.parametrize(
    ("first", "last", "words"),
    [
        ("then", "totals", "then ship it again. Compare totals"),
        ("going", "support", "going on. make deploy Tell support"),
    ],
)
def test_the_quote_is_what_was_dragged_over(review, first, last, words):
    asking, page = review
    comment_by_dragging(page, first, last)
    press(page, "Request changes")
    (comment,) = asking.value()["decisions"][0]["comments"]
    assert comment["quote"].split() == words.split()


def test_a_comment_stays_marked_until_it_is_emptied(review):
    _, page = review
    comment_by_dragging(page, "it", "it", nth=1)
    page.get_by_text("Draft saved").wait_for()
    page.reload()
    mark = page.locator(".plan mark")
    expect(mark).to_have_text(["it"])
    assert mark.evaluate("mark => mark.previousSibling.data") == "Ship it, and then ship "
    page.get_by_label("Comment on line 1").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("Delete")
    press(page, "Done")
    expect(mark).to_have_count(0)


def test_a_comment_on_a_paragraph_marks_the_paragraph(review):
    _, page = review
    page.locator(".plan p", has_text="Tell support").click()
    page.locator("#comment-on-selection").click()
    page.keyboard.insert_text("And sales.")
    expect(page.locator(".plan .commented")).to_have_text(["Tell support."])
