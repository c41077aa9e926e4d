"""Where the cells of a text with no pages would stand, if a typewriter set it.

A line is a row, and tabs or the bars of a Markdown table part its cells. Columns that are lined up by spaces
need nothing, since every letter is as wide as any other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

# A hair space and a line end: the cell goes on in the next line, after as many tabs as cells precede it.
CELL_LINE_END = "\u200a\n"

_BETWEEN_CELLS = 3  # Letters.
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_RULING = re.compile(r"[-=+|: \r\n\u2500-\u257f]+")
_STROKE = re.compile(r"[-=─═]{3}|\|:?-|:-|-:")
_BAR = re.compile(r"(?<!\\)[|│]")


class Piece(NamedTuple):
    """One line of a cell."""

    start: int
    text: str
    column: int
    depth: int = 0  # Which line of its cell, from 0.


Row = list[Piece]  # With its empty cells.


def typeset(text: str) -> Iterator[list[tuple[Piece, int, int]]]:
    """Each row's pieces that hold anything, with the letter and the line at which each begins."""
    line = 0
    for block in _blocks(_rows(text)):
        lefts = _column_starts([row for row in block if _is_parted(row)])
        for row in block:
            yield [(piece, lefts[piece.column], line + piece.depth) for piece in row if piece.text.strip()]
            line += 1 + max(piece.depth for piece in row)


def _rows(text: str) -> Iterator[Row]:
    """A line that only rules off a table's rows is none."""
    for has_bars, run in groupby(_LINE.finditer(text), key=lambda line: _has_bars(line[0])):
        lines = list(run)
        worded = [line for line in lines if not _is_rule(line[0])]
        is_framed = len(lines) > 1 and all(_BAR.match(line[0].lstrip()) for line in worded)
        if has_bars and (is_framed or len(worded) < len(lines)):
            yield from map(_barred_row, worded)
        else:
            yield from _tabbed_rows(worded)


def _is_rule(line: str) -> bool:
    return bool(_RULING.fullmatch(line) and _STROKE.search(line))


def _has_bars(line: str) -> bool:
    if "|" in line or "│" in line:
        return "\t" not in line
    return _is_rule(line) and bool(line.strip("-= \r\n"))  # It has corners.


def _barred_row(line: re.Match[str]) -> Row:
    cells, row, start = _BAR.split(line[0]), [], line.start()
    for column, cell in enumerate(cells, -(not cells[0].strip())):
        shown = cell.strip()
        if shown.startswith("**") and shown.endswith("**"):
            shown = shown.strip("*")
        if column >= 0:
            row.append(Piece(start + cell.find(shown), shown, column))
        start += len(cell) + 1
    return row


def _tabbed_rows(lines: Sequence[re.Match[str]]) -> Iterator[Row]:
    row: Row = []
    for line in lines:
        start, unfinished = line.start(), row[-1] if row else None
        for column, cell in enumerate(line[0].split("\t")):
            depth = unfinished.depth + 1 if unfinished and unfinished.column == column else 0
            row.append(Piece(start, cell.rstrip(), column, depth))
            start += len(cell) + 1
        if not line[0].endswith(CELL_LINE_END):
            yield row
            row = []
    if row:
        yield row


def _is_parted(row: Row) -> bool:
    """A row that is not, such as a heading inside a table, runs across the columns."""
    return any(piece.column for piece in row)


def _blocks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """The rows that share their columns: those of a paragraph, and of the next ones that have as many."""
    block: list[Row] = []
    columns = 0
    for is_blank, run in groupby(rows, key=lambda row: len(row) == 1 and not row[0].text):
        own = list(run)
        count = max(piece.column for row in own for piece in row)
        if not is_blank and count != columns:
            yield block
            block, columns = [], count
        block += own
    yield block


def _column_starts(rows: Sequence[Row]) -> list[int]:
    widths: dict[int, int] = defaultdict(int)
    filled: dict[int, set[int]] = defaultdict(set)  # The rows in which each column holds something.
    for number, row in enumerate(rows):
        for piece in row:
            widths[piece.column] = max(widths[piece.column], len(piece.text))
            if piece.text:
                filled[piece.column].add(number)
    starts, end = [0], widths[0]
    for column in range(1, len(widths)):
        shares_heading = _shares_heading(filled[column - 1], filled[column], rows)
        starts.append(starts[-1] if shares_heading else end + _BETWEEN_CELLS)
        end = max(end, starts[-1] + widths[column])
        if shares_heading:
            filled[column] |= filled[column - 1]
    return starts


def _shares_heading(left: set[int], right: set[int], rows: Sequence[Row]) -> bool:
    """Whether two columns are one to the eye, as when "Item" is merged over a picture and a description."""
    if not (left and right and left.isdisjoint(right)) or min(right) < min(left):
        return False
    return len({piece.column for piece in rows[min(left)] if piece.text}) > 1
