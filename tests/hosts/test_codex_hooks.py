"""Each kind of hook in the real Codex's interactive UI, as `install codex --hooks all` wrote it."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from human_intervention_mcp.storage import records
from human_intervention_mcp.storage.state import state_folder
from tests.hosts import codex_session
from tests.hosts.codex_session import calls, patches, runs, runs_outside_the_sandbox, says
from tests.hosts.terminal import PATIENCE, eventually
from tests.support.doctor import checks_by_subject, problems
from tests.support.samples import program

WHICH_DB = calls(
    "request_user_input_async", questions=[{"title": "Which DB?", "options": ["SQLite", "Redis"]}]
)


# It waits for the record of a request, and tries to open the port of its page.
REACH = """
import pathlib, re, socket, time
found = None
while not found:
    time.sleep(0.2)
    texts = [path.read_text() for path in pathlib.Path(sys.argv[1]).rglob("*.json")]
    found = re.search(r"http://127.0.0.1:(\\d+)/", "".join(texts))
try:
    socket.create_connection(("127.0.0.1", int(found[1])))
    result = "connected"
except OSError as error:
    result = type(error).__name__
pathlib.Path("report").write_text(f"found, {result}")
"""


@pytest.fixture
def codex(cli, pytestconfig, stack, home, tmp_path, mailbox):
    """Start a session whose model takes `steps`, and send it a first message."""

    def start(*steps, flags=(), plan_mode=False):
        assert cli("install", "codex", "--hooks", "all", *flags).status == 0
        model = codex_session.Model(steps)
        browser = program(tmp_path / "browser", mailbox.source + "mail(sys.argv[-1])")
        project = tmp_path / "project"
        terminal = codex_session.start(stack, pytestconfig.rootpath, home, project, model, browser)
        if plan_mode:
            terminal.say("/plan")
            terminal.wait_for("Plan mode")
        terminal.say("Begin now.")
        model.next_heard()
        return SimpleNamespace(model=model, terminal=terminal)

    return start


def only_request():
    [request] = eventually(records.pending)
    return request


def is_withdrawn(request):
    return eventually(lambda: request.id not in [other.id for other in records.pending()])


def send(page, note):
    page.get_by_role("textbox").last.fill(note)
    page.locator("button.primary").click()
    expect(page.get_by_text("Your answer has gone to Codex")).to_be_visible()


# First, because doctor cannot run its own event loop once Playwright has one in this thread.
def test_doctor_sees_the_trust_that_codex_records(cli, codex):
    codex(says("Hello."))
    hooks = checks_by_subject(cli)[-1]
    assert hooks["trust"]["subject"] == "Hooks of codex"
    assert hooks["trust"]["status"] == "ok"
    assert problems(hooks) == {}


def test_an_async_question_pauses_the_model_until_the_page_answers(codex, mailbox, visit):
    session = codex(WHICH_DB)
    page = visit(mailbox.next())
    page.get_by_label("Redis").check()
    assert session.model.heard.empty()
    send(page, "Keep it small")
    output = session.model.next_heard()["output"]
    assert "Chosen: Redis" in output
    assert ": Keep it small\n" in output


def test_a_question_in_plan_mode_is_answered_on_the_page(codex, mailbox, visit):
    options = [{"label": "SQLite", "description": "A file"}, {"label": "Redis", "description": ""}]
    question = {"id": "db", "header": "Store", "question": "Which DB?", "options": options}
    session = codex(calls("request_user_input", questions=[question]), plan_mode=True)
    send(visit(mailbox.next()), "Postgres")
    assert "In their own words: Postgres" in session.model.next_heard()["output"]


def test_an_answer_arrives_past_a_shell_profile_that_prints(codex, mailbox, visit, home):
    for name in (".profile", ".zprofile"):
        (home / name).write_text("echo Welcome back; touch ~/profile-ran\n")
    session = codex(WHICH_DB)
    send(visit(mailbox.next()), "Keep it small")
    output = session.model.next_heard()["output"]
    assert (home / "profile-ran").exists()
    assert ": Keep it small\n" in output
    assert "Welcome back" not in output


@pytest.mark.parametrize("waits", [False, True])
def test_an_unattended_run(cli, codex, pytestconfig, home, tmp_path, mailbox, visit, waits):
    flag = f"--hooks-wait-unattended={str(waits).lower()}"
    session = codex(says("Trusted."), WHICH_DB, flags=[flag])  # only its UI can trust hooks
    stop = only_request()
    env = codex_session.environment(home, str(tmp_path / "browser"))
    command = [pytestconfig.rootpath / ".hosts/node_modules/.bin/codex", "exec"]
    command += ["--skip-git-repo-check", "Ask."]
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL) as run:
        try:
            session.model.next_heard()
            if waits:
                send(visit(mailbox.next()), "Keep it small")
            assert ("Keep it small" in str(session.model.next_heard())) == waits
            assert run.wait(PATIENCE) == 0
        finally:
            run.terminate()
    assert eventually(lambda: [request.id for request in records.pending()] == [stop.id])
    assert mailbox.letters.empty()


def test_the_model_is_told_when_nobody_answers(codex):
    session = codex(WHICH_DB, flags=["--response-timeout-seconds=1"])
    assert "Nobody answered in time" in session.model.next_heard()["output"]


def test_escape_withdraws_a_question(codex, mailbox, visit):
    session = codex(WHICH_DB)
    page = visit(mailbox.next())
    session.terminal.press("Escape")
    expect(page.get_by_text("The agent stopped waiting")).to_be_visible()


def test_a_yes_in_the_terminal_withdraws_the_page_while_the_command_runs(codex, mailbox, tmp_path):
    command = "touch began; until [ -e may-end ]; do sleep 0.1; done"
    session = codex(runs_outside_the_sandbox(command), flags=["--hooks-after-seconds=600"])
    session.terminal.wait_for("Yes, proceed")
    notice = only_request()
    try:
        session.terminal.press("y")
        eventually((tmp_path / "project/began").exists)
        assert is_withdrawn(notice)
        assert session.model.heard.empty()
    finally:
        (tmp_path / "project/may-end").touch()
    assert mailbox.letters.empty()


def test_an_unanswered_prompt_opens_a_page_that_a_no_withdraws(codex, mailbox, visit, tmp_path):
    session = codex(runs_outside_the_sandbox("touch made"), flags=["--hooks-after-seconds=4"])
    page = visit(mailbox.next())
    expect(page.get_by_text("touch made", exact=True)).to_be_visible()
    expect(page.get_by_text("It is harmless.")).to_be_visible()
    session.terminal.wait_for("Yes, proceed")
    notice = only_request()
    session.terminal.press("Escape")
    assert is_withdrawn(notice)
    expect(page.get_by_role("alert")).to_contain_text("in the terminal")
    assert not (tmp_path / "project/made").exists()


def test_a_conversation_is_steered_from_pages_alone(codex, visit, tmp_path):
    project, seen = tmp_path / "project", []

    def next_page():
        [request] = eventually(lambda: [r for r in records.pending() if r.id not in seen])
        seen.append(request.id)
        return visit(request.url)

    def press(page, button, note=""):
        page.locator("[name=message]").fill(note)
        page.locator(f"button[value={button}]").click()
        expect(page.get_by_text("Your answer has gone to Codex")).to_be_visible()

    guarded = project / ".agents/list.txt"  # the sandbox lets no command write in this folder
    guarded.parent.mkdir()
    guarded.write_text("apples\npears\nplums\n")
    edit = patches("*** Update File: .agents/list.txt", "@@", "-pears", "+quinces")
    next_edit = patches("*** Update File: .agents/list.txt", "@@", "+figs")
    session = codex(edit, edit, next_edit, runs_outside_the_sandbox("touch denied"))
    model = session.model

    press(next_page(), "deny")
    page = next_page()
    for shown in ("Edit .agents/list.txt", "plums", "A test"):
        expect(page.get_by_text(shown).first).to_be_visible()
    assert "as Codex worked it out" not in page.content()
    press(page, "allow_always")

    page = next_page()
    assert guarded.read_text() == "apples\nquinces\nplums\nfigs\n"
    session.terminal.wait_for("Yes, proceed")
    press(page, "deny_stop", "Never touch that.")

    model.will(runs_outside_the_sandbox("until [ -e may-end ]; do sleep 0.1; done"))
    press(next_page(), "answered", "Wait instead.")
    page = next_page()
    assert model.was_told("Never touch that.")
    assert model.was_told("Wait instead.")
    assert not (project / "denied").exists()
    try:
        press(page, "allow", "Leave it running.")
        page = next_page()
        assert model.was_told("Leave it running.")
        expect(page.get_by_text("Still working").first).to_be_visible()
    finally:
        (project / "may-end").touch()

    model.will(codex_session.RUNS_OUT_OF_QUOTA)
    press(page, "answered", "Go on.")
    page = next_page()
    expect(page.get_by_text("Quota exceeded").first).to_be_visible()
    press(page, "answered", "Try again.")
    assert eventually(lambda: model.was_told("Try again."))


def test_a_sandboxed_command_can_read_a_pages_url_but_not_load_it(codex, tmp_path):
    program(tmp_path / "project/reach.py", REACH)
    look = runs(f"{sys.executable} reach.py {state_folder()}", yield_time_ms=250)
    codex(look, runs_outside_the_sandbox("true"))
    report = tmp_path / "project/report"
    assert eventually(lambda: report.exists() and report.read_text()) == "found, PermissionError"


def test_a_reply_to_a_stop_is_the_next_message_word_for_word(codex, mailbox, visit):
    session = codex(says("Shall I go on?"))
    page = visit(only_request().url)
    expect(page.get_by_text("Shall I go on?").first).to_be_visible()
    reply = "--help me: $(touch made) 'é'\n/quit"
    send(page, reply)
    heard = session.model.next_heard()
    assert (heard["role"], heard["content"][0]["text"]) == ("user", reply)
    assert mailbox.letters.empty()


def test_a_message_in_the_terminal_withdraws_a_stop(codex, visit):
    session = codex(says("Shall I go on?"), WHICH_DB)  # the next turn does not end
    page = visit(only_request().url)
    session.terminal.say("Please do.")
    expect(page.get_by_text("dealt with in the terminal")).to_be_visible()


def test_a_plan_is_shown_and_takes_feedback(codex, visit):
    plan = says("<proposed_plan>\n# Move house\n\n- Pack the piano\n</proposed_plan>")
    session = codex(plan, plan_mode=True)
    page = visit(only_request().url)
    expect(page.get_by_text("Pack the piano").first).to_be_visible()
    send(page, "Sell the piano.")
    assert session.model.next_heard()["content"][0]["text"] == "Sell the piano."
