"""Typing that was meant for another window acts on no request, and deliberate keys still do."""

import pytest
from textual.events import AppBlur, AppFocus, Paste

from human_intervention_mcp.inbox.terminal import aim, rendering, stray
from human_intervention_mcp.inbox.terminal.app import QueueScreen
from human_intervention_mcp.model.form import Code
from tests.support.agent import web
from tests.support.samples import field, program

OFF = "Shortcuts are off"
ITEMS = [{"id": name, "title": name, "content": "x"} for name in "abc"]


def keys(sentence):
    return ["space" if character == " " else character for character in sentence]


@pytest.fixture
def pause(in_inbox, monkeypatch):
    """Bring back the guard, on a clock that moves only when this is called."""
    now = [0]
    monkeypatch.setattr(stray, "GUARD_SECONDS", 1.5)
    for module in (aim, stray):
        monkeypatch.setattr(module, "monotonic", lambda: now[0])
    return lambda: now.append(now.pop() + 60)


def leave_and_return(terminal):
    terminal.app.post_message(AppBlur())
    terminal.app.post_message(AppFocus())


@pytest.mark.parametrize("start", ["early", "returning", "letter", "no such option", "paste"])
def test_no_pause_turns_the_shortcuts_on_again(agent, in_inbox, pause, start):
    asking = agent.ask(options=["A", "B"])

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        if start != "early":
            pause()
        if start == "returning":
            leave_and_return(terminal)
        if start == "paste":
            terminal.app.post_message(Paste("hello"))
        else:
            terminal.burst({"letter": "x", "no such option": "7"}.get(start, "1"))
        await terminal.sees(OFF)
        pause()
        await terminal.press("1", "ctrl+s", "enter")
        assert asking.waiting
        assert "(•)" not in terminal.text
        await terminal.press("tab", "2")
        assert OFF not in terminal.text
        await terminal.press("ctrl+s")
        await terminal.sees("Nothing is waiting")

    assert [option["id"] for option in asking.value()["selected_options"]] == ["B"]
    assert asking.value()["message"] == ""


def test_only_a_box_that_was_clicked_takes_typing_and_takes_all_of_it(agent, in_inbox, pause):
    asking = agent.request(input_fields=[field("code")])

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press(*keys("see you"), "enter")
        terminal.burst_click("#field0 Input")
        terminal.burst("1", "ctrl+s")
        await terminal.sees("only just appeared")
        pause()
        terminal.burst("2")
        leave_and_return(terminal)
        terminal.burst("3")
        terminal.app.post_message(AppBlur())
        terminal.burst("4", "ctrl+s")
        await terminal.sees("Nothing is waiting")

    assert asking.value()["input_values"] == {"code": "1234"}


def test_a_new_request_takes_no_press(agent, in_inbox, pause):
    asking = agent.request()

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        terminal.burst_click("#actions Button")
        await terminal.sees("only just appeared")
        await terminal.press("tab", "tab", "enter")
        await terminal.sees(OFF)
        assert asking.waiting
        pause()
        terminal.burst_click("#actions Button")
        await terminal.sees("Nothing is waiting")


def test_a_restored_draft_is_untouched_until_the_person_acts(agent, in_inbox):
    asking = agent.ask()
    web.post(asking.url + "draft", json={"message": ["earlier"]})

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("enter", "ctrl+s")
        await terminal.sees("you have not entered anything")
        assert asking.waiting
        await terminal.press("shift+tab", "ctrl+s")
        await terminal.sees("Nothing is waiting")

    assert asking.value()["message"] == "earlier"


def test_the_first_tab_goes_to_what_needs_an_answer(agent, in_inbox):
    fields = [field("why", required=False), field("code", required=True)]
    asking = agent.request(input_fields=fields)

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", "7", "ctrl+s")
        await terminal.sees("Nothing is waiting")

    assert asking.value()["input_values"]["code"] == "7"


@pytest.mark.parametrize(
    ("sentence", "said"), [("really good", "a shortcut opened the box"), ("all as said", OFF)]
)
def test_a_stray_sentence_sends_no_review(connect, in_inbox, sentence, said):
    asking = connect(tools="review").call("request_review", title="Review", items=ITEMS)

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press(*keys(sentence), "enter", "ctrl+g", "ctrl+s", "ctrl+s")
        await terminal.sees(said)

    assert asking.waiting


