"""The sheet as CSV, in the shape of a table of known values."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from extraction.fields.sheet import SheetRow, row_of, written
from extraction.formats.annotations.cells import safe_cell
from extraction.formats.annotations.losses import count
from extraction.spans import Document, Status


def rows_and_columns(documents: Iterable[Document]) -> tuple[list[SheetRow], list[str]]:
    rows = list(map(row_of, documents))
    return rows, list(dict.fromkeys(name for row in rows for name in row.cells))


def write_rows(rows: Iterable[SheetRow], columns: Sequence[str], losses: Counter[str]) -> Iterator[bytes]:
    yield _line(["id", *columns])
    for row in rows:
        yield _line([row.id, *(written(row.cells.get(name, ())) for name in columns)])
        waiting = (entry.status == Status.NEEDS_REVIEW for own in row.cells.values() for entry in own)
        count(losses, "values that wait for review written with no mark", sum(waiting))
        count(losses, "line items left out", sum(map(len, row.tables.values())))


def _line(cells: list[str]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerow(map(safe_cell, cells))
    return buffer.getvalue().encode()


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    yield from write_rows(*rows_and_columns(documents), losses)
