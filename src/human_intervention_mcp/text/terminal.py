"""Flatten captured terminal output, and make text safe to print in a terminal."""

import re
from datetime import datetime

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,64}m")
_CONTROL = re.compile(
    r"(\x1b\[[0-?]{0,64}[ -/]{0,8}[@-~]"  # a control sequence
    r"|\x1b[\]PX^_][^\x07\x1b\n]{0,4096}(?:\x07|\x1b\\)"  # a title, link or other string
    r"|\x1b[ -/]{0,8}[0-~]|[\x00-\x08\x0a-\x1f\x7f-\x9f])"
)
_CURSOR_UP = re.compile(r"\x1b\[([0-9]{0,4})[AF]")
_LINE_START = {"\r", "\x1b[G", "\x1b[0G", "\x1b[1G"}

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


def flatten(output: str) -> str:
    """Return output as it ended up on screen: rewritten lines replaced, only colour codes kept."""
    lines: list[list[str]] = [[]]
    row = 0
    rewriting = False
    colour = ""
    for index, piece in enumerate(_CONTROL.split(output)):
        if index % 2 == 0:
            if piece and rewriting:
                lines[row] = [colour]
                rewriting = False
            if piece:
                lines[row].append(piece)
        elif piece == "\n":
            row += 1
            rewriting = row < len(lines)
            if row == len(lines):
                lines.append([])
        elif piece in _LINE_START:
            rewriting = True
        elif piece == "\x1b[2K":
            lines[row] = [colour]
        elif piece == "\b":
            if lines[row] and not lines[row][-1].startswith("\x1b"):
                last = lines[row].pop()
                lines[row].extend(last[:-1])  # as single characters, so that a run stays linear
        elif up := _CURSOR_UP.fullmatch(piece):
            row = max(0, row - int(up[1] or 1))
            rewriting = True
        elif _COLOUR.fullmatch(piece):
            colour = piece
            lines[row].append(piece)
    return "\n".join(map("".join, lines)).rstrip("\n")


def clip(output: str, limit: int) -> str:
    """Keep the start and, mostly, the end, where the error is; say how much was cut."""
    if len(output) <= limit:
        return output
    head = limit // 5
    cut = f"\n\x1b[0m[… {len(output) - limit:,} characters cut …]\n"
    return output[:head] + cut + output[head - limit :]
