"""Output to a pipe that has a narrow encoding, as every pipe has on Windows."""

import json

from tests.support.agent import PATIENCE, line_with, process, web

NARROW = {"PYTHONIOENCODING": "cp1252"}


def printed(*arguments):
    with process(*arguments, env=NARROW) as command:
        out, err = command.communicate(timeout=PATIENCE)
    return out + err


def test_any_text_is_printed():
    question = json.dumps({"question_title": "Tests ✓?", "question_markdown": "Say."})
    with process("call", "ask_operator", question, "--browser-open=false", env=NARROW) as call:
        url = line_with(call.stderr, "http://").split()[-1]
        assert "Tests ✓?" in printed("pending")
        web.post(url, data={"status": "answered", "message": "all ✓"})
        assert "all ✓" in call.communicate(timeout=PATIENCE)[0]
    assert "Tests ✓?" in printed("history")
    assert "'✓'" in printed("✓")
