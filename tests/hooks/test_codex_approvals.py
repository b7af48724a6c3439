"""A page answers one of Codex's approvals through its daemon, of which this has a stand-in."""

import os

import pytest

from human_intervention_mcp.storage import records
from tests.support.agent import eventually, web
from tests.support.claude_hook import delivery_in, new_url
from tests.support.codex_daemon import COMMAND, ELICITATION, PATCH, Daemon
from tests.support.codex_hook import PROMPT, end_session, only_request, page_url, run, standing
from tests.support.samples import saved

pytestmark = pytest.mark.needs("posix")  # the daemon has a Unix socket

RULE = {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": ["make"]}}
TOOL = {"tool_name": "mcp__my_db__wipe", "tool_input": {"what": "all"}}
EDIT = "*** Begin Patch\n*** Update File: list.txt\n@@\n-pears\n+figs\n*** End Patch"


@pytest.fixture(autouse=True)
def daemon(home):
    with Daemon().serving(home) as daemon:
        yield daemon
        end_session()


def ask_command(daemon, script="make", **params):
    params = {"availableDecisions": ["accept", RULE, "cancel"], "cwd": os.getcwd(), **params}
    return daemon.ask(COMMAND, command=f"/bin/bash -lc {script}", **params)


def ask_tool(daemon, tool="wipe", kind="mcp_tool_call"):
    item = {"type": "mcpToolCall", "server": "my-db", "tool": tool, "arguments": {"what": "all"}}
    meta = {"codex_approval_kind": kind, "persist": ["session", "always"], "tool_name": tool}
    meta["tool_params"] = item["arguments"]
    return daemon.ask(ELICITATION, item, serverName="my-db", _meta=meta)


def ask_patch(daemon, new="figs"):
    path = os.path.abspath(saved("list.txt", "apples\nlimes\npears\n"))
    change = {"path": path, "kind": {"type": "update"}, "diff": f"@@ -3 +3 @@\n-pears\n+{new}\n"}
    return daemon.ask(PATCH, {"type": "fileChange", "changes": [change]})


ASKS = {
    "command": (ask_command, PROMPT),
    "tool": (ask_tool, TOOL),
    "patch": (ask_patch, {"tool_name": "apply_patch", "tool_input": {"command": EDIT}}),
}


def shown(daemon, kind="command", **payload):
    ask, prompt = ASKS[kind]
    ask(daemon)
    assert run("PermissionRequest", cwd=os.getcwd(), **prompt, **payload) == ""
    return page_url()


def press(url, button, note=""):
    """Return what the page says became of the answer."""
    with web.stream("GET", url + "events") as events:
        web.post(url, data={"status": button, "message": note})
        return delivery_in(events)


def messages(daemon):
    return [params["input"][0]["text"] for params in daemon.called("turn/start")]


@pytest.mark.parametrize(
    ("kind", "button", "result"),
    [
        ("command", "allow", {"decision": "accept"}),
        ("command", "allow_always", {"decision": RULE}),
        ("command", "deny", {"decision": "decline"}),
        ("patch", "allow_always", {"decision": "acceptForSession"}),
        ("tool", "deny", {"action": "decline", "content": None}),
        (
            "tool",
            "allow_always",
            {"action": "accept", "content": None, "_meta": {"persist": "session"}},
        ),
    ],
)
def test_a_button_sends_its_decision_and_the_note_as_a_message(daemon, kind, button, result):
    assert press(shown(daemon, kind), button, "Be quick") == "collected"
    assert daemon.answers == [(0, result)]
    assert messages(daemon) == ["Be quick"]


@pytest.mark.parametrize("kind", ["command", "tool"])
def test_after_deny_and_stop_a_page_asks_what_to_do_next(daemon, kind):
    url = shown(daemon, kind)
    assert press(url, "deny_stop", "Not that") == "collected"
    assert daemon.state == "idle"
    [left] = daemon.called("thread/inject_items")
    assert left["items"][0]["content"][0]["text"] == "Not that"
    assert messages(daemon) == []
    assert press(new_url(url), "answered", "Do this") == "collected"
    assert messages(daemon) == ["Do this"]


def test_a_message_in_the_terminal_withdraws_the_page_after_a_stop(daemon):
    url = shown(daemon)
    press(url, "deny_stop")
    new_url(url)
    run("UserPromptSubmit")
    assert eventually(lambda: not records.pending())


@pytest.mark.parametrize(
    ("button", "rival"), [("allow", "decline"), ("deny", "accept"), ("deny_stop", "accept")]
)
def test_an_answer_that_the_terminal_overtakes_is_not_used_nor_is_its_note(daemon, button, rival):
    daemon.rival = rival
    assert press(shown(daemon), button, "Be quick") == "ignored"
    assert daemon.called("turn/start") == daemon.called("thread/inject_items") == []


def test_an_answer_whose_note_is_refused_is_not_confirmed(daemon):
    daemon.refused.add("turn/start")
    assert press(shown(daemon), "deny", "Be quick") == "unconfirmed"


@pytest.mark.parametrize("end", ["terminal", "daemon"])
def test_a_page_is_withdrawn_and_answers_nothing(daemon, end):
    with web.stream("GET", shown(daemon) + "events") as events:
        if end == "terminal":
            daemon.settle(0, "accept")
        else:
            daemon.hang_up()
        words = "dealt with in the terminal" if end == "terminal" else "daemon has gone"
        assert words in events.read().decode()
    assert daemon.answers == []
    [joining] = daemon.called("thread/resume")
    assert set(joining) == {"threadId", "excludeTurns", "initialTurnsPage"}  # it sets nothing


def test_each_of_two_like_prompts_has_a_page_that_shows_and_answers_its_own(daemon):
    numbers = {folder: ask_command(daemon, cwd=folder) for folder in ("/srv/one", "/srv/two")}
    run("PermissionRequest", **PROMPT)
    first = page_url()
    run("PermissionRequest", **PROMPT)
    second = new_url(first)
    assert "/srv/one" in web.get(first).text
    assert "/srv/two" in web.get(second).text
    assert press(second, "allow") == "collected"
    assert daemon.answers == [(numbers["/srv/two"], {"decision": "accept"})]
    assert messages(daemon) == []
    run("PostToolUse", tool_use_id="item1", **PROMPT)
    run("UserPromptSubmit")
    assert press(first, "deny") == "collected"


def test_a_prompt_has_no_page_until_the_daemon_asks_a_person(daemon):
    run("PermissionRequest", **PROMPT)
    eventually(lambda: daemon.joined)
    assert not records.pending()
    ask_command(daemon, "'git push origin'", reason="It is ready.")
    assert only_request()["title"] == "Run git push"
    page = web.get(page_url()).text
    assert "It is ready." in page
    assert "in every conversation" in page


def test_an_automatic_review_never_has_a_page(daemon):
    run("PermissionRequest", **PROMPT)
    eventually(lambda: daemon.joined)
    run("PostToolUse", **PROMPT)
    eventually(lambda: not daemon.joined)
    assert not records.pending()
    assert len(standing()) == 1  # the hook's own marker


def test_our_own_tool_and_a_servers_question_are_left_to_the_terminal(daemon):
    ask_tool(daemon, "ask_operator")
    ask_tool(daemon, "other", kind=None)
    press(shown(daemon, "tool"), "allow")
    assert daemon.answers == [(2, {"action": "accept", "content": None})]


@pytest.mark.parametrize(
    "params", [{"networkApprovalContext": {"host": "example.com"}}, {"kind": "writeStdin"}]
)
def test_a_prompt_of_another_kind_is_a_notice(daemon, params):
    ask_command(daemon, **params)
    run("PermissionRequest", **PROMPT)
    assert "cannot answer this kind" in web.get(page_url()).text
    web.post(page_url(), data={"status": "acknowledged"})
    eventually(lambda: not daemon.joined)
    assert daemon.answers == []


@pytest.mark.parametrize("state", ["notLoaded", "active"])
def test_a_session_that_cannot_be_joined_gets_a_notice(daemon, state):
    daemon.state = state
    if state == "active":
        daemon.refused.add("thread/resume")
    assert "cannot be reached there" in web.get(shown(daemon)).text
    assert daemon.called("thread/resume") == []


def test_a_subagents_page_takes_no_note(daemon):
    daemon.thread = "a1"
    url = shown(daemon, agent_id="a1", agent_type="tester")
    assert 'name="message"' not in web.get(url).text
    assert press(url, "deny_stop") == "collected"
    assert press(new_url(url), "answered", "Do it yourself") == "collected"
    assert [params["threadId"] for params in daemon.called("turn/start")] == ["s1"]


def test_a_yes_to_a_patch_whose_file_has_changed_is_asked_again(daemon):
    url = shown(daemon, "patch")
    assert "apples" in web.get(url).text
    saved("list.txt", "melons\npears\n")
    web.post(url, data={"status": "allow"})
    again = new_url(url)
    assert "melons" in web.get(again).text
    assert daemon.answers == []
    assert press(again, "allow") == "collected"


def test_a_page_shows_the_patch_that_it_answers_whatever_its_hook_was_told(daemon):
    ask_patch(daemon, "dates")
    run("PermissionRequest", cwd=os.getcwd(), **ASKS["patch"][1])
    page = web.get(page_url()).text
    assert "dates" in page
    assert "figs" not in page


@pytest.mark.parametrize("is_running", [True, False])
def test_a_stop_says_what_still_runs(daemon, is_running):
    daemon.running = [{"itemId": "a", "command": "make all"}] if is_running else []
    run("Stop", last_assistant_message="Done.")
    page = web.get(page_url()).text
    assert ("Still working" in page, "make all" in page) == (is_running, is_running)
