"""Nothing goes to a port that the request's own process has given up, and what the board keeps."""

import json
import socket
from dataclasses import asdict
from urllib.parse import urlsplit

import httpx
import pytest

from human_intervention_mcp.config import limits
from human_intervention_mcp.inbox.owner_client import OwnerClient
from human_intervention_mcp.inbox.terminal.remote import Remote
from human_intervention_mcp.inbox.web.board import Board
from human_intervention_mcp.model.document import RequestSummary
from human_intervention_mcp.model.draft import Writer
from human_intervention_mcp.storage import records, state, web_inbox
from tests.support.agent import PATIENCE, eventually, web
from tests.support.samples import saved
from tests.support.web_inbox import running_inbox


@pytest.fixture
def stranger():
    """Another program's port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        yield listener


def first_bytes(listener):
    with listener.accept()[0] as connection:
        connection.settimeout(PATIENCE)
        return connection.recv(100)


def recorded_on(listener):
    """Record a request on that port, and return it with its owner's lock, which is held."""
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/token/"
    summary = RequestSummary(id="abc", title="Run", url=url, local_url=url)
    folder = state.private_folder(state.state_folder() / "servers") / "owner"
    lock = state.lock_for(folder)
    lock.acquire()
    saved(folder / "abc.json", json.dumps(asdict(summary)))
    return summary, lock


async def answer_and_follow(summary):
    remote = Remote(OwnerClient(PATIENCE), summary)
    with pytest.raises(httpx.ConnectError):
        await remote.answer("answered", {"message": ["private"]}, Writer(), "a", "ask")
    with pytest.raises(httpx.ConnectError):
        await anext(remote.states())
    await remote.client.aclose()


def test_the_web_inbox_posts_nothing_once_the_owner_has_died(stranger):
    _, lock = recorded_on(stranger)
    with running_inbox() as inbox:
        assert "Run" in web.get(inbox.url).text
        lock.release()
        reply = web.post(
            inbox.url + "requests/abc/",
            data={"message": "my wörds"},
            headers={"Accept": "text/html"},
        )
    assert "my wörds" in reply.text
    stranger.settimeout(0)
    try:
        assert first_bytes(stranger) == b""
    except BlockingIOError:  # the inbox's own sweep came first, so it did not even connect
        assert not records.by_path({})


def test_the_terminal_inbox_and_open_leave_a_dead_owners_port_alone(stranger, portal, cli):
    summary, lock = recorded_on(stranger)
    assert records.is_served(summary.id)
    lock.release()
    portal.call(answer_and_follow, summary)
    assert [first_bytes(stranger), first_bytes(stranger)] == [b"", b""]
    recorded_on(stranger)[1].release()
    assert cli("open").out == ""


def test_a_live_owner_whose_port_has_closed_is_not_trusted(agent, portal):
    asking = agent.ask()
    port = urlsplit(asking.url).port
    [summary] = records.pending()
    asking.answer("declined")
    eventually(lambda: not records.is_served(summary.id))
    with socket.create_server(("127.0.0.1", port)) as stranger:
        portal.call(answer_and_follow, summary)
        assert first_bytes(stranger) == b""


def test_an_unread_notice_outlasts_later_endings():
    def end(name, **more):
        ended = {"ending": "Ended", "finished": True}
        web_inbox.leave_report(name, {"summary": {"id": name}, "state": ended, **more})
        board.refresh()

    with web_inbox.running():
        board = Board()
        end("unread", notice="The build failed")
        end("read", notice="Done", is_dismissed=True)
        for number in range(limits.REMEMBERED_ENDINGS):
            end(f"later{number}")
    assert [item.summary.id for item in board.waiting] == ["unread"]
    assert "read" not in board.items
    assert len(board.items) == limits.REMEMBERED_ENDINGS


def test_a_report_on_disk_leaves_out_what_was_sent(agent, monkeypatch):
    reports = []
    monkeypatch.setattr(web_inbox, "presence", lambda: web_inbox.Presence("http://127.0.0.1/"))
    monkeypatch.setattr(web_inbox, "leave_report", lambda _, report: reports.append(report))
    agent.ask().answer("answered", message="private")
    assert reports
    assert "private" not in json.dumps([report["state"] for report in reports])
