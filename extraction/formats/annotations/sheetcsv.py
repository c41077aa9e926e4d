"""The sheet as CSV, in the shape of a table of known values."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from extraction.fields.sheet import Entry, SheetRow, is_plain_number, marked, row_of
from extraction.formats.annotations.cells import safe_cell
from extraction.formats.annotations.losses import count
from extraction.spans import Document, Status


def rows_and_columns(documents: Iterable[Document]) -> tuple[list[SheetRow], list[str]]:
    rows = list(map(row_of, documents))
    return rows, list(dict.fromkeys(name for row in rows for name in row.cells))


def write_rows(
    rows: Iterable[SheetRow], columns: Sequence[str], losses: Counter[str], *, waiting: bool = True
) -> Iterator[bytes]:
    """A value that waits for review is marked. Without `waiting`, only the mark is written."""
    yield _line([safe_cell(title) for title in ("id", *columns)])
    for row in rows:
        yield _line([safe_cell(row.id), *(_cell(row.cells.get(name, ()), waiting) for name in columns)])
        held = (e for own in row.cells.values() for e in own if e.value and e.status == Status.NEEDS_REVIEW)
        count(losses, "values that wait for review left out", 0 if waiting else len(list(held)))
        count(losses, "line items and attributes left out", sum(map(len, row.tables.values())))


def _cell(entries: Sequence[Entry], waiting: bool) -> str:
    """A number's minus sign starts no formula."""
    cell = marked(entries, waiting=waiting)
    return cell if is_plain_number(cell, entries) else safe_cell(cell)


def _line(cells: list[str]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerow(cells)
    return buffer.getvalue().encode()


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    yield from write_rows(*rows_and_columns(documents), losses)
