"""Write a command as a line for the shell in which a host runs its hooks."""

import re
import shlex
import sys
from collections.abc import Sequence

_PLAIN = re.compile(r"[\w.:/=-]+")
_PLAIN_FOLDERS = re.compile(r"([\w.:-]*/)*")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$`]|\\\\|\\$')


def shell_line(command: Sequence[str], platform: str = sys.platform) -> str:
    """Return a line that `shlex.split` reads back.

    On Windows the shell is Git Bash or PowerShell, so the line must mean the same to both.
    """
    if platform != "win32":
        return shlex.join(command)
    program, *arguments = command
    return " ".join([_windows_program(program), *map(_windows_word, arguments)])


def _windows_program(path: str) -> str:
    # To PowerShell a line that starts with a quote is only a string, so the quote opens later.
    path = path.replace("\\", "/")
    rest = _PLAIN_FOLDERS.sub("", path, count=1)
    return path.removesuffix(rest) + _windows_word(rest)


def _windows_word(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    if _SPECIAL_IN_DOUBLE_QUOTES.search(word):
        return shlex.quote(word)
    return f'"{word}"'
