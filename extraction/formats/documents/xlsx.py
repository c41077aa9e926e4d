"""Excel workbooks. Each visible sheet that has the text column is a table of documents."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from typing import Any

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from extraction.formats.diskmap import DiskMap
from extraction.formats.documents import tables
from extraction.formats.documents.tables import Table
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.source import Source
from extraction.spans import Document

_DAMAGED = "the workbook is damaged. Open it and save it again as .xlsx or CSV."
_STRING, _TEXT, _READING_AID, _ROW = (f"{{{SHEET_MAIN_NS}}}{name}" for name in ("si", "t", "rPh", "row"))


class _Strings:
    """The texts of a workbook's cells, which the sheets give by number."""

    def __init__(self, stored: DiskMap) -> None:
        self.stored = stored

    def __getitem__(self, number: int) -> str:
        return self.stored[f"{number:09}"].decode()

    def __setitem__(self, number: int, text: str) -> None:
        self.stored.add(f"{number:09}", text.encode())


class _Workbook(ExcelReader):  # type: ignore[misc]
    """Even when read-only, openpyxl keeps every string, and something of every row. This keeps neither."""

    def __init__(self, source: Source, stored: DiskMap) -> None:
        source.file.seek(0)
        super().__init__(source.file, read_only=True, data_only=True, keep_links=False)
        self.source, self.strings = source, _Strings(stored)
        self.sheets: list[tuple[str, str]] = []  # The title and part of each visible one.

    def read_strings(self) -> None:
        if part := self.package.find(SHARED_STRINGS):
            for number, string in enumerate(self._elements(part.PartName[1:], _STRING)):
                runs = (run.text or "" for run in string.iter(_TEXT) if run.getparent().tag != _READING_AID)
                self.strings[number] = "".join(runs)

    def read_worksheets(self) -> None:
        for sheet, link in self.parser.find_sheets():
            if sheet.state == "visible" and link.Type.endswith("/worksheet"):
                self.sheets.append((sheet.name, link.target))

    def rows(self, part: str) -> Iterator[tables.Row]:
        dates = {"date_formats": self.wb._date_formats, "timedelta_formats": self.wb._timedelta_formats}
        parser = WorkSheetParser(None, self.strings, data_only=True, epoch=self.wb.epoch, **dates)
        try:
            for element in self._elements(part, _ROW):
                number, cells = parser.parse_row(element)
                parser.row_dimensions.clear()
                values = {cell["column"]: _cell(cell["value"]) for cell in cells}
                yield number, [values.get(column, "") for column in range(1, max(values, default=0) + 1)]
        except Exception:
            raise self.source.unusable(_DAMAGED) from None

    def _elements(self, part: str, tag: str) -> Iterator[Any]:
        with self.archive.open(part) as xml:
            options = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}
            for number, (_, element) in enumerate(etree.iterparse(xml, tag=tag, **options)):
                if not number and element.getroottree().docinfo.doctype:
                    raise ValueError("A workbook declares no entities.")
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]


def _cell(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value)
    if "_x" in text:  # Some programs escape an emoji as its two UTF-16 units.
        return str(unescape(text)).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return text


@contextmanager
def _opened(source: Source) -> Iterator[_Workbook]:
    with DiskMap() as strings:
        try:
            with warnings.catch_warnings(action="ignore"):
                book = _Workbook(source, strings)
                book.read()
        except Exception:  # The library raises whatever its XML and zip layers do.
            raise source.unusable(_DAMAGED) from None
        yield book


def preview(source: Source) -> Table | None:
    with _opened(source) as book:
        found = (tables.table(book.rows(part), source.options) for _, part in book.sheets)
        return next((table for table in found if table and table.rows), None)


def read(source: Source) -> Iterator[Document | FileProblem]:
    with _opened(source) as book:
        yield from _documents(source, book)


def _documents(source: Source, book: _Workbook) -> Iterator[Document | FileProblem]:
    skipped: list[tuple[str, UnusableFile]] = []
    any_read = False
    for title, part in book.sheets:
        name = f"{source.name}, sheet {title}" if len(book.sheets) > 1 else source.name
        sheet = Source(source.file, name, source.options)
        try:
            for item in tables.documents(sheet, book.rows(part)):
                any_read = True
                yield item
        except UnusableFile as error:
            if error.problem.message == _DAMAGED:
                raise
            skipped.append((title, error))
        source.notices += sheet.notices
    if skipped and not any_read:
        raise skipped[0][1]
    for title, failure in skipped:
        source.note(f"the sheet {title} was left out: {failure.problem.message}")
