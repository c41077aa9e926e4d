"""The sheet as CSV, in the shape of a table of known values."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from extraction.fields.sheet import (
    Column,
    Entry,
    SheetRow,
    amounts_among,
    columns_of,
    marked,
    row_of,
    withheld,
)
from extraction.formats.annotations.cells import safe_cell
from extraction.formats.annotations.losses import count
from extraction.spans import Document
from extraction.values.figures import decimal_of


def rows_and_columns(documents: Iterable[Document]) -> tuple[list[SheetRow], list[str], set[str]]:
    """The rows, the columns, and those of them that hold amounts."""
    rows = list(map(row_of, documents))
    columns = list(dict.fromkeys(name for row in rows for name in row.cells))
    return rows, columns, amounts_among(row.cells for row in rows)


def write_rows(
    rows: Iterable[SheetRow],
    columns: Sequence[str],
    losses: Counter[str],
    *,
    waiting: bool = True,
    amounts: Collection[str] = (),
) -> Iterator[bytes]:
    """A value that waits for review is marked. Without `waiting`, only the mark is written."""
    placed = columns_of(columns, amounts)
    titles = ["id", *(title for column in placed for title in column.titles)]
    yield codecs.BOM_UTF8 + _line(list(map(safe_cell, titles)))  # Without the mark, Excel garbles accents.
    for row in rows:
        cells = [safe_cell(row.id)]
        for column in placed:
            entries = row.cells.get(column.name, [])
            if not waiting:
                held = sum(entry.waits for entry in entries if entry.value)
                count(losses, "values that wait for review left out", held)
                entries = withheld(entries)
            cells += _cells(column, entries)
        yield _line(cells)
        count(losses, "line items and attributes left out", sum(map(len, row.tables.values())))


def _cells(column: Column, entries: Sequence[Entry]) -> list[str]:
    currency = column.currency_of(entries)
    cell = marked(entries, with_currency=not currency)
    is_number = any(entry.typed for entry in entries) and decimal_of(cell.removesuffix("%")) is not None
    if not is_number:  # A number's minus sign starts no formula.
        cell = safe_cell(cell)
    return [cell, currency] if column.has_currency else [cell]


def _line(cells: list[str]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerow(cells)
    return buffer.getvalue().encode()


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    rows, columns, amounts = rows_and_columns(documents)
    yield from write_rows(rows, columns, losses, amounts=amounts)
