"""The released hook command lines still show a page, and print the same decisions."""

import json
import re

import pytest

from tests.released import pins
from tests.released.hooks import CALLS, running_hook
from tests.support.agent import PATIENCE, text_of, web

# Our own sentences, around the person's words.
REASON = re.compile(r'("(?:message|permissionDecisionReason)": )("(?:[^"\\]|\\.)*")')
STOP = {"hook_event_name": "Stop", "last_assistant_message": "The totals are rounded."}


@pytest.mark.parametrize("name", CALLS)
def test_decisions(cli, name):
    call = CALLS[name]
    with running_hook(call["host"], call["payload"]) as hook:
        url = pins.page_url(cli)
        assert call["shows"] in text_of(web.get(url))
        web.post(url, data=call["person"]).raise_for_status()
        status, out, err = hook.wait(PATIENCE), hook.stdout.read(), hook.stderr.read()
    assert url not in out + err
    if (call["host"], status) == ("codex", 2):  # its other way to deny a call with a reason
        reason = err
    else:
        assert status == 0
        pins.assert_kept("decisions.json", name, REASON.sub(r'\1"<reason>"', out))
        reason = "".join(json.loads(text) for _, text in REASON.findall(out))
    assert [words for words in call["words"] if words not in reason] == []


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_the_end_of_a_turn_is_shown_until_the_session_ends(cli, host):
    with running_hook(host, STOP) as hook:
        try:
            assert (hook.wait(PATIENCE), hook.stdout.read()) == (0, "")
            assert STOP["last_assistant_message"] in text_of(web.get(pins.page_url(cli)))
        finally:
            with running_hook(host, {"hook_event_name": "SessionEnd"}) as ending:
                assert (ending.wait(PATIENCE), ending.stdout.read()) == (0, "")
    assert pins.pending(cli, count=0) == []
