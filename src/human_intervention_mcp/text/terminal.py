"""Make text safe to print in a terminal."""

import re
from datetime import datetime

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,64}m")

# Characters that hide or reorder text, and so can make code read as what it is not.
INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u2069"
    "\u034f\u115f\u1160\u3164\ud800-\udfff\ufeff\uffa0\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def printable(text: str) -> str:
    """Return text that a terminal only displays: control characters appear by name."""
    return INVISIBLE.sub(lambda found: f"<{code_point(found[0])}>", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def without_colours(output: str) -> str:
    return _COLOUR.sub("", output)


def local_time(moment: str) -> str:
    """Return an ISO time as the local date and minute."""
    try:
        return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return moment
