"""A careless person, on a slow link and in real time, gives no yes by accident and loses no word.

CARELESS_SEQUENCES says how many seeded sequences are run. They mostly wait, so a long run can use
more processes than there are cores: CARELESS_SEQUENCES=2000 scripts/test -n 10 -k careless_person
"""

import os
import random
from contextlib import suppress

import pytest
from playwright.sync_api import Error

from human_intervention_mcp.hooks import forms
from human_intervention_mcp.hooks.tool_input import act_of
from human_intervention_mcp.model.form import NoReply, Reply
from tests.support.agent import PATIENCE, eventually
from tests.support.examples import DIFF
from tests.support.gallery import CONTEXT, PLAN, open_form
from tests.support.samples import field
from tests.support.slow_link import slow_link
from tests.support.web_inbox import running_inbox

SEQUENCES = int(os.environ.get("CARELESS_SEQUENCES", "18"))
BATCH = 9 if SEQUENCES <= 18 else 36
SENTENCES = (
    *("see you at 1", "are we done", "1 more thing", "yes please", "2 pm is ok"),
    *("a bit later", "ask Sam", "048213 is it", "err no"),
)
# A press after the hold is a press on the page that is there, whatever the person had in mind.
NOTE_LATE_PRESSES = """
addEventListener("pointerdown", (event) => {
  const [paint] = performance.getEntriesByType("paint");
  if (paint && performance.now() - paint.startTime > 1450) console.debug(location.href);
}, true);
"""
ITEMS = [{"id": name, "title": name, "content": DIFF, "language": "diff"} for name in "ab"]
QUESTIONS = [{"question": text, "options": ["A", "B"]} for text in ("One?", "Two?")]
KINDS = {
    "options": lambda agent, title: agent.ask(question_title=title, options=["A", "B"]),
    "code": lambda agent, title: agent.request(task_title=title, input_fields=[field("code")]),
    "questions": lambda agent, title: agent.ask(question_title=title, questions=QUESTIONS),
    "approval": lambda agent, title: agent.call("request_approval", message=title),
    "review": lambda agent, title: agent.call("request_review", title=title, items=ITEMS),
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
        self.has_pressed = False

    def pause(self):
        self.page.wait_for_timeout(self.chance.choice((100, 600, 1200, 1600)))

    def look_away_and_back(self):
        self.page.evaluate("['blur', 'focus'].forEach((type) => dispatchEvent(new Event(type)))")

    def reload(self):
        self.page.reload(wait_until="commit")
        self.page.locator("button.primary").wait_for()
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
        for key in self.chance.choices(("Enter", "Control+Enter", "Space"), k=3):
            self.page.keyboard.press(key)

    def write_in_a_box(self):
        boxes = self.page.locator(".fields > * :is(textarea, [type=text]):visible")
        self.chance.choice(boxes.all()).click()
        self.page.keyboard.press("Control+End")
        self.is_in_a_box = True
        if self.chance.random() < 0.5:
            self.look_away_and_back()
        self.words.append(f"w{self.chance.randrange(1000)} x{len(self.words)};")
        self.page.keyboard.type(self.words[-1])

    def press_and_keep_pressing(self, until):
        button = self.page.locator(".actions button").nth(self.chance.choice((0, 0, 0, 1)))
        button.click(trial=True)
        box = button.bounding_box()
        self.has_pressed = True
        for _ in range(self.chance.randrange(2, 12)):
            self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            self.page.wait_for_timeout(self.chance.randrange(50, 500))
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


def run_sequence(seed, agent, page, inbox, late_presses):
    chance = random.Random(seed)
    kind = list(KINDS)[seed % len(KINDS)]
    is_in_inbox = seed % 2 == 1
    first, second = (ask(agent, kind, f"Request {seed}{letter}") for letter in "ab")
    link = slow_link(chance.choice((0, 0.1, 0.3, 0.5)))
    with agent.portal.wrap_async_context_manager(link) as link:
        address = f"{inbox.url}requests/{first.id}/" if is_in_inbox else first.url
        page.goto(link.to(address), wait_until="commit")
        page.locator("button.primary").wait_for()
        person = Person(page, first, chance)
        steps = (
            *(person.type_for_another_window, person.write_in_a_box) * 2,
            *(person.pause, person.look_away_and_back, person.reload),
        )
        for step in chance.choices(steps, k=chance.randrange(2, 6)):
            step()
        if chance.random() < 0.6:
            assert not says_yes(first), "a yes was sent with no deliberate act"
            person.press_and_keep_pressing(until=lambda: any(second.id in p for p in late_presses))
            if second.id in page.url:
                with suppress(Error):  # the page may be between two loads
                    Person(page, second, chance).type_for_another_window()
        page.wait_for_timeout(link.round_trip_seconds * 1000)
        eventually(lambda: page.wait_for_timeout(50) or holds(first, person.words))
        assert person.has_pressed or not says_yes(first), "a yes was sent with no deliberate act"
        is_excused = any(second.id in press for press in late_presses)
        assert is_excused or not (second.outcome or second.settled), (
            "an unread request was answered"
        )
        page.goto("about:blank")
    for request in (first, second):
        agent.portal.call(request.end, NoReply("cancelled"))


@pytest.mark.parametrize("start", range(0, SEQUENCES, BATCH))
def test_no_yes_by_accident_and_no_word_lost(connect, visit, stack, start):
    agent = connect(tools="core,review,approvals,questions")
    inbox = stack.enter_context(running_inbox())
    page = visit("about:blank", is_held=True, viewport={"width": 640, "height": 480})
    page.add_init_script(NOTE_LATE_PRESSES)
    page.set_default_timeout(PATIENCE * 1000)
    late_presses = []
    page.on("console", lambda message: late_presses.append(message.text))
    page.on("dialog", lambda dialog: dialog.accept())
    for seed in range(start, min(start + BATCH, SEQUENCES)):
        try:
            run_sequence(seed, agent, page, inbox, late_presses)
        except BaseException as failure:
            failure.add_note(f"The seed was {seed}.")
            raise
