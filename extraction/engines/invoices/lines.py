"""An invoice's items and its totals, each of which helps to find the other."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby

from extraction.einvoice import LINES
from extraction.engines.invoices.amounts import NET, TOTAL, Amounts
from extraction.engines.invoices.labels import none
from extraction.engines.invoices.record import SCHEMA
from extraction.engines.invoices.totals import Totals
from extraction.fields.mentions import Mentions
from extraction.records.cells import Stated
from extraction.tables.filling import Filled, tables_for

_TRIED = 4  # Tables.
_CENT = Decimal("0.01")


class Lines:
    """They are the likeliest table whose amounts make the net or the total, or several that do together."""

    def __init__(self, mentions: Mentions) -> None:
        self._amounts = Amounts(mentions.grid, mentions.reader.settled.decimal_mark)
        tables = [own for own in tables_for(SCHEMA, LINES, mentions) if own.sum is not None]
        self._tables = next((own for own in _options(tables) if self._make_the_total(own)), [])
        # Any line that repeats the total makes it, so one with no headings over it proves nothing.
        self._is_proven = any(own.is_headed or len(own.table.rows) > 1 for own in self._tables)
        if not self._tables:
            self._tables = [own for own in tables if own.is_headed or own.table.adds_up][:1]
            # They may add up to a subtotal, which a discount or freight then changes.
            self._is_proven = any(
                own.is_headed and own.table.adds_up and len(own.table.rows) > 1 for own in self._tables
            )
        self.rows = _rows_of(self._tables)  # Of the grid.
        self.totals = self._totals(self._tables)

    def cells(self) -> dict[str, list[Stated]]:
        cells, count = {LINES: [none(is_sure=False)]}, 0
        for filled in self._tables:
            cells |= filled.cells(is_proven=self._is_proven, first=count)
            count += len(filled.table.rows)
        return cells

    def _totals(self, tables: Sequence[Filled]) -> dict[str, Stated]:
        return Totals(self._amounts.outside(_rows_of(tables)), _sum_of(tables) if tables else None).cells()

    def _make_the_total(self, tables: Sequence[Filled]) -> bool:
        totals = self._totals(tables)
        printed = (abs(Decimal(value)) for role in (NET, TOTAL) if (value := totals[role].value))
        return any(abs(own - abs(_sum_of(tables))) <= _CENT for own in printed)


def _options(tables: Sequence[Filled]) -> Iterator[list[Filled]]:
    """A table that only sums the others up does not take the place of a first one that adds up."""
    headed = sorted((own for own in tables if own.is_headed), key=lambda own: own.table.rows[0].main.number)
    yield from ([own] for own in tables[:1])
    for count in range(2, min(len(headed), 2 * _TRIED) + 1):
        yield headed[:count]
    if tables and not (tables[0].is_headed and tables[0].table.adds_up):
        yield from ([own] for own in tables[1:_TRIED])


def _sum_of(tables: Sequence[Filled]) -> Decimal:
    return sum((own.sum or Decimal(0) for own in tables), Decimal(0))


def _rows_of(tables: Sequence[Filled]) -> set[int]:
    """From the first item to the last on each page. The notes under the last may be no part of it."""
    found: set[int] = set()
    for own in tables:
        for _, group in groupby(own.table.rows, key=lambda row: row.main.page):
            rows = list(group)
            found.update(range(rows[0].lines[0].number, rows[-1].main.number + 1))
    return found
