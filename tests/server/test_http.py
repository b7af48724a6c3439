import base64
import io
import random

import pytest
from PIL import Image

from tests.support.agent import address, is_listening, over_http, process, web


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_largest_screenshot_fits_and_calls_are_independent(connect, serve_http, mode):
    agent = connect(over_http, serve_http(token="t0k"), {"Authorization": "Bearer t0k"}, mode=mode)
    png = io.BytesIO()
    Image.frombytes("RGB", (1630, 1630), random.Random(0).randbytes(1630**2 * 3)).save(png, "PNG")
    assert 7_900_000 < png.tell() <= 8_000_000
    large = agent.ask(screenshot={"data": base64.encodebytes(png.getvalue()).decode()})
    assert large.waiting
    assert agent.ask().answer("answered", message="small")["message"] == "small"
    assert large.answer("answered", message="large")["message"] == "large"


def test_host_origin_and_token_are_checked(serve_http):
    url, token = serve_http(token="t0k"), {"Authorization": "Bearer t0k"}
    for headers, status in (
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        (token | {"Host": "evil.test"}, 421),
        (token | {"Origin": "http://evil.test"}, 403),
    ):
        assert web.post(url, json={}, headers=headers).status_code == status


def test_sigterm_ends_open_requests(connect, serve_http):
    asking = connect(over_http, serve_http()).ask()
    assert asking.waiting
    serve_http.process.terminate()
    assert serve_http.process.wait(2) == 0
    assert not is_listening(asking.url)
    assert "stopped before anyone answered" in asking.error()


def test_a_busy_port_is_explained(serve_http):
    with process("serve-http", f"--http-port={address(serve_http())[1]}") as second:
        assert "Choose another with --http-port" in second.stderr.read()
        assert second.wait() == 2
