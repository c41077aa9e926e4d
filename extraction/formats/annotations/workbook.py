"""The sheet as an Excel workbook: the rows, where each value came from, and each table of line items."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from tempfile import TemporaryFile
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from extraction.fields.sheet import UNKNOWN, Cells, Entry, SheetRow, is_plain_number, marked
from extraction.formats.annotations.losses import count
from extraction.formats.annotations.sheetcsv import rows_and_columns
from extraction.spans import Document, Status

SOURCES = ("id", "field", "value", "quote", "page", "status", "confidence", "reviewer", "link")
_MOST_CHARACTERS, _MOST_ROWS, _MOST_DIGITS = 32_767, 1_048_575, 15  # Excel's limits.
_AMOUNT = re.compile(r"(-?\d+(?:\.(\d+))?)(?: ([A-Z]{3})|(%))")
_UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WAITING = PatternFill("solid", fgColor="FFF2CC")


def write_rows(
    rows: Iterable[SheetRow], columns: Sequence[str], losses: Counter[str], *, waiting: bool = True
) -> Iterator[bytes]:
    """A cell that waits is shaded and marked. Without `waiting`, its values are on the second sheet only."""
    book = Workbook(write_only=True)
    first, sources = _Sheet(book, "Sheet", ["id", *columns], losses), _Sheet(book, "Sources", SOURCES, losses)
    tables: dict[str, list[tuple[str, Cells]]] = {}
    for row in rows:
        first.add([row.id, *(first.cell(row.cells.get(name, ()), waiting) for name in columns)])
        for name, e in ((own, entry) for own in columns for entry in row.cells.get(own, ())):
            if e.value or e.status == Status.VERIFIED:
                sources.add(
                    [row.id, name, e.value, e.quote, e.page, e.status, e.confidence, e.reviewer, e.link]
                )
        for head, items in row.tables.items():
            tables.setdefault(head, []).extend((row.id, item) for item in items)
    for head, listed in tables.items():
        names = list(dict.fromkeys(name for _, item in listed for name in item))
        title = re.sub(r"[\\*?:/\[\]']", " ", _UNWRITABLE.sub("", head))[:28].strip() or "Table"
        table = _Sheet(book, title, ["id", *names], losses)
        for id, item in listed:
            table.add([id, *(table.cell(item.get(name, ()), waiting) for name in names)])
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

    def cell(self, entries: Sequence[Entry], waiting: bool) -> Any:
        """A value that waits stays a date or a number, so its mark is in the cell's format."""
        waits = any(entry.status == Status.NEEDS_REVIEW for entry in entries)
        is_one_value = len({entry.value for entry in entries}) == 1 and bool(entries[0].value)
        if is_one_value and (waiting or not waits):
            value, format = (entries[0].typed and _typed(entries[0])) or (entries[0].value, "@")
            cell = self._text(value) if isinstance(value, str) else WriteOnlyCell(self._sheet, value)
            cell.number_format = f'{format}" ({UNKNOWN})"' if waits else format.replace("@", "General")
        else:
            cell = self._text(marked(entries, waiting=waiting))
        if waits:
            cell.fill = _WAITING
        return cell

    def _text(self, text: str) -> Any:
        """Text is typed as text, or a leading = would make it a formula."""
        kept = _UNWRITABLE.sub("\ufffd", str(text))[:_MOST_CHARACTERS]
        count(self._losses, "cells cut short or cleaned of control characters", kept != text)
        cell = WriteOnlyCell(self._sheet, kept or None)
        if kept:
            cell.data_type = "s"
        return cell


def _typed(entry: Entry) -> tuple[date | Decimal, str] | None:
    """As Excel holds it, with the format that shows it."""
    value = entry.value
    if is_plain_number(value, [entry]) and sum(map(str.isdigit, value)) <= _MOST_DIGITS:
        return Decimal(value), "General"
    if (amount := _AMOUNT.fullmatch(value)) and sum(map(str.isdigit, value)) <= _MOST_DIGITS:
        number, decimals, currency, percent = amount.groups("")
        if percent:
            return Decimal(number) / 100, f"0{'.' * bool(decimals)}{'0' * len(decimals)}%"
        return Decimal(number), f'#,##0.{"0" * max(2, len(decimals))} "{currency}"'
    with suppress(ValueError):
        if (day := date.fromisoformat(value)).isoformat() == value and day.year > 1900:
            return day, "yyyy-mm-dd"
    return None


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    yield from write_rows(*rows_and_columns(documents), losses)
