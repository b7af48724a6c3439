from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from rich.console import Console

from human_intervention_mcp.inbox.terminal import rendering
from human_intervention_mcp.model.form import Code
from human_intervention_mcp.page.highlight import code_html
from human_intervention_mcp.text.colouring import lexing_deadline
from tests.support.agent import QUESTION, eventually, process, raw_call, send, web

ENDLESS = "int a" + "\n" * 45_000 + "!"  # the C lexer takes hours over this


def test_a_lexer_that_runs_out_of_time_leaves_plain_text_and_the_next_one_works():
    lines = ENDLESS.split("\n")
    assert code_html(lines, "c", lexing_deadline() - 1.8).startswith("int a\n")
    assert code_html(["int"], "c", lexing_deadline()) == '<span class="k">int</span>'


@pytest.mark.needs("posix")
def test_the_server_answers_and_stops_while_a_lexer_is_stuck():
    with process("mcp", "--browser-open=false") as server, ThreadPoolExecutor() as pool:
        question = QUESTION | {"question_markdown": f"```c\n{ENDLESS}\n```"}
        pool.submit(web.get, raw_call(server, "ask_operator", question))
        eventually(psutil.Process(server.pid).children)
        [lexer] = psutil.Process(server.pid).children()
        send(server, id=9, method="ping")
        assert '"id":9' in server.stdout.readline()
        server.terminate()
        assert server.wait() == 0
    eventually(lambda: not lexer.is_running() or lexer.status() == psutil.STATUS_ZOMBIE)


def test_the_terminal_inbox_gives_up_on_a_lexer_too():
    slow = "int a" + "\n" * 5_000 + "!"
    console = Console(force_terminal=True, color_system="standard")
    with console.capture() as shown:
        console.print(rendering.markdown(f"```c\n{slow}\n```"))
        console.print(rendering.block(Code(slow, "c")))
        console.print(rendering.markdown("```python\nreturn 1\n```"))
    assert shown.get().count("int a") == 2
    assert "\x1b[35mreturn\x1b[0m" in shown.get()


def test_a_flood_of_invisible_characters_is_marked_in_a_page_of_its_own_size(connect):
    items = [{"id": "a", "title": "T", "content": "a\u200b" * 100_000}]
    page = connect(tools="review").call("request_review", title="T", items=items).get().text
    assert page.count("U+200B") == 200
    assert page.count("\ufffd") == 99_800
