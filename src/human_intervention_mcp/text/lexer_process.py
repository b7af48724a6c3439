"""Run Pygments in a child process, where a lexer that takes too long can be stopped.

Inside a regular expression Python holds its global lock, so no thread could keep that budget.
"""

import atexit
import json
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

Piece = tuple[str, str]  # a colour's class, and text

_IDLE_SECONDS = 60
_WALL_CLOCK_SLACK_SECONDS = 20  # for Windows, which has no CPU timer, and for a very busy machine
_TOKEN_CLASSES = (
    ("Token.Comment", "c"),
    ("Token.Keyword.Constant", "n"),
    ("Token.Keyword", "k"),
    ("Token.Operator.Word", "k"),
    ("Token.Literal.String", "s"),
    ("Token.Literal.Number", "n"),
    ("Token.Name.Builtin", "n"),
    ("Token.Name.Attribute", "n"),
    ("Token.Name.Function", "f"),
    ("Token.Name.Class", "f"),
    ("Token.Name.Decorator", "f"),
    ("Token.Name.Tag", "t"),
    ("Token.Generic.Inserted", "added"),
    ("Token.Generic.Deleted", "removed"),
    ("Token.Generic.Heading", "n"),
    ("Token.Generic.Subheading", "n"),
)


class _Lexer:
    """One child, which serves one thread at a time."""

    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.retiring: threading.Timer | None = None

    def lex(self, text: str, language: str, seconds: float) -> tuple[list[Piece], float]:
        """Return the pieces and the CPU time that they took. Raises if the child was stopped."""
        assert self._child.stdin
        assert self._child.stdout
        stopping = _later(seconds + _WALL_CLOCK_SLACK_SECONDS, self._child.kill)
        try:
            self._child.stdin.write(json.dumps([text, language, seconds]).encode() + b"\n")
            self._child.stdin.flush()
            pieces, spent = json.loads(self._child.stdout.readline())
        finally:
            stopping.cancel()
        return pieces, spent

    def end(self) -> None:
        self._child.kill()
        with suppress(OSError):
            self._child.communicate()


_idle: list[_Lexer] = []
_idle_lock = threading.Lock()


def lex(text: str, language: str, seconds: float) -> tuple[list[Piece], float]:
    """Divide `text` into coloured pieces, and return them with the CPU time that this took.

    Text that cannot be done within `seconds` comes back as one plain piece.
    """
    lexer = None
    try:
        lexer = _take_idle() or _Lexer()
        result = lexer.lex(text, language, seconds)
    except (OSError, ValueError):
        if lexer:
            lexer.end()
        return [("", text)], seconds
    _keep_idle(lexer)
    return result


def _keep_idle(lexer: _Lexer) -> None:
    with _idle_lock:
        _idle.append(lexer)
        lexer.retiring = _later(_IDLE_SECONDS, _retire, lexer)


def _take_idle() -> _Lexer | None:
    with _idle_lock:
        lexer = _idle.pop() if _idle else None
    if lexer and lexer.retiring:
        lexer.retiring.cancel()
    return lexer


def _retire(lexer: _Lexer) -> None:
    with _idle_lock:
        if lexer not in _idle:
            return
        _idle.remove(lexer)
    lexer.end()


@atexit.register
def _retire_all() -> None:
    for lexer in list(_idle):
        _retire(lexer)


def _later(seconds: float, function: Any, *arguments: object) -> threading.Timer:
    timer = threading.Timer(seconds, function, arguments)
    timer.daemon = True
    timer.start()
    return timer


# What follows runs in the child.


@lru_cache(maxsize=256)
def _pygments_lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    find = get_lexer_for_filename if "." in language else get_lexer_by_name
    try:
        return find(language)
    except ClassNotFound:
        return None


@lru_cache(maxsize=1024)
def _class_of(kind: object) -> str:
    return next((style for name, style in _TOKEN_CLASSES if str(kind).startswith(name)), "")


def _pieces(lexer: Any, text: str) -> Iterator[Piece]:
    """Yield pieces that always add up to `text`, even if the lexer drops or rewrites some."""
    position = 0
    for _, kind, token in lexer.get_tokens_unprocessed(text) if lexer else ():
        if not text.startswith(token, position):
            break
        position += len(token)
        yield _class_of(kind), token
    yield "", text[position:]


def _stop_after(seconds: float) -> None:
    # Unhandled, this timer's signal ends the process, even if our parent has been killed.
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def _serve() -> None:
    _pygments_lexer("text")  # loads Pygments before any code has come
    for line in sys.stdin.buffer:
        text, language, seconds = json.loads(line)
        lexer = _pygments_lexer(language)
        began = time.process_time()
        _stop_after(max(seconds, 0.01))
        pieces = list(_pieces(lexer, text))
        _stop_after(0)
        print(json.dumps([pieces, time.process_time() - began]), flush=True)


if __name__ == "__main__":
    _serve()
