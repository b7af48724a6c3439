import json

import pytest

import human_intervention_mcp
from tests.support.agent import QUESTION, line_with, process, web
from tests.support.samples import ANSWERING, field, program


@pytest.mark.parametrize(
    ("tool", "arguments", "entries", "status", "printed"),
    [
        ("hitl_confirm", {"message": "Go?"}, {"status": "accept"}, 0, '"accept"'),
        ("hitl_confirm", {"message": "Go?"}, {"status": "decline"}, 1, '"decline"'),
        ("hitl_ask", {"message": "Name?"}, {"status": "answered", "text": "Sam"}, 0, "Sam\n"),
    ],
)
def test_the_exit_status_is_0_only_for_a_yes_or_an_answer(
    tool, arguments, entries, status, printed
):
    with process("call", tool, "-", "--browser-open=false") as script:
        script.stdin.write("\ufeff" + json.dumps(arguments))
        script.stdin.close()
        url = line_with(script.stderr, "Waiting for your answer").split()[-1]
        assert "Attach pictures" not in web.get(url).text
        assert web.post(url, data=entries).status_code == 200
        assert printed in script.stdout.read()
        assert script.wait() == status


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (
            ["hitl_confirm", '{"message": "?", "default": true, "timeout_seconds": 0.1}'],
            1,
            "timed_out",
        ),
        (["hitl_confirm", '{"message": "?"}', "--browser-reach-timeout-seconds=0.1"], 1, "reached"),
        (["hitl_confirm", "{"], 2, "not JSON"),
        (["hitl_confirm", "{}"], 2, "message is required"),
        (["hitl_wait", "{}"], 2, "Use: request_human_action"),
        (
            ["ask_operator", json.dumps(QUESTION | {"input_fields": [field("k", "secret")]})],
            2,
            "Use password",
        ),
    ],
)
def test_silence_and_bad_usage(arguments, status, said):
    with process("call", *arguments, "--browser-command=false") as script:
        assert said in "".join(script.communicate())
        assert script.returncode == status


def test_call_and_acall_need_no_server(home, monkeypatch, portal):
    monkeypatch.setenv("BROWSER", program(home / "person", ANSWERING))
    assert human_intervention_mcp.call("ask_operator", **QUESTION)["message"] == "person"
    assert portal.call(lambda: human_intervention_mcp.acall("hitl_collect", message="?")) == ""
    with pytest.raises(human_intervention_mcp.ToolError, match="question_title is required"):
        human_intervention_mcp.call("ask_operator")
