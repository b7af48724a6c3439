"""The main job on Windows."""

import json
import shutil
import socket
import struct
import subprocess

from tests.support.agent import PATIENCE, address, line_with, over_stdio, process, web
from tests.support.samples import ANSWERING
from tests.wine.windows import COMMAND, DRIVE, OURS, run, script


def test_an_mcp_call_is_answered_in_a_browser(connect, visit):
    agent = connect(over_stdio, "--browser-open=false", command=COMMAND)
    asking = agent.ask(question_title="Tests ✓?", question_markdown="```python\nimport os\n```")
    page = visit(asking.url)
    assert "Tests ✓?" in page.title()
    page.get_by_role("textbox").fill("all ✓")
    assert asking.waiting
    page.get_by_role("button", name="Send").click()
    assert asking.value()["message"] == "all ✓"


def test_the_default_browser_opens_past_a_rundll32_in_the_project(connect, project, tools):
    shutil.copy(DRIVE / "windows/system32/hostname.exe", project / "rundll32.exe")
    browser = subprocess.list2cmdline(script(tools / "default.py", ANSWERING))
    handler = r"HKCR\http\shell\open\command"
    run("reg", "add", handler, "/ve", "/d", f'{browser} "%1"', "/f")
    assert connect(over_stdio, command=COMMAND).ask().value()["message"] == "default.py"


def test_a_page_outlasts_clients_that_reset(connect):
    asking = connect(over_stdio, "--browser-open=false", command=COMMAND).ask()
    for _ in range(100):
        with socket.create_connection(address(asking.url), PATIENCE) as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert asking.answer("answered", message="fine")["message"] == "fine"


def test_piped_output_holds_any_text():
    question = json.dumps({"question_title": "Tests ✓?", "question_markdown": "Say."})
    with process("call", "ask_operator", question, "--browser-open=false", command=COMMAND) as call:
        url = line_with(call.stderr, "http://").split()[-1]
        assert "Tests ✓?" in run(OURS, "pending")
        web.post(url, data={"status": "answered", "message": "all ✓"})
        assert "all ✓" in call.communicate(timeout=PATIENCE)[0]
    assert "Tests ✓?" in run(OURS, "history")
