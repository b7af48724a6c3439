"""Divide code into pieces of one colour, within a budget of CPU time."""

import threading
import time

from human_intervention_mcp.text.lexer_process import Piece, lex

# Past these bounds the code is still shown, only without colour.
_LONGEST_LEXED_LINE = 1_000
_LONGEST_LEXED_TEXT = 400_000
_LEXING_SECONDS = 2

_spent = threading.local()  # the CPU time that lexers have used on each thread's behalf


def coloured_lines(lines: list[str], language: str, deadline: float) -> list[list[Piece]]:
    """Divide each line into pieces of one colour, until `deadline` on `work_clock`."""
    text = "\n".join(lines)
    longest = max(map(len, lines), default=0)
    fits = len(text) <= _LONGEST_LEXED_TEXT and longest <= _LONGEST_LEXED_LINE
    seconds = min(deadline - work_clock(), _LEXING_SECONDS)
    if not language or not fits or seconds <= 0:
        return [[("", line)] for line in lines]
    pieces, spent = lex(text + "\n", language, seconds)
    _spent.seconds = getattr(_spent, "seconds", 0) + spent
    coloured: list[list[Piece]] = [[]]
    for style, token in pieces:
        for index, piece in enumerate(token.split("\n")):
            if index:
                coloured.append([])
            if piece:
                coloured[-1].append((style, piece))
    return coloured[: len(lines)]


def work_clock() -> float:
    """Return this thread's CPU time and its lexers'. A busy machine thus shows the same page."""
    return time.thread_time() + float(getattr(_spent, "seconds", 0))


def lexing_deadline() -> float:
    return work_clock() + _LEXING_SECONDS
