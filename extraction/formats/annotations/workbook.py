"""The sheet as an Excel workbook: the rows, where each value came from, and each table of line items."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from tempfile import TemporaryFile
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from extraction.fields.sheet import (
    UNKNOWN,
    Cells,
    Column,
    Entry,
    SheetRow,
    amounts_among,
    columns_of,
    marked,
    with_tables_spread,
    withheld,
)
from extraction.formats.annotations.losses import count
from extraction.formats.annotations.sheetcsv import rows_and_columns
from extraction.spans import Document, Status
from extraction.values.figures import decimal_of, iso_date
from extraction.values.wording import decimals_of

SOURCES = ("id", "field", "value", "quote", "page", "status", "confidence", "reviewer", "link")
_MOST_CHARACTERS, _MOST_ROWS, _MOST_DIGITS = 32_767, 1_048_575, 15  # Excel's limits.
_PERCENT = re.compile(r"(-?\d+(?:\.(\d+))?)%")
_UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WAITING = PatternFill("solid", fgColor="FFF2CC")


def write_rows(
    rows: Iterable[SheetRow],
    columns: Sequence[str],
    losses: Counter[str],
    *,
    waiting: bool = True,
    amounts: Collection[str] = (),
) -> Iterator[bytes]:
    """A cell that waits is shaded and marked. Without `waiting`, its values are among the sources only."""
    book = Workbook(write_only=True)
    first = _Table(book, "Sheet", columns_of(columns, amounts), losses, waiting)
    sources = _Sheet(book, "Sources", SOURCES, losses)
    tables: dict[str, list[tuple[str, Cells]]] = {}
    for row in rows:
        first.add_cells(row.id, row.cells)
        for name, entries in with_tables_spread(row).cells.items():
            for e in (entry for entry in entries if entry.value or entry.status == Status.VERIFIED):
                sources.add(
                    [row.id, name, e.words, e.quote, e.page, e.status, e.confidence, e.reviewer, e.link]
                )
        for head, items in row.tables.items():
            tables.setdefault(head, []).extend((row.id, item) for item in items)
    for head, listed in tables.items():
        names = list(dict.fromkeys(name for _, item in listed for name in item))
        title = re.sub(r"[\\*?:/\[\]']", " ", _UNWRITABLE.sub("", head))[:28].strip() or "Table"
        with_amounts = amounts_among(item for _, item in listed)
        with_amounts.update(name for name in names if f"{head}[].{name}" in amounts)
        table = _Table(book, title, columns_of(names, with_amounts), losses, waiting)
        for id, item in listed:
            table.add_cells(id, item)
    with TemporaryFile() as file:
        book.save(file)
        file.seek(0)
        yield from iter(lambda: file.read(1 << 16), b"")


class _Sheet:
    def __init__(self, book: Workbook, title: str, header: Sequence[str], losses: Counter[str]) -> None:
        self._sheet, self._losses, self._rows = book.create_sheet(title), losses, 0
        self._sheet.freeze_panes = "B2"
        for number in range(len(header)):
            self._sheet.column_dimensions[get_column_letter(number + 1)].width = 26
        titles = [self._text(name) for name in header]
        for cell in titles:
            cell.font = Font(bold=True)
        self._sheet.append(titles)

    def add(self, values: Sequence[Any]) -> None:
        self._rows += 1
        if self._rows > _MOST_ROWS:
            count(self._losses, "rows past Excel's limit left out")
        else:
            self._sheet.append([self._text(value) if isinstance(value, str) else value for value in values])

    def _text(self, text: str) -> Any:
        """Text is typed as text, or a leading = would make it a formula."""
        kept = _UNWRITABLE.sub("\ufffd", str(text))[:_MOST_CHARACTERS]
        count(self._losses, "cells cut short or cleaned of control characters", kept != text)
        cell = WriteOnlyCell(self._sheet, kept or None)
        if kept:
            cell.data_type = "s"
        return cell


class _Table(_Sheet):
    """A worksheet whose rows begin with a document's id, and go on with cells."""

    def __init__(
        self, book: Workbook, title: str, columns: Sequence[Column], losses: Counter[str], waiting: bool
    ) -> None:
        super().__init__(book, title, ["id", *(own for column in columns for own in column.titles)], losses)
        self._columns, self._waiting = columns, waiting

    def add_cells(self, id: str, cells: Cells) -> None:
        values = [id]
        for column in self._columns:
            entries = cells.get(column.name, [])
            entries = entries if self._waiting else withheld(entries)
            currency = column.currency_of(entries)
            values.append(self._cell(entries, with_currency=not currency))
            if column.has_currency:
                values.append(currency)
        self.add(values)

    def _cell(self, entries: Sequence[Entry], *, with_currency: bool) -> Any:
        """A value that waits stays a date or a number, so its mark is in the cell's format."""
        waits = any(entry.waits for entry in entries)
        if len({entry.value for entry in entries}) != 1 or not entries[0].value:
            cell = self._text(marked(entries, with_currency=with_currency))
        else:
            value, format = _typed(entries[0], with_currency)
            cell = self._text(value) if isinstance(value, str) else WriteOnlyCell(self._sheet, value)
            cell.number_format = f'{format}" ({UNKNOWN})"' if waits else format.replace("@", "General")
        if waits:
            cell.fill = _WAITING
        return cell


def _typed(entry: Entry, with_currency: bool) -> tuple[date | Decimal | str, str]:
    """As Excel holds it, with the format that shows it."""
    value = entry.value
    fits = entry.typed and sum(map(str.isdigit, value)) <= _MOST_DIGITS
    if amount := entry.amount:
        if not fits:
            return value if with_currency else amount.figure, "@"
        return amount.number, f"#,##{_digits(amount.decimals)}" + f' "{amount.currency}"' * with_currency
    if fits and entry.is_number and (number := decimal_of(value)) is not None:
        return number, "#,##0.00" if decimals_of(value, entry.quote) == 2 else "General"
    if fits and (percent := _PERCENT.fullmatch(value)):
        return Decimal(percent[1]) / 100, f"{_digits(len(percent[2] or ''))}%"
    if fits and (day := iso_date(value)) and day.year > 1900:
        return day, "d mmmm yyyy"
    return entry.words, "@"


def _digits(decimals: int) -> str:
    return f"{0:.{decimals}f}"


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    rows, columns, amounts = rows_and_columns(documents)
    yield from write_rows(rows, columns, losses, amounts=amounts)
