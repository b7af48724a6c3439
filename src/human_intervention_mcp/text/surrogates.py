"""Text that is not valid Unicode: half an emoji in JSON, or a file name in another encoding."""

import json
import os
import re
from typing import Any

_ESCAPE = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)


def without_lone_surrogates(source: bytes) -> bytes:
    """Return JSON with U+FFFD for each such half, since a strict parser would refuse all of it."""
    if b"\\ud" not in source and b"\\uD" not in source:
        return source
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], source)


def read_json(source: bytes) -> Any:
    """Parse JSON so that every text in it can be shown, or raise `ValueError`."""
    return json.loads(without_lone_surrogates(source).decode("utf-8-sig", errors="replace"))


def readable_name(path: str) -> str:
    """Return a path with U+FFFD for each byte that is not UTF-8, so that it can be shown."""
    return os.fsencode(path).decode(errors="replace")
