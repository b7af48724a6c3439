"""A script may go ahead after a review only if every item was approved or modified."""

import json

import pytest

from tests.support.agent import PATIENCE, line_with, process, web

ENTRIES = {"approve": "0", "modify": "1", "reject": "2", "skip": "3"}


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        (["reject"], 1),
        (["approve", "reject"], 1),
        (["skip", "approve"], 1),
        (["approve", "modify"], 0),
    ],
)
def test_the_exit_status_of_a_review(verdicts, status):
    items = [{"id": verdict, "title": "T", "content": "old"} for verdict in verdicts]
    entries = {"status": "reviewed"}
    for index, verdict in enumerate(verdicts):
        entries[f"item{index}"] = ENTRIES[verdict]
        if verdict == "reject":
            entries[f"item{index}-reason"] = "No"
        if verdict == "modify":
            entries[f"item{index}-content"] = "new"
    review = json.dumps({"title": "T", "items": items})
    with process("call", "request_review", review, "--browser-open=false") as script:
        url = line_with(script.stderr, "Waiting for your answer").split()[-1]
        assert web.post(url, data=entries).status_code == 200
        assert script.wait(PATIENCE) == status
        assert [made["action"] for made in json.load(script.stdout)["decisions"]] == verdicts
