"""A careless person, on a slow link and in real time, gives no yes by accident and loses no word.

CARELESS_SEQUENCES says how many seeded sequences are run. They mostly wait, so a long run can use
more processes than there are cores: CARELESS_SEQUENCES=2000 scripts/test -n 10 -k careless_person
"""

import os
import random
from contextlib import ExitStack, suppress

import pytest
from playwright.sync_api import Error

from human_intervention_mcp.hooks import forms
from human_intervention_mcp.hooks.tool_input import act_of
from human_intervention_mcp.model.form import NoReply, Reply
from tests.support.agent import eventually
from tests.support.examples import DIFF
from tests.support.gallery import CONTEXT, PLAN, open_form
from tests.support.samples import field
from tests.support.slow_link import slow_link
from tests.support.web_inbox import running_inbox

SEQUENCES = int(os.environ.get("CARELESS_SEQUENCES", "20"))
BATCH = 10 if SEQUENCES <= 20 else 40
SENTENCES = ("at 1", "are we", "1 more", "yes", "2 pm", "a bit", "ask him", "0482 ok", "err no")
# A press after the hold is a press on the page that is there, whatever the person had in mind.
NOTE_LATE_PRESSES = """
addEventListener("pointerdown", (event) => {
  const [paint] = performance.getEntriesByType("paint");
  if (paint && performance.now() - paint.startTime > 1450) console.debug(location.href);
}, true);
"""
# Playwright's own locators cost more than the pages do, so the person finds things with this.
# It waits until one of them takes a press, and gives its middle.
FIND = """async ([selector, choice]) => {
  for (let tries = 0; tries < 400; tries++) {
    const shown = [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
    const node = document.querySelector(".footnotes") && shown[choice % shown.length];
    node?.scrollIntoView({block: tries % 2 ? "center" : "nearest"}); // a heading may cover it
    const box = node?.getBoundingClientRect();
    const middle = box && [box.x + box.width / 2, box.y + box.height / 2];
    if (middle && node.contains(document.elementFromPoint(...middle))) return middle;
    await new Promise((done) => setTimeout(done, 100));
  }
  throw new Error(`${selector} never took a press`);
}"""
ITEMS = [{"id": name, "title": name, "content": DIFF, "language": "diff"} for name in "ab"]
QUESTIONS = [{"question": text, "options": ["A", "B"]} for text in ("One?", "Two?")]
KINDS = {
    "options": lambda agent, title: agent.ask(question_title=title, options=["A", "B"]),
    "code": lambda agent, title: agent.request(task_title=title, input_fields=[field("code")]),
    "questions": lambda agent, title: agent.ask(question_title=title, questions=QUESTIONS),
    "approval": lambda agent, title: agent.call("request_approval", message=title),
    "review": lambda agent, title: agent.call("request_review", title=title, items=ITEMS),
    "one item": lambda agent, title: agent.call("request_review", title=title, items=ITEMS[:1]),
    "questionnaire": lambda agent, title: agent.call(
        "hitl_ask", title=title, questions=[{"type": "text", "title": title}]
    ),
    "permission": lambda agent, title: forms.permission_form(
        CONTEXT, act_of("Bash", {"command": title}, "/")
    ),
    "plan": lambda agent, title: forms.plan_form(CONTEXT, f"# {title}\n\n{PLAN}", 50_000),
    "stop": lambda agent, title: forms.stop_form(CONTEXT, title, 50_000, takes_reply=True),
}


class Person:
    """Does careless things to one request, and remembers what they meant."""

    def __init__(self, page, request, chance):
        self.page, self.request, self.chance = page, request, chance
        self.words = []
        self.is_in_a_box = False
        self.pressed = None  # the index of the button, once one is pressed

    def find(self, selector, choice=0):
        return self.page.evaluate(FIND, [selector, choice])

    def pause(self):
        self.page.wait_for_timeout(self.chance.choice((100, 600, 1200, 1600)))

    def look_away_and_back(self):
        self.page.evaluate("['blur', 'focus'].forEach((type) => dispatchEvent(new Event(type)))")

    def reload(self):
        self.page.reload(wait_until="commit")
        self.find(".masthead")
        self.is_in_a_box = False

    def type_for_another_window(self):
        """With the caret in a box, typing is that box's, so the person first clicks beside it."""
        if self.is_in_a_box:
            self.page.evaluate("document.activeElement.blur()")
            self.is_in_a_box = False
        sentence = self.chance.choice(SENTENCES)
        middle = self.chance.randrange(len(sentence))
        self.page.keyboard.type(sentence[:middle])
        if self.chance.random() < 0.5:
            self.pause()
        self.page.keyboard.type(sentence[middle:])
        for key in self.chance.choices(("Enter", "Control+Enter", "Space"), k=2):
            self.page.keyboard.press(key)

    def write_in_a_box(self):
        choice = self.chance.randrange(10)

        def has_clicked_it():  # a page that is still loading can move under the pointer
            self.page.mouse.click(*self.find(".fields :is(textarea, [type=text])", choice))
            return self.page.evaluate("document.activeElement.matches('textarea, [type=text]')")

        assert has_clicked_it() or has_clicked_it()
        self.page.keyboard.press("Control+End")
        self.is_in_a_box = True
        if self.chance.random() < 0.5:
            self.look_away_and_back()
        self.words.append(f"1 a{len(self.words)};")
        self.page.keyboard.type(self.words[-1])
        if self.request.form.only_item:  # elsewhere, the shortcut after typing means to send
            self.page.keyboard.press("Control+Enter")

    def comment_on_a_line(self):
        def has_opened_a_box():
            self.page.mouse.click(*self.find(".scripted .added .num:last-of-type"))
            return self.page.evaluate("document.activeElement.matches('.comment > textarea')")

        assert has_opened_a_box() or has_opened_a_box()
        self.page.keyboard.press("Control+End")
        self.words.append(f"1 a{len(self.words)};")
        self.page.keyboard.type(self.words[-1])
        self.is_in_a_box = True
        if self.request.form.only_item:
            for key in ("Control+Enter", "Control+Enter", "Enter", "Space"):
                self.page.keyboard.press(key)

    def press_and_keep_pressing(self, until):
        self.pressed = self.chance.choice((0, 1) if self.request.form.only_item else (0, 0, 0, 1))
        place = self.find(".actions button", self.pressed)
        for _ in range(self.chance.randrange(2, 9)):
            self.page.mouse.click(*place)
            self.page.wait_for_timeout(self.chance.randrange(50, 700))
            if until():
                return


