import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.support.agent import PATIENCE, address, free_port, is_listening, web


def test_a_fixed_port_serves_one_call_after_another_and_several_at_once(connect):
    agent = connect(browser_port=(port := free_port()))
    for _ in range(2):
        first, second = agent.ask(), agent.ask()
        assert address(first.url) == address(second.url) == ("127.0.0.1", port)
        assert first.answer("answered", message="1")["message"] == "1"
        assert second.answer("answered", message="2")["message"] == "2"
        assert not is_listening(first.url)


def test_a_taken_port_is_passed_over_in_a_range_and_explained_alone(connect):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "browser.port to a range" in connect(browser_port=port).ask().error()
        assert port < address(connect(browser_port=f"{port}-{port + 20}").ask().url)[1] <= port + 20


def test_a_page_behind_a_proxy(connect):
    port = free_port()
    asking = connect(browser_port=port, browser_public_url="https://dev.test/at/{port}/").ask()
    assert asking.url.startswith(f"https://dev.test/at/{port}/")
    token = asking.url.split("/")[-2]
    kept = web.get(f"http://127.0.0.1:{port}/at/{port}/{token}/", headers={"Host": "dev.test"})
    assert kept.status_code == 200
    web.post(
        f"http://127.0.0.1:{port}/{token}/",
        data={"status": "declined"},
        headers={"Origin": "https://dev.test"},
    )
    assert asking.value()["status"] == "declined"


@pytest.mark.needs("ipv6")
def test_ipv6_loopback(connect):
    asking = connect(browser_host="::1").ask()
    assert asking.url.startswith("http://[::1]:")
    assert asking.answer("declined")["status"] == "declined"


def test_the_next_page_can_use_a_connection_that_lingers_on_a_fixed_port(connect):
    agent = connect(browser_port=free_port())
    with closing(HTTPConnection(*address((first := agent.ask()).url), timeout=PATIENCE)) as kept:

        def status_of(asking, method="GET", body=None):
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            kept.request(method, urlsplit(asking.url).path, body, form)
            with kept.getresponse() as response:
                response.read()
                return response.status

        assert status_of(first, "POST", "status=declined") == 200
        second = agent.ask()
        assert status_of(second) == 200
        while status_of(first) == 200:  # until its own page is forgotten
            pass
        # A server that had been stopped would have hung up by the end of another page's lingering.
        third = agent.ask()
        third.answer("declined")
        while status_of(third) == 200:
            pass
        assert status_of(second, "POST", "status=answered&message=kept") == 200
    assert second.value()["message"] == "kept"
