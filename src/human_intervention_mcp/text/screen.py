"""A terminal's screen and scrollback: where text lands as the cursor moves and erases."""

import unicodedata
from functools import lru_cache
from itertools import groupby, repeat
from operator import itemgetter

# The real terminal's size is unknown. This one is roomy, and bounds the cost of any one step.
COLUMNS = 250
ROWS = 60
_LONGEST_CELL = 32

Run = tuple[str, str]  # a style, as the parameters of a colour code, and text in that style
Row = tuple[Run, ...]  # one run for each cell; a wide character's second cell has no text

_BLANK: Run = ("", " ")
_WRAPS: Run = ("", "")  # follows the last cell of a row whose line goes on in the next


class Screen:
    def __init__(self) -> None:
        self.row = 0
        self.column = 0
        self.style = ""
        self._rows: list[Row] = [()] * ROWS
        self._scrollback: list[Run] = []
        self._bottom = ROWS - 1
        self._saved = (0, 0, "")
        self._main_screen: tuple[list[Row], int, int] | None = None

    def runs(self) -> list[Run]:
        """Return the scrollback and the screen, with line ends."""
        return self._scrollback + _runs_of(self._rows)

    def write(self, text: str) -> None:
        if not text.isascii():
            for character in text:
                self._write_character(character)
            return
        position = 0
        while position < len(text):
            self._wrap_for(1)
            piece = text[position : position + COLUMNS - self.column]
            self._put(tuple(zip(repeat(self.style), piece)))
            position += len(piece)

    def attach(self, text: str) -> None:
        """Add text to the character before the cursor, without taking up a column."""
        cells = self._rows[self.row]
        column = self._start_of_character(self.column - 1)
        if 0 <= column < len(cells) and len(cells[column][1]) < _LONGEST_CELL:
            style, character = cells[column]
            cell = (style, character + text)
            self._rows[self.row] = (*cells[:column], cell, *cells[column + 1 :])
        else:
            self._wrap_for(1)
            self._put(((self.style, text),))

    def move_to(self, row: int, column: int) -> None:
        self.row = max(0, min(row, ROWS - 1))
        self.column = max(0, min(column, COLUMNS - 1))

    def new_line(self) -> None:
        self.column = 0
        self.line_down()

    def line_down(self) -> None:
        if self.row == self._bottom:
            self.scroll(1)
        elif self.row < ROWS - 1:
            self.row += 1

    def line_up(self) -> None:
        if self.row:
            self.row -= 1
        else:
            self.insert_lines(1)

    def scroll(self, count: int) -> None:
        count = min(count, self._bottom + 1)
        self._keep(self._rows[:count])
        self._rows[self._bottom + 1 : self._bottom + 1] = [()] * count
        del self._rows[:count]

    def scroll_above(self, height: int) -> None:
        """Scroll only the first rows from now on, as apt does to keep its progress bar still."""
        height = min(height, ROWS)
        self._bottom = ROWS - 1
        if self.row > height:  # the real terminal was shorter, and had scrolled already
            excess = self.row - height
            self.scroll(excess)
            self._saved = (max(0, self._saved[0] - excess), *self._saved[1:])
        self._bottom = height - 1
        self.move_to(0, 0)

    def save_cursor(self) -> None:
        self._saved = (self.row, self.column, self.style)

    def restore_cursor(self) -> None:
        self.row, self.column, self.style = self._saved

    def enter_alternate(self) -> None:
        if self._main_screen is None:
            self._main_screen = (self._rows, self.row, self.column)
            self._rows = [()] * ROWS

    def leave_alternate(self) -> None:
        if self._main_screen is not None:
            self._rows, self.row, self.column = self._main_screen
            self._main_screen = None

    def erase_characters(self, start: int, count: int) -> None:
        if start + count >= len(self._rows[self.row]):
            self._splice(start, COLUMNS + 1, ())
        else:
            self._splice(start, start + count, (_BLANK,) * count)

    def insert_characters(self, count: int) -> None:
        self._splice(self.column, self.column, (_BLANK,) * min(count, COLUMNS))
        self._rows[self.row] = self._rows[self.row][:COLUMNS]

    def delete_characters(self, count: int) -> None:
        self._rows[self.row] = self._rows[self.row][:COLUMNS]
        self._splice(self.column, self.column + count, ())

    def insert_lines(self, count: int) -> None:
        self._rows[self.row : self.row] = [()] * min(count, ROWS)
        del self._rows[ROWS:]

    def delete_lines(self, count: int) -> None:
        del self._rows[self.row : self.row + count]
        self._rows += [()] * (ROWS - len(self._rows))

    def erase_in_line(self, part: int) -> None:
        """Erase from the cursor (0), up to the cursor (1) or the whole row (2)."""
        if part == 0:
            self.erase_characters(self.column, COLUMNS + 1)
        elif part == 1:
            self.erase_characters(0, self.column + 1)
        elif part == 2:
            self._rows[self.row] = ()

    def erase_in_screen(self, part: int) -> None:
        """Erase from the cursor (0), up to the cursor (1), the screen (2) or the scrollback (3)."""
        if part == 2 or (part, self.row, self.column) == (0, 0, 0):
            # As in tmux, a cleared screen can still be scrolled back to.
            used = bytes(map(bool, self._rows)).rfind(1) + 1
            self._keep(self._rows[:used])
            self._rows = [()] * ROWS
        elif part == 0:
            self.erase_in_line(0)
            self._rows[self.row + 1 :] = [()] * (ROWS - self.row - 1)
        elif part == 1:
            self.erase_in_line(1)
            self._rows[: self.row] = [()] * self.row
        elif part == 3:
            self._scrollback.clear()

    def _keep(self, rows: list[Row]) -> None:
        if self._main_screen is None:
            self._scrollback += _runs_of(rows)

    def _write_character(self, character: str) -> None:
        width = _width(character)
        if width == 0:
            self.attach(character)
        else:
            self._wrap_for(width)
            self._put(((self.style, character), (self.style, ""))[:width])

    def _wrap_for(self, width: int) -> None:
        if self.column + width > COLUMNS:
            cells = self._rows[self.row][:COLUMNS]
            self._rows[self.row] = cells + (_WRAPS,) * (COLUMNS + 1 - len(cells))
            self.new_line()

    def _put(self, cells: Row) -> None:
        self._splice(self.column, self.column + len(cells), cells)
        self.column += len(cells)

    def _splice(self, start: int, end: int, new: Row) -> None:
        cells = self._rows[self.row]
        if start >= len(cells):
            if new:
                self._rows[self.row] = cells + (_BLANK,) * (start - len(cells)) + new
            return
        before, after = cells[:start], cells[end:]
        # Half of a wide character cannot stay.
        if self._start_of_character(start) < start:
            before = (*before[:-1], _BLANK)
        if self._start_of_character(end) < end:
            after = (_BLANK, *after[1:])
        self._rows[self.row] = before + new + after

    def _start_of_character(self, column: int) -> int:
        cells = self._rows[self.row]
        if 0 < column < len(cells) and not cells[column][1] and cells[column] is not _WRAPS:
            return column - 1
        return column


@lru_cache(maxsize=4096)
def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _runs_of(rows: list[Row]) -> list[Run]:
    runs: list[Run] = []
    line_ends = 0
    for cells in rows:
        if cells:
            if line_ends:
                runs.append(("", "\n" * line_ends))
                line_ends = 0
            for style, alike in groupby(cells, itemgetter(0)):
                runs.append((style, "".join(map(itemgetter(1), alike))))
            if len(cells) > COLUMNS:
                continue
            if not runs[-1][0]:
                runs[-1] = ("", runs[-1][1].rstrip(" "))
        line_ends += 1
    runs.append(("", "\n" * line_ends))
    return runs
