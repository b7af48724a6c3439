import pytest
from playwright.sync_api import expect

from human_intervention_mcp.config import limits
from tests.support.agent import text_of
from tests.support.gallery import press
from tests.support.samples import saved


@pytest.fixture
def agent(connect):
    return connect(tools="prompts,approvals", max_open_requests=1)


@pytest.mark.parametrize("tool", ["hitl_collect", "hitl_ask"])
def test_collect(agent, visit, tool):
    asking = agent.call(
        tool,
        message="Name?\nKeep it **short**.",
        validation_pattern="[a-z]+$",
        validation_message="Lower case only",
        strip_whitespace=True,
        default="A",
        step=2,
        total_steps=5,
        project_id="shop",
        context="For the URL",
        notes="Can change",
    )
    page = visit(asking.url)
    for text in ("Step 2/5", "shop", "For the URL", "Can change"):
        expect(page.get_by_text(text, exact=True)).to_be_visible()
    press(page, "Send answer")
    expect(page.get_by_role("alert")).to_contain_text("Lower case only")
    page.get_by_label("Your answer").fill(" cart ")
    press(page, "Send answer")
    assert asking.text() == "cart"


def test_a_path_of_the_wrong_type_is_refused_and_cancel_cancels(agent):
    asking = agent.call("hitl_collect", message="Where?", input_type="path", path_type="dir")
    assert "a folder that exists" in text_of(asking.post("answered", text=str(saved("f", ""))))
    assert asking.answer("cancel") == {"action": "cancel"}


def test_a_hostile_pattern_gets_a_verdict_and_a_broken_one_an_error(agent):
    for pattern in ("(", "a)(b", "(?=a)"):
        asking = agent.call("hitl_collect", message="?", validation_pattern=pattern)
        assert "validation_pattern is not a usable regular expression" in asking.error()
        assert not asking.has_page
    asking = agent.call("hitl_collect", message="?", validation_pattern="(a+)+$")
    assert asking.post("answered", text="a" * 5000 + "!").status_code == 422


def test_choose_one(agent, visit):
    options = [{"value": "pg", "label": "Postgres", "description": "Solid"}, "other"]
    asking = agent.call(
        "hitl_choose", message="?", options=options, default="pg", fuzzy_search=True
    )
    page = visit(asking.url)
    expect(page.get_by_label("Filter")).to_be_visible()
    press(page, "Send answer")
    assert asking.text() == "pg"


def test_choosing_all_or_none_invites_an_explanation(agent, visit):
    asking = agent.call("hitl_choose", message="?", choices=["x", "y"], multiple=True)
    page = visit(asking.url)
    invitation = page.get_by_text("a note saying why")
    expect(invitation).to_be_visible()
    page.get_by_label("x", exact=True).check()
    expect(invitation).to_be_hidden()
    press(page, "Select all")
    expect(invitation).to_be_visible()
    page.get_by_label("Note").fill("Both matter")
    press(page, "Send answer")
    assert asking.value() == {"selected": ["x", "y"], "note": "Both matter"}


def test_a_severe_confirmation_needs_a_typed_yes(agent, visit):
    asking = agent.call("hitl_confirm", message="Drop it?", severity="HIGH", timeout_seconds=9999)
    page = visit(asking.url)
    assert page.get_by_role("timer").inner_text()[:3] in ("14:", "15:")
    press(page, "Yes")
    expect(page.get_by_role("alert")).to_contain_text("Type the word yes")
    page.get_by_label("to confirm").fill("yes")
    press(page, "Yes")
    assert asking.value() == {"action": "accept", "timed_out": False}


def test_a_confirmation_that_defaults_to_yes_times_out_as_a_no(agent):
    asking = agent.call("hitl_confirm", message="Go?", default=True, timeout_seconds=0.05)
    assert asking.value() == {"action": "decline", "timed_out": True}


def test_a_notice_returns_at_once_stays_readable_and_uses_no_slot(connect, visit):
    agent = connect(tools="prompts", max_open_requests=1, response_timeout_seconds=0.05)
    notice = agent.call("hitl_notify", message="All **green**", title="Tests", level="success")
    assert notice.value() == {"acknowledged": True}
    assert agent.call("hitl_confirm", message="Outlast the timeout").value()["timed_out"]
    page = visit(notice.url)
    agent.portal.call(agent.service.registry.close)
    press(page, "Dismiss")
    expect(page.get_by_role("button", name="Dismiss")).to_be_hidden()
    expect(page.get_by_text("green", exact=True)).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_only_the_newest_notices_stay(agent):
    for number in range(limits.OPEN_NOTICES + 1):
        agent.call("hitl_notify", message=str(number)).value()
    titles = [request.form.title for request in agent.service.registry.open_requests.values()]
    assert (titles[0], len(titles)) == ("1", limits.OPEN_NOTICES)


def test_ask_user(agent, visit):
    questions = [{"question": "Licence?", "options": ["MIT"]}, {"question": "Name?"}]
    asking = agent.call("ask_user", questions=questions)
    page = visit(asking.url)
    page.get_by_label("Something else").check()
    page.get_by_label("Your answer").fill("GPL")
    page.get_by_label("Name?").fill("cart")
    press(page, "Send answers")
    assert asking.value()["answers"] == [
        {"question": "Licence?", "answer": "GPL"},
        {"question": "Name?", "answer": "cart"},
    ]
    assert asking.value()["respondedBy"] == {"channel": "browser"}


@pytest.mark.parametrize(("button", "status"), [("Approve", "answered"), ("Decline", "declined")])
def test_request_approval_shows_the_tool_plainly(agent, visit, button, status):
    command = 'echo "<b>"\nrm -r build'
    asking = agent.call(
        "request_approval", message="Run?", toolName="Bash", toolInput={"cmd": command}
    )
    page = visit(asking.url)
    assert page.locator(".code-block code").all_inner_texts() == ["Bash", command]
    press(page, button)
    assert (asking.value()["status"], asking.value()["approved"]) == (status, button == "Approve")
