"""The inbox keeps the page's rules: aimed keys, a deliberate yes, kept words and true reports."""

import asyncio

import httpx
import pytest

from human_intervention_mcp.inbox.terminal.remote import Remote
from tests.support.agent import web
from tests.support.samples import field

LONG = "\n\n".join(f"Paragraph {number}" for number in range(40))
ITEMS = [{"id": name, "title": name, "content": "x"} for name in "ab"]


def draft_of(asking):
    return web.get(asking.url + "document").json()["entries"]


def request_of(agent):
    [opened] = agent.service.registry.open_requests.values()
    return opened


@pytest.mark.parametrize("kind", [field("a", "boolean"), field("a", "select", options=["x", "y"])])
def test_scroll_keys_scroll_and_change_nothing(agent, in_inbox, kind):
    asking = agent.ask(question_markdown=LONG, input_fields=[kind])

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("1")
        await terminal.sees("out of view" if "options" in kind else "Shortcuts are off")
        for key in ("space", "down", "enter", "pagedown"):
            before = terminal.app.screen.query_one("#sheet").scroll_y
            await terminal.press(key)
            assert terminal.app.screen.query_one("#sheet").scroll_y > before
        await terminal.press(*["space"] * 4, "enter", "escape")
        await terminal.sees("1 waiting")

    assert draft_of(asking) == {}


def test_one_key_changes_neither_a_reason_nor_an_item_out_of_view(connect, in_inbox):
    asking = connect(tools="review").call("request_review", title="Review", items=ITEMS)

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("r", *"no", "shift+tab", "a", "1")
        await terminal.sees("you wrote something here")
        await terminal.press("j", "enter", *"hm", "escape")
        await terminal.sees("↳ hm")
        screen = terminal.app.screen
        screen.query_one("#message").styles.height = 80
        await terminal.pilot.pause()
        screen.query_one("#sheet").scroll_end(animate=False)
        await terminal.pilot.pause()
        await terminal.press("a")
        await terminal.sees("out of view")
        await terminal.press("ctrl+s", "enter")
        await terminal.sees("Sent:")

    first, second = asking.value()["decisions"]
    assert (first["reason"], second["action"]) == ("no", "reject")  # it has a comment


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ([], "you have not entered anything"),
        (["tab"], "you have not entered anything."),
        (["tab", *"no"], "a note can go with a yes or a no"),
        (["tab", *"no", "tab", "tab"], "the focus is on “I'm blocked”"),
    ],
)
def test_the_shortcut_never_guesses_a_yes(agent, in_inbox, keys, reason):
    asking = agent.request()

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press(*keys, "ctrl+s", "ctrl+s")
        await terminal.sees(f"Not sent: {reason}")

    assert asking.waiting


def test_at_high_risk_a_note_leaves_the_decision_to_a_button(agent, in_inbox):
    asking = agent.request(risk_level="high", input_fields=[field("code")])

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", "1", "tab", *"hm", "ctrl+s")
        await terminal.sees("a note can go with")
        assert asking.waiting
        await terminal.press("enter")
        await terminal.sees("Sent:")

    assert asking.value()["status"] == "completed"


@pytest.mark.parametrize(("tabs", "is_kept"), [(1, True), (2, False)])
def test_a_button_asks_before_it_drops_words(agent, in_inbox, tabs, is_kept):
    asking = agent.request(input_fields=[field("host")])

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", *"db1", "tab", "tab", "tab", "enter")
        await terminal.sees("would leave this out")
        await terminal.press(*["tab"] * tabs, "enter")
        await terminal.sees("Sent:")

    assert asking.value()["status"] == "blocked"
    assert ("db1" in asking.value()["message"]) == is_kept


def test_a_newer_draft_stays_and_leaving_warns(agent, in_inbox):
    asking = agent.ask()

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        web.post(asking.url + "draft?tab=phone&seen=0", json={"message": ["from the phone"]})
        await terminal.press("tab", "x")
        await terminal.sees("Another tab has a newer draft")
        await terminal.press("y", "escape")
        await terminal.sees("If you leave")
        await terminal.press("tab", "enter")
        await terminal.sees("1 waiting")

    assert draft_of(asking) == {"message": ["from the phone"]}