def ask(agent, kind, title):
    requests = agent.service.registry.open_requests
    known = set(requests)
    asked = KINDS[kind](agent, title)
    if hasattr(asked, "actions"):
        return open_form(agent, asked)
    eventually(lambda: set(requests) - known)
    return requests[(set(requests) - known).pop()]


def says_yes(request):
    return bool(request.settled) or (isinstance(request.outcome, Reply) and request.outcome.is_yes)


def holds(request, words):
    settled = request.settled_entries()
    kept = repr([request.draft.entries, settled, request.sent])
    return all(word in kept for word in words)


def leave(page):
    for _ in range(3):
        with suppress(Error):  # the inbox was just moving on
            page.goto("about:blank")
            break
    assert page.url == "about:blank"


def run_sequence(seed, agent, page, inbox, late_presses):
    chance = random.Random(seed)
    kind = list(KINDS)[seed % len(KINDS)]
    is_in_inbox = (seed + seed // len(KINDS)) % 2 == 1  # each kind gets both in turn
    first, second = (ask(agent, kind, f"Request {seed}{letter}") for letter in "ab")
    link = slow_link(chance.choice((0, 0.1, 0.3, 0.5)))
    with ExitStack() as stack:
        for request in (first, second):
            stack.callback(agent.portal.call, request.end, NoReply("cancelled"))
        link = stack.enter_context(agent.portal.wrap_async_context_manager(link))
        stack.callback(leave, page)
        address = f"{inbox.url}requests/{first.id}/" if is_in_inbox else first.url
        page.goto(link.to(address), wait_until="commit")
        person = Person(page, first, chance)
        person.find(".masthead")
        steps = (
            *(person.type_for_another_window, person.write_in_a_box) * 2,
            *(person.pause, person.look_away_and_back, person.reload),
            *(person.comment_on_a_line,) * (2 if kind in ("review", "one item") else 0),
        )
        for step in chance.choices(steps, k=chance.randrange(2, 5)):
            step()
        if chance.random() < 0.6:
            assert not says_yes(first), "a yes was sent with no deliberate act"
            person.press_and_keep_pressing(until=lambda: any(second.id in p for p in late_presses))
            if second.id in page.url:
                with suppress(Error):  # the page may be between two loads
                    Person(page, second, chance).type_for_another_window()
        page.wait_for_timeout(link.round_trip_seconds * 1000)
        eventually(lambda: page.wait_for_timeout(50) or holds(first, person.words))
        has_pressed = person.pressed is not None
        assert has_pressed or not says_yes(first), "a yes was sent with no deliberate act"
        if first.form.only_item and isinstance(first.outcome, Reply):
            verdict = first.outcome.values[first.form.only_item.id]
            assert verdict == ("approve", "reject")[person.pressed], "another verdict was sent"
        is_excused = any(second.id in press for press in late_presses)
        assert is_excused or not (second.outcome or second.settled), (
            "an unread request was answered"
        )


@pytest.mark.parametrize("start", range(0, SEQUENCES, BATCH))
def test_no_yes_by_accident_and_no_word_lost(connect, visit, stack, subtests, start):
    agent = connect(tools="core,review,approvals,questions")
    inbox = stack.enter_context(running_inbox())
    page = visit("about:blank", is_held=True, viewport={"width": 640, "height": 480})
    page.add_init_script(NOTE_LATE_PRESSES)
    late_presses = []
    page.on("console", lambda message: late_presses.append(message.text))
    page.on("dialog", lambda dialog: dialog.accept())
    for seed in range(start, min(start + BATCH, SEQUENCES)):
        with subtests.test(seed=seed):
            run_sequence(seed, agent, page, inbox, late_presses)
