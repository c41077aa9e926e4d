"""Finding a document's tables, each as far as it runs, over as many pages as it takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from extraction.page.figures import only_figure
from extraction.page.grid import Grid, Row
from extraction.tables.headings import AMOUNT, Column, Headings, IsNamed, headings_at
from extraction.tables.items import items_of
from extraction.tables.lines import Line, line_of
from extraction.tables.pieces import pieces_of
from extraction.tables.rows import TableRow, first_lines, with_their_lines

_MOST_IDLE = 60  # Lines with no figure, as from the foot of one page to the table on the next.
_WIDEST_GAP = 5.0  # In heights of a line, within a table that has no headings.


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]  # In a table with no headings, each has an empty one.
    rows: Sequence[TableRow]
    key: int | None = None  # The column of amounts, if it has one.
    total: Decimal | None = None  # What is printed under that column as its sum.
    adds_up: bool = False  # Its amounts make a sum that the document prints.

    @property
    def has_headings(self) -> bool:
        return any(column.heading for column in self.columns)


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

    def with_headings(self) -> Iterator[Table]:
        after = 0
        for first, headings in self._headings.items():
            if first >= after and (table := self._table(headings.columns, self._under(headings))):
                after = table.rows[-1].lines[-1].number + 1
                yield table

    def without_headings(self) -> Iterator[Table]:
        """Each run of lines that end in an amount, as on a till's receipt."""
        rows = [row for row in self.grid.rows if self._ends_in_an_amount(row)]
        while rows:
            count = next((at for at in range(1, len(rows)) if _are_far(rows[at - 1], rows[at])), len(rows))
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
        columns, number, idle = headings.columns, headings.last + 1, 0
        while number < len(self.grid.rows) and idle < _MOST_IDLE:
            other = self._headings.get(number)
            if other and other.repeats(headings):
                page = self.grid.rows[number][0].page
                if lines and self.grid.rows[headings.last][0].page < page:
                    lines = [line for line in lines if line.page < page or len(line.figures) > 1]
                headings, columns, number, idle = other, other.columns, other.last + 1, 0
            elif other and other.is_known:
                break
            else:
                lines.append(line_of(self.grid.rows[number], columns, self.grid, self.decimal_mark))
                number, idle = number + 1, 0 if lines[-1].figures else idle + 1
        return lines

    def _table(
        self, columns: Sequence[Column], lines: Sequence[Line], key: int | None = None
    ) -> Table | None:
        key = _column_of_amounts(columns, lines) if key is None else key
        if key is None:
            rows = with_their_lines(first_lines(lines, len(columns)), lines)
            return Table(columns, rows) if rows else None
        items = items_of(lines, key, self.grid, self.decimal_mark)
        rows = with_their_lines(items.lines, lines, [line for line in lines if key in line.figures])
        return Table(columns, rows, key, items.total, items.adds_up) if rows else None

    def _ends_in_an_amount(self, row: Row) -> bool:
        figures = (only_figure(phrase, self.decimal_mark) for phrase in row[1:][-2:])
        return any(figure and figure.is_money for figure in figures)

    def _columns_like(self, row: Row) -> list[Column]:
        pieces = [piece for phrase in row for piece in pieces_of(phrase, self.grid)]
        while len(pieces) > 2 and not only_figure(pieces[-1], self.decimal_mark):
            pieces.pop()
        return [Column("", piece.left, piece.right) for piece in pieces if any(map(str.isalnum, piece.text))]


def _column_of_amounts(columns: Sequence[Column], lines: Sequence[Line]) -> int | None:
    """The last that is headed as one, of those that the first rows fill."""
    first = [line for line in lines if any(figure.is_money for figure in line.figures.values())][:5]
    filled = [at for at in range(len(columns)) if any(at in line.figures for line in first or lines[:5])]
    headed = [at for at in filled if AMOUNT in columns[at].uses]
    return max(headed, key=lambda at: (columns[at].uses[AMOUNT] > 0.7, at), default=None)


def _are_far(upper: Row, lower: Row) -> bool:
    gap = (lower[0].top - upper[0].bottom) / upper[0].height
    return (
        upper[0].page == lower[0].page
        and gap > _WIDEST_GAP
        and lower[0].row - upper[0].row < 3
        or (lower[0].row - upper[0].row > 6)
    )
