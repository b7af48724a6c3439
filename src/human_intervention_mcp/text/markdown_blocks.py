"""Parser rules for tables, diagrams and line ends. None of them moves a block to another line."""

import re
from itertools import pairwise

from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, table
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).+?(?<!`)\1(?!`)")
_HIDDEN_PIPE = "\0"  # the parser has replaced every NUL of the text by then
_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
_DRAWN = re.compile(r"[│-╿]|[+|][-=]{2}|[-=]{2}[+|]|^ {0,200}\|")
_CELL_TOKENS = 3  # no character makes more than a pipe does, which is one cell
_ADDED_CELLS = 3_000


def has_too_many_cells(tokens: list[Token], text: str) -> bool:
    """Whether the parser has filled short rows with far more cells than `text` could spell out."""
    return len(tokens) > _CELL_TOKENS * (len(text) + _ADDED_CELLS)


def bounded_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a table, unless there are too many cells already. The parser only bounds each one."""
    return not has_too_many_cells(state.tokens, state.src) and table(state, start, end, silent)


def hide_pipes_in_code(state: StateCore) -> None:
    """Keep a pipe within a code span from ending a table's cell."""
    state.src = CODE_SPAN.sub(lambda span: re.sub(r"(?<!\\)\|", _HIDDEN_PIPE, span[0]), state.src)


def restore_pipes(state: StateCore) -> None:
    state.src = state.src.replace(_HIDDEN_PIPE, "|")
    for token in state.tokens:
        token.content = token.content.replace(_HIDDEN_PIPE, "|")


def keep_extra_cells(state: StateCore) -> None:
    """Add to a row's last cell those that have no column, which the parser drops."""
    lines = state.src.split("\n")
    columns = 0
    for index, token in enumerate(state.tokens):
        if token.type == "tr_open":
            columns = 0
        elif token.type == "td_open":
            columns += 1
        elif token.type == "tr_close" and columns:
            last = state.tokens[index - 2]
            row = lines[last.map[0]] if last.map else ""
            cells = escapedSplit(row.lstrip("> \t").removeprefix("|"))
            extra = [cell.strip() for cell in cells[columns:] if cell.strip()]
            last.content = " | ".join([last.content, *extra])


def front_matter_as_code(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "front_matter":
            token.type, token.tag, token.info, token.hidden = "fence", "code", "yaml", False
            token.meta["is_front_matter"] = True


def is_diagram(text: str) -> bool:
    """Whether lines are drawn in `text`, so that wrapping would ruin it."""
    return sum(1 for line in text.split("\n") if _DRAWN.search(line)) >= 2


def diagrams_as_code(state: StateCore) -> None:
    """Turn a paragraph that is a drawing into a code block."""
    lines = state.src.split("\n")
    tokens: list[Token] = []
    for token in state.tokens:
        tokens.append(token)
        if token.type != "paragraph_close" or token.level:
            continue
        first, end = tokens[-3].map or (0, 0)
        drawn = sum(1 for line in lines[first:end] if _DRAWN.search(line))
        if drawn >= 2 and drawn > (end - first) / 2:
            drawing = "\n".join(lines[first:end])
            tokens[-3:] = [Token("fence", "code", 0, map=[first, end], content=drawing, block=True)]
    state.tokens[:] = tokens


def break_lines(state: StateCore) -> None:
    """Show a message's line ends, and `<br>` in a cell, which has no other way to break."""
    for opening, token in pairwise(state.tokens):
        if not token.children:
            continue
        children: list[Token] = []
        for child in token.children:
            if child.type == "softbreak" and state.env["keeps_line_breaks"]:
                child.type = "hardbreak"
            children.append(child)
            if child.type == "text" and opening.type in ("th_open", "td_open"):
                child.content, *others = _BREAK_TAG.split(child.content)
                for line in others:
                    children += [Token("hardbreak", "br", 0), Token("text", "", 0, content=line)]
        token.children = children
