"""Finding a document's tables, each as far as it runs, over as many pages as it takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from extraction.page.figures import Figure, only_figure
from extraction.page.grid import Grid, Row
from extraction.tables.counts import with_counts_apart
from extraction.tables.headings import AMOUNT, Column, Headings, IsNamed, headings_at
from extraction.tables.items import items_of, printed_sums
from extraction.tables.lines import Line, line_of
from extraction.tables.pieces import pieces_in
from extraction.tables.rows import TableRow, rows_without_amounts, with_their_lines

_MOST_RUNS, _LONGEST_RUN = 12, 200  # Of lines with amounts and no headings, that are looked at.
_MOST_IDLE = 60  # Lines with no figure, as from the foot of one page to the table on the next.
# Between two items of a table that has no headings: in heights of a line, and in lines.
_WIDEST_GAP, _MOST_BETWEEN = 5.0, 5


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]  # In a table with no headings, each has an empty one.
    rows: Sequence[TableRow]
    key: int | None = None  # The column of amounts, if it has one.
    total: Decimal | None = None  # What is printed under that column as its sum.
    adds_up: bool = False  # Its amounts make a sum that the document prints.


class Tables:
    """Those of one document. `is_named` knows further headings, beside those of the vocabulary."""

    def __init__(self, grid: Grid, decimal_mark: str, is_named: IsNamed = lambda words: False) -> None:
        self.grid, self.decimal_mark = grid, decimal_mark
        self._headings: dict[int, Headings] = {}  # By their first rows.
        after = 0
        for number in range(len(grid.rows)):
            if number >= after and (found := headings_at(grid, number, decimal_mark, is_named)):
                self._headings[max(found.first, after)] = found
                after = found.last + 1
        self._repeats = Counter(own.words for own in self._headings.values())

    def with_headings(self) -> Iterator[Table]:
        """One with debits beside credits comes twice: with the rows of its amounts, and with all its rows."""
        after = 0
        for first, headings in self._headings.items():
            lines = self._under(headings) if first >= after else []
            if table := self._table(headings.columns, lines):
                after = table.rows[-1].lines[-1].number + 1
                yield table
                if _has_two_sides(table, lines) and (
                    rows := rows_without_amounts(lines, len(headings.columns))
                ):
                    yield Table(headings.columns, rows)

    def without_headings(self) -> Iterator[Table]:
        """Each run of lines that end in an amount, as on a till's receipt."""
        rows = [row for row in self.grid.rows if self._ends_in_an_amount(row)]
        for _ in range(_MOST_RUNS):
            if not rows:
                return
            most = min(len(rows), _LONGEST_RUN)
            count = next((at for at in range(1, most) if _are_far(rows[at - 1], rows[at])), most)
            columns = self._columns_like(max(rows[:count], key=len))
            spanned = self.grid.rows[max(rows[0][0].row - 1, 0) : rows[count - 1][0].row + 1]
            lines = [line_of(row, columns, self.grid, self.decimal_mark) for row in spanned]
            if table := self._table(columns, lines, len(columns) - 1):
                yield table
                count = sum(row[0].row <= table.rows[-1].main.number for row in rows)
            rows = rows[max(count, 1) :]

    def _under(self, headings: Headings) -> list[Line]:
        """The lines up to the next table. Where the headings come again, what stands between is skipped."""
        lines: list[Line] = []
        pages: set[int] = set()  # Those on which the headings came again.
        number, idle, inner = headings.last + 1, 0, None
        while number < len(self.grid.rows) and idle < _MOST_IDLE:
            other = self._headings.get(number)
            if other and other.words == headings.words:
                page = self.grid.rows[number][0].page
                if lines and lines[0].page < page == lines[-1].page and page not in pages:
                    lines = [line for line in lines if line.page < page or len(line.figures) > 1]
                if (
                    len(other.columns) == len(headings.columns)
                    and other.last - other.first <= headings.last - headings.first
                ):
                    headings = other  # Its columns may stand elsewhere on this page.
                number, idle, pages = other.last + 1, 0, {*pages, page}
                continue
            if other and lines and self._is_within(other, headings):
                inner = other
            elif other and other.is_known:
                break
            line = self._line(number, headings)
            if inner and (number <= inner.last or self._line(number, inner).misfit < line.misfit):
                line = line.emptied()
            lines.append(line)
            number, idle = number + 1, 0 if line.figures or inner else idle + 1
        return lines

    def _line(self, number: int, headings: Headings) -> Line:
        return line_of(self.grid.rows[number], headings.columns, self.grid, self.decimal_mark)

    def _is_within(self, inner: Headings, outer: Headings) -> bool:
        """Each row may be broken down in a small table of its own, which is indented."""
        is_indented = inner.columns[0].left > outer.columns[0].left + 0.3 * self.grid.usual_height
        return is_indented and self._repeats[inner.words] > 1

    def _table(
        self, columns: Sequence[Column], lines: Sequence[Line], key: int | None = None
    ) -> Table | None:
        key = _column_of_amounts(columns, lines) if key is None else key
        if key is None:
            rows = rows_without_amounts(lines, len(columns))
            return Table(columns, rows) if rows else None
        items = items_of(lines, key, self._sums)
        rows = with_their_lines(items.lines, lines, [line for line in lines if key in line.figures])
        if not rows:
            return None
        return Table(
            *with_counts_apart(columns, rows, key, self.grid, self.decimal_mark),
            key,
            items.total,
            items.adds_up,
        )

    @cached_property
    def _sums(self) -> dict[Decimal, list[int]]:
        return printed_sums(self.grid, self.decimal_mark)

    def _ends_in_an_amount(self, row: Row) -> bool:
        figures = (only_figure(phrase, self.decimal_mark) for phrase in row[1:][-2:])
        return any(figure and figure.is_money for figure in figures)

    def _columns_like(self, row: Row) -> list[Column]:
        pieces = pieces_in(row, self.grid)
        while len(pieces) > 2 and not only_figure(pieces[-1], self.decimal_mark):
            pieces.pop()
        return [Column("", piece.left, piece.right) for piece in pieces if any(map(str.isalnum, piece.text))]