def test_a_failed_save_is_tried_again(agent, in_inbox, monkeypatch):
    asking = agent.ask()

    async def fail(*_):
        raise httpx.ConnectError("down")

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        with monkeypatch.context() as patch:
            patch.setattr(Remote, "save_draft", fail)
            await terminal.press("tab", "x")
            await terminal.sees("Draft not saved")
        await terminal.until(lambda: "Draft not saved" not in terminal.text)

    assert draft_of(asking) == {"message": ["x"]}


def test_a_password_warns_on_quitting_and_is_asked_for_again(agent, in_inbox):
    asking = agent.request(input_fields=[field("pin", "password")])

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", *"pw", "ctrl+q")
        await terminal.sees("If you leave")
        await terminal.press("enter", "escape", "tab", "enter")
        await terminal.sees("1 waiting")
        await terminal.open_first()
        await terminal.sees("Enter it again")

    assert draft_of(asking) == {"field0-typed": ["on"]}


@pytest.mark.parametrize(
    ("arrives", "can_ask", "said"),
    [(True, True, "Sent:"), (False, True, "Not sent"), (True, False, "could not be confirmed")],
)
def test_a_send_with_no_reply(agent, in_inbox, monkeypatch, arrives, can_ask, said):
    asking, answer = agent.ask(), Remote.answer

    async def drop(*arguments):
        if arrives and len(arguments) > 1:
            await answer(*arguments)
        raise httpx.ReadError("dropped")

    async def silence(remote):
        await asyncio.Event().wait()
        yield

    monkeypatch.setattr(Remote, "answer", drop)
    if not can_ask:
        monkeypatch.setattr(Remote, "state", drop)
        monkeypatch.setattr(Remote, "states", silence)

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", "x", "ctrl+s")
        await terminal.sees(said)

    assert asking.value()["message"] == "x" if arrives else asking.waiting


def test_a_lost_connection_stops_the_clock_and_the_answer_can_be_copied(
    agent, in_inbox, monkeypatch
):
    cut = asyncio.Event()

    async def states(remote):
        if not cut.is_set():
            yield await remote.state()
            await cut.wait()

    monkeypatch.setattr(Remote, "states", states)
    assert agent.ask().url

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", *"hi")
        await terminal.sees(" left")
        cut.set()
        await terminal.sees("connection was lost")
        assert " left" not in terminal.text
        await terminal.press("ctrl+o")
        assert terminal.app.clipboard.endswith("**Your answer**\n\nhi")
        cut.clear()
        await terminal.sees(" left")


def test_an_answer_awaits_collection_until_the_agent_comes_back(connect, in_inbox, monkeypatch):
    streamed, states = [], Remote.states

    async def watched(remote):
        async for state in states(remote):
            streamed.append(state)
            yield state

    agent = connect(tools="questions")
    agent.call("hitl_ask", title="Launch", questions=[{"type": "text", "title": "When?"}]).value()

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        monkeypatch.setattr(Remote, "states", watched)
        await terminal.press("tab", "x", "ctrl+s")
        await terminal.sees("Waiting for the agent to collect it: Launch")
        await terminal.until(lambda: streamed)  # or the page goes before the queue can follow it
        agent.call("hitl_wait").value()
        await terminal.sees("Sent: Launch")


def test_a_request_that_is_asked_afresh_says_why(agent, in_inbox):
    assert agent.ask().url
    opened = request_of(agent)
    opened.replaces = opened.form

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.sees("has changed since you last saw")


def test_the_locale_makes_a_number_ambiguous(agent, in_inbox, monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    asking = agent.request(input_fields=[field("count", "number")])

    @in_inbox
    async def _(terminal):
        await terminal.open_first()
        await terminal.press("tab", *"1.500", "ctrl+s")
        await terminal.sees("1500")

    assert asking.waiting
