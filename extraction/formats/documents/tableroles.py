"""Which rows of a web page or a Word file are a table's, and which only arrange blocks on the page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_MOST_SPANNED = 100  # Columns. Merging further to the right is passed over.
_SHOWN_WITHOUT_TEXT = frozenset(("input", "sym", "checkBox", "ddList"))


@dataclass(slots=True)
class _Content:
    """What is inside an element."""

    has_text: bool = False
    cells: int = 0  # The filled ones, of the row that it is part of.
    rows: int = 0  # At any depth.
    wide_rows: int = 0  # Those with several filled cells.
    widest: int = 0


def filled_cells(table: Any, name_of: Callable[[Any], str]) -> dict[Any, int]:
    """For each row of a table and of those inside it, its cells with text. 0 if it only arranges blocks."""
    counts: dict[Any, int] = {}
    contents: dict[Any, _Content] = {}
    for element in reversed(list(table.iter())):  # Each comes after all that it holds.
        name = name_of(element)
        own = _Content(name in _SHOWN_WITHOUT_TEXT or bool((element.text or "").strip()))
        for inner in element:
            held = contents.pop(inner)
            own.has_text |= held.has_text or bool((inner.tail or "").strip())
            own.cells += held.cells
            own.rows += held.rows
            own.wide_rows += held.wide_rows
            own.widest = max(own.widest, held.widest)
        if name in ("td", "th", "tc"):
            own.cells = int(own.has_text)
        elif name == "tr":
            counts[element] = 0 if _holds_blocks(own) else max(1, own.cells)
            own.rows += 1
            own.wide_rows += own.cells > 1
            own.widest, own.cells = max(own.widest, own.cells), 0
        elif name in ("table", "tbl") and own.rows == 1 and not own.wide_rows:  # It is a frame.
            counts |= {row: 0 for row in element.iter() if name_of(row) == "tr"}
        contents[element] = own
    return counts


def _holds_blocks(row: _Content) -> bool:
    """A small table in a cell, such as a picture beside a description, is only that cell's text."""
    if row.cells <= 1:
        return row.rows > 0
    return row.wide_rows > 1 and (row.widest > 2 or row.cells == 2)


class Columns:
    """Gives each cell of a table its column, past those that merged cells cover."""

    def __init__(self) -> None:
        self._row = self._next = 0
        self._covered: dict[int, int] = {}  # For each column, the last row that a cell above reaches.

    def begin_row(self, skipped: int = 0) -> None:
        self._row += 1
        self._next = min(skipped, _MOST_SPANNED)

    def take(self, across: int = 1, down: int = 1) -> int:
        while self._covered.get(self._next, 0) >= self._row:
            self._next += 1
        column = self._next
        self._next = max(column + 1, min(column + across, _MOST_SPANNED))
        if down > 1:
            spanned = range(column, min(self._next, _MOST_SPANNED))
            self._covered |= dict.fromkeys(spanned, self._row + down - 1)
        return column


def count_in(attribute: str | None, default: int = 1) -> int:
    """The number of columns or rows that an attribute gives."""
    digits = (attribute or "").strip()[:9]
    return int(digits) if digits.isdecimal() else default
