"""Past each limit the refusal is cheap: the server runs under a cap on memory and on CPU time."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil

from human_intervention_mcp.config import limits
from human_intervention_mcp.page import view
from tests.support.agent import PATIENCE, over_stdio, text_of, web
from tests.support.samples import bomb, field, saved

MORE_MEMORY = 600_000_000
MORE_CPU_SECONDS = 20


def capped(connect):
    before = set(psutil.Process().children())
    arguments = ("--browser-open=false", "--tools=core,review,approvals")
    agent = connect(over_stdio, *arguments, env={"MALLOC_ARENA_MAX": "1"})
    [server] = set(psutil.Process().children()) - before
    server.rlimit(psutil.RLIMIT_AS, (server.memory_info().vms + MORE_MEMORY,) * 2)
    server.rlimit(psutil.RLIMIT_CPU, (int(sum(server.cpu_times()[:2])) + MORE_CPU_SECONDS,) * 2)
    return agent


def test_what_an_agent_sends(connect):
    agent = capped(connect)
    saved("bomb.png", "").write_bytes(bomb(100_000))
    with open("huge", "wb") as sparse:
        sparse.truncate(10**11)
    for name, value in (
        ("question_title", "x" * (limits.TITLE_CHARS + 1)),
        ("question_markdown", "[" * 5_000_000),
        ("question_markdown", "x" * 25_000_000),
        ("working_directory", "x" * (limits.PATH_CHARS + 1)),
        ("terminal_output", "\x1b[" * limits.TERMINAL_CHARS),
        ("options", ["x"] * 500_000),
        ("options", ["x" * (limits.LABEL_CHARS + 1)]),
        ("options", "[" * 100_000),
        ("input_fields", [field("a", pattern="(a{999}){999}")] * 50_000),
        ("input_fields", [field("a", pattern="(a{9999}){9999}")]),
        ("input_fields", [field("a", pattern="a" * (limits.PATTERN_CHARS + 1))]),
        ("screenshot", "bomb.png"),
        ("screenshot", "huge"),
        ("screenshot", "/dev/zero"),
        ("screenshot", {"data": "A" * 12_000_000}),
    ):
        assert name in agent.ask(**{name: value}).error()
    item = {"title": "T", "content": "x" * limits.REVIEW_ITEM_SIZE}
    for items in (
        [item | {"id": str(number)} for number in range(6)],
        [{"id": "a", "title": "T", "content": "\n" * (limits.REVIEW_LINES + 1)}],
        [{"id": "a", "title": "T", "path": "huge"}],
    ):
        assert "items" in agent.call("request_review", title="T", items=items).error()
    assert "questions" in agent.call("ask_user", questions=["?"] * (limits.QUESTIONS + 1)).error()
    big_input = {"x": "x" * limits.TOOL_INPUT_CHARS}
    assert "toolInput" in agent.call("request_approval", message="?", toolInput=big_input).error()
    inflating = f"[a]: http://a.test/{'x' * 25_000}\n\n" + "[a] " * 6_000
    assert len(agent.ask(question_markdown=inflating).get().content) < 500_000


def test_what_a_browser_sends(connect):
    asking = capped(connect).ask(input_fields=[field("n", "number")])
    page = text_of(
        asking.post("answered", field0="9" * 10**6, message="x" * (limits.ANSWER_CHARS + 1))
    )
    assert "at most 400 characters" in page
    assert "at most 2,000,000 characters" in page
    assert asking.post("answered", x=["1"] * limits.POSTED_FIELDS).status_code == 400
    for data, problem in ((bomb(100_000), "pixels"), (bytes(31_000_000), "over 30 MB")):
        assert problem in web.post(asking.url + "pictures", content=data).json()["problem"]
    assert asking.waiting


def test_markdown_that_is_slow_to_render_does_not_stall_other_calls(agent, monkeypatch):
    rendering, may_finish, render = threading.Event(), threading.Event(), view.render_markdown

    def slow(text, deadline):
        if text == "slow":
            rendering.set()
            assert may_finish.wait(PATIENCE)
        return render(text, deadline)

    monkeypatch.setattr(view, "render_markdown", slow)
    with ThreadPoolExecutor() as pool:
        loading = pool.submit(agent.ask(question_markdown="slow").get)
        assert rendering.wait(PATIENCE)
        other = agent.ask()
        assert other.waiting
        assert other.answer("declined")["status"] == "declined"
        may_finish.set()
        assert loading.result().status_code == 200


def test_every_fixed_limit_is_in_the_docs(pytestconfig):
    table = (pytestconfig.rootpath / "docs/limits.md").read_text()
    stated = set(re.findall(r"\d[\d,]*\d|\d", table))
    fixed = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert {name for name, value in fixed.items() if f"{value:,}" not in stated} == set()