def _column_of_amounts(columns: Sequence[Column], lines: Sequence[Line]) -> int | None:
    """The last that is headed as one. Or else the last of money, whose heading is a price or is not known."""
    first = [line for line in lines if any(figure.is_money for figure in line.figures.values())][:5]
    headed, others = [], []
    filled = [sum(at in line.figures for line in first) for at in range(len(columns))]
    for at, column in enumerate(columns):
        figures = [line.figures[at] for line in first or lines[:5] if at in line.figures]
        if 2 * filled[at] < max(filled[max(at - 1, 0) : at + 1]):
            continue  # As that of payments is, beside that of charges.
        if figures and column.uses.get(AMOUNT, 0) > 0.7:
            headed.append(at)
        elif (AMOUNT in column.uses and figures) or (
            not column.uses and at >= len(columns) - 2 and _is_money(figures)
        ):
            others.append(at)
    return max(headed or others, default=None)


def _has_two_sides(table: Table, lines: Sequence[Line]) -> bool:
    """Whether each row has its amount in one of two neighbouring columns, as on a bank's statement."""
    if table.key is None:
        return False
    own = {line.number for line in lines if table.key in line.figures}
    sides = ([line for line in lines if at in line.figures] for at in (table.key - 1, table.key + 1))
    first = table.rows[0].main.number
    return any(
        side
        and side[0].number < first + _MOST_IDLE
        and not own.intersection(line.number for line in side[:3])
        for side in sides
    )


def _is_money(figures: Sequence[Figure]) -> bool:
    return bool(figures) and all(figure.is_money for figure in figures)


def _are_far(upper: Row, lower: Row) -> bool:
    between = lower[0].row - upper[0].row - 1
    gap = (lower[0].top - upper[0].bottom) / upper[0].height
    return between > _MOST_BETWEEN or (gap > _WIDEST_GAP and between < 2)
