"""A urlencoded form is read exactly, and in modest memory."""

import random
import tracemalloc
from urllib.parse import parse_qsl, urlencode

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request

from human_intervention_mcp.config import limits
from human_intervention_mcp.page.posted import posted_form


async def read(body):
    async def receive():
        return {"type": "http.request", "body": body}

    headers = [(b"content-type", b"application/x-www-form-urlencoded; charset=UTF-8")]
    async with posted_form(Request({"type": "http", "headers": headers}, receive)) as given:
        return given.multi_items()


def test_it_reads_what_urllib_reads(portal):
    pieces = ["%F0%9F%98%80", "%C3%A9", "+", "%2B", "%", "%4", "%FF", "a", "=", "\n"]
    long = "".join(random.Random(1).choices(pieces, k=100_000))
    body = f"a={long}&&empty=&bare&a=2&%C3%A9+x=y"
    assert portal.call(read, body.encode()) == parse_qsl(body, keep_blank_values=True)


def test_a_long_text_takes_a_small_multiple_of_its_size(portal):
    text = "語" * 200_000
    body = urlencode({"message": text}).encode()
    tracemalloc.start()
    try:
        assert portal.call(read, body) == [("message", text)]
        assert tracemalloc.get_traced_memory()[1] < 10 * len(body)
    finally:
        tracemalloc.stop()


def test_too_many_fields_are_refused(portal):
    with pytest.raises(HTTPException, match="Too many fields"):
        portal.call(read, b"a=1&" * limits.POSTED_FIELDS + b"a=1")
