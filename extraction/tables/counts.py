"""A figure that opens every description is a column of its own: the rows' numbers, or their quantities."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.page.figures import Figure, only_figure
from extraction.page.grid import Grid, Phrase
from extraction.page.terms import terms_for
from extraction.tables.headings import QUANTITY, Column
from extraction.tables.pieces import cut_at
from extraction.tables.rows import TableRow, is_product


def with_counts_apart(
    columns: Sequence[Column], rows: Sequence[TableRow], key: int, grid: Grid, decimal_mark: str
) -> tuple[Sequence[Column], Sequence[TableRow]]:
    """Only if the figures count the rows, or make the amounts with a price. Their column is added last."""
    at = min(min(row.main.cells) for row in rows)
    parted = [_parted(row.main.cells.get(at, ()), grid, decimal_mark) for row in rows]
    counted = [(row, *own) for row, own in zip(rows, parted, strict=True) if own]
    if 2 * len(counted) <= len(rows):
        return columns, rows
    is_numbering = [count.number for _, count, _ in counted] == list(range(1, len(rows) + 1))
    has_quantities = any(QUANTITY in column.uses for column in columns[at + 1 :])
    if not has_quantities and all(_makes_the_amount(row, count, key) for row, count, _ in counted):
        heading = QUANTITY
    elif is_numbering and (len(rows) > 1 or has_quantities):
        heading = "position"
    else:
        return columns, rows
    changed = {id(row): _with_count(row, count, pieces, at, len(columns)) for row, count, pieces in counted}
    rest = " ".join(columns[at].heading.split()[1:]) if QUANTITY in columns[at].uses else columns[at].heading
    own = [replace(column, heading=rest) if n == at else column for n, column in enumerate(columns)]
    return [*own, Column(heading, columns[at].left, columns[at].left)], [
        changed.get(id(row), row) for row in rows
    ]


def _parted(cell: Sequence[Phrase], grid: Grid, decimal_mark: str) -> tuple[Figure, list[Phrase]] | None:
    """The figure, and the cell's pieces with that figure and any unit as the first."""
    if not cell or not cell[0].text[0].isdigit():
        return None
    words = cell[0].text.split()
    has_unit = len(words) > 1 and (
        words[1] in "x×" or terms_for("tables").kinds(words[1]) & {QUANTITY, "unit"}
    )
    length = 2 if has_unit else 1
    pieces = [*cut_at(cell[0], [length] if len(cell[0].words) > length else [], grid), *cell[1:]]
    count = only_figure(pieces[0], decimal_mark)
    return (count, pieces) if count and len(pieces) > 1 else None


def _makes_the_amount(row: TableRow, count: Figure, key: int) -> bool:
    prices = (figure for at, figure in row.main.figures.items() if at != key)
    return any(is_product(count, price, row.main.figures[key]) for price in prices)


def _with_count(row: TableRow, count: Figure, pieces: Sequence[Phrase], at: int, new: int) -> TableRow:
    cells = row.main.cells | {at: list(pieces[1:]), new: [pieces[0]]}
    main = replace(row.main, cells=cells, figures=row.main.figures | {new: count})
    return TableRow(main, [main if line is row.main else line for line in row.lines])
