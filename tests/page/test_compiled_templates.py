from human_intervention_mcp.storage.state import state_folder
from tests.support.agent import QUESTION, process, raw_call, text_of, web


def first_page():
    with process("mcp", "--browser-open=false") as server:
        return text_of(web.get(raw_call(server, "ask_operator", QUESTION)))


def test_a_damaged_compiled_template_is_compiled_again():
    assert QUESTION["question_title"] in first_page()
    kept = list(state_folder().glob("templates/*"))
    assert kept
    for path in kept:
        path.write_bytes(path.read_bytes()[:20])
    assert QUESTION["question_title"] in first_page()
    assert max(path.stat().st_size for path in kept) > 20