@pytest.mark.parametrize("sentence", ["not quite", "hi, how"])
def test_a_stray_sentence_in_the_queue_opens_nothing(agent, in_inbox, sentence):
    assert agent.ask().url

    @in_inbox
    async def _(terminal):
        await terminal.sees("1 waiting")
        await terminal.press(*keys(sentence), "escape", "enter", "1")
        await terminal.sees(OFF)
        assert isinstance(terminal.app.screen, QueueScreen)
        await terminal.press("tab")
        await terminal.open_first()


@pytest.mark.parametrize(
    ("kind", "pressed", "values"),
    [
        ("select", ["1", "2"], {"a": "x", "b": "y"}),
        ("select", ["tab", "1", "2", "tab", "1"], {"a": "y", "b": "x"}),
        ("multiselect", ["1", "2", "tab", "1"], {"a": ["x", "y"], "b": "x"}),
    ],
)
def test_where_digits_go(agent, in_inbox, kind, pressed, values):
    fields = [field("a", kind, options=["x", "y"]), field("b", "select", options=["x", "y"])]
    asking = agent.request(input_fields=fields)

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press(*pressed, "ctrl+s")
        await terminal.sees("Nothing is waiting")

    assert asking.value()["input_values"] == values


def test_approving_the_rest_leaves_out_a_commented_item_and_keeps_an_edit_in_view(
    connect, in_inbox, home, monkeypatch
):
    monkeypatch.setenv("EDITOR", program(home / "ed", "open(sys.argv[1], 'a').write('more')"))
    asking = connect(tools="review").call("request_review", title="Review", items=ITEMS)

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("e", "a", "k", "s")
        await terminal.sees("you wrote something here")
        await terminal.sees("(•) 1. Approve")
        await terminal.sees("+xmore")
        await terminal.press("j", "enter", *"hm", "tab", "ctrl+g")
        await terminal.sees("1 approved · 1 modified · 1 to change")
        await terminal.press("ctrl+s")
        await terminal.sees("Nothing is waiting")

    actions = [made["action"] for made in asking.value()["decisions"]]
    assert actions == ["modify", "reject", "approve"]


def test_an_error_goes_when_its_own_field_is_corrected(agent, in_inbox):
    assert agent.request(input_fields=[field("a", "number"), field("b", "number")]).url

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", "x", "tab", "x", "ctrl+s")
        await terminal.sees("B: Enter a number")
        await terminal.press("backspace", "1")
        await terminal.until(lambda: "B: Enter a number" not in terminal.text)
        assert "A: Enter a number" in terminal.text


@pytest.mark.parametrize(("sent", "is_unsent"), [("oh hi there", False), ("other", True)])
def test_after_the_end_it_says_what_was_not_sent(agent, in_inbox, sent, is_unsent):
    asking = agent.ask()

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", *"hi")
        asking.answer("answered", message=sent)
        await terminal.sees("answered elsewhere")
        await terminal.press("!")
        words = " ".join(terminal.text.split())
        assert "from now on is not saved" in words
        assert ("was not sent" in words) == is_unsent


def test_a_long_block_is_counted_and_blank_lines_do_not_hide_its_end():
    heading, body = rendering.block(Code("ls" + " \n" * 401 + "rm -r\n\nx", "", "Run")).renderables
    assert heading.plain == "Run (404 lines)"
    assert body.plain == "ls \n(400 blank lines)\nrm -r\n\nx"
    assert rendering.block(Code("ls", "", "Run")).renderables[0].plain == "Run"


def test_an_unanswered_question_is_asked_about_first(agent, in_inbox):
    questions = [{"question": name, "options": ["x", "y"]} for name in ("One?", "Two?")]
    asking = agent.ask(questions=questions)

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("1", "ctrl+s")
        await terminal.sees("1 question is unanswered")
        assert "Send anyway" in terminal.text
        assert "password" not in terminal.text
        assert asking.waiting
        await terminal.press("tab", "enter")
        await terminal.sees("Nothing is waiting")
