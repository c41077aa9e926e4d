"""Excel workbooks, with cells as displayed. Each visible sheet with the text column is a table of documents.
An invoice or a form that was made in Excel is one document.

It reads the XML itself: openpyxl's streaming mode drops the formatting inside a cell and the hiding of rows.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900, from_ISO8601, to_excel
from openpyxl.utils.escape import unescape

from extraction.formats import limits
from extraction.formats.documents import formsheets, numberformats, symbols, tables
from extraction.formats.documents.officexml import Package, attribute, child, is_on, name_of, setting
from extraction.formats.documents.tables import Cell, Table
from extraction.formats.documents.transcript import PLAIN, Look, Transcript
from extraction.formats.jsontypes import UNSTORABLE
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.source import Source
from extraction.formats.worksheets import HEAD, Content, Worksheet
from extraction.spans import Document, Original

_DAMAGED = "the workbook is damaged. Open it and save it again as .xlsx or CSV."
_PREVIEW_BYTES = 2_000_000  # A preview is made while a request waits.
_WORKBOOK = "xl/workbook.xml"
_SHIFTS = {"superscript": 1, "subscript": -1}
# These dates follow the settings of whoever opens the file, so they are written year first.
_LOCAL_DATES = dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd") | {
    22: "yyyy-mm-dd hh:mm"
}
_LOCAL_MONEY = (5, 6, 7, 8, 42, 44)
_BUILT_IN = BUILTIN_FORMATS | _LOCAL_DATES | {44: '"$"#,##0.00;"$"(#,##0.00)', 47: "mm:ss.0"}
_NO_RESULT = Content("", fault="It is a formula with no saved result. Open the workbook and save it again.")
_MERGED_ACROSS = Content("", fault="It is merged with a cell to its left, so it has no value of its own.")

Runs = list[tuple[str, Look | None]]  # A cell's text. A run with no look has the cell's.


def _look(font: Any) -> Look:
    return Look(
        struck=is_on(child(font, "strike")),
        shift=_SHIFTS.get(setting(font, "vertAlign") or "", 0),
        font=setting(font, "rFont") or setting(font, "name") or "",
    )


def _unescaped(text: str | None) -> str:
    if text and "_x" in text:  # Some programs escape an emoji as its two UTF-16 units.
        return str(unescape(text)).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return text or ""


def _string(element: Any) -> str | Runs:
    """Without its reading aids, which are not part of the text."""
    runs: Runs = []
    for piece in element:
        if name_of(piece) == "t":
            runs.append((_unescaped(piece.text), None))
        elif name_of(piece) == "r":
            font = child(piece, "rPr")
            runs.append((_unescaped(piece.findtext("{*}t")), None if font is None else _look(font)))
    return runs if any(look for _, look in runs) else "".join(text for text, _ in runs)


class _Workbook:
    def __init__(self, package: Package) -> None:
        self.source, self.package = package.source, package
        self.sheets: list[tuple[str, str]] = []  # The title and part of each visible one.
        self.strings: list[str | Runs] = []
        self.unread_strings: Iterator[Any] = iter(())  # The first rows need only the first few.
        self.styles: list[tuple[int, Look]] = []  # Each has the number of a format.
        self.formats: dict[int, str] = {}
        self.has_conditional_formats = False
        self.filled_cells = 0
        with self.package.reading():
            book, relations = self.package.tree(_WORKBOOK), self.package.relations(_WORKBOOK)
            self.from_1904 = attribute(child(book, "workbookPr"), "date1904") in ("1", "true")
            self.is_uncalculated = attribute(child(book, "calcPr"), "fullCalcOnLoad") in ("1", "true")
            for sheet in book.iterfind("{*}sheets/{*}sheet"):
                kind, part = relations[attribute(sheet, "id")]
                if sheet.get("state", "visible") != "visible":
                    self.source.note(f"the hidden sheet {sheet.get('name')} was left out.")
                elif kind == "worksheet":
                    self.sheets.append((sheet.get("name"), part))
            parts = {"sharedStrings": "xl/sharedstrings.xml", "styles": "xl/styles.xml"} | dict(
                relations.values()
            )
            if parts["styles"] in self.package.parts:
                self._read_styles(parts["styles"])
            if parts["sharedStrings"] in self.package.parts:
                self.unread_strings = self.package.elements(parts["sharedStrings"], "si")

    def _shared(self, number: int) -> str | Runs:
        self.strings += map(_string, islice(self.unread_strings, max(0, number + 1 - len(self.strings))))
        return self.strings[number]

    def _read_styles(self, part: str) -> None:
        fonts: dict[str, Look] = {}
        for count, element in enumerate(self.package.elements(part, "numFmt", "font", "xf")):
            if count > limits.MAX_STYLES:
                raise self.source.unusable(
                    f"it has more than the limit of {limits.MAX_STYLES:,} styles. Clear its formatting."
                )
            holder = name_of(element.getparent())
            if holder == "numFmts":
                self.formats[int(element.get("numFmtId"))] = element.get("formatCode", "")
            elif holder == "fonts":
                fonts[str(len(fonts))] = _look(element)
            elif holder == "cellXfs":
                self.styles.append((int(element.get("numFmtId", 0)), fonts.get(element.get("fontId"), PLAIN)))
            elif holder == "dxf":
                self.has_conditional_formats |= name_of(element) == "numFmt"

    def rows(self, part: str, sheet: Source) -> Iterator[tables.Row]:
        number = 0
        hidden_columns = bytearray(limits.MAX_COLUMNS + 1)  # A flag for each column, from 1.
        with self.package.reading():
            kinds = {relation.kind for relation in self.package.relations(part).values()}
            if kinds & {"comments", "drawing"}:
                sheet.note("comments, pictures, charts and text boxes were left out.")
            for row in self.package.elements(part, "col", "row"):
                if name_of(row) == "col":
                    if _is_hidden(row, "width"):
                        first, last = int(row.get("min")), min(int(row.get("max")), limits.MAX_COLUMNS)
                        hidden_columns[first : last + 1] = b"\1" * (last + 1 - first)
                    continue
                number = int(row.get("r", number + 1))
                cells = self._cells(row, number, sheet, hidden_columns)
                if cells and _is_hidden(row, "ht"):
                    sheet.note("hidden rows were read too. What is found in them goes to review.", number)
                    cells = [Cell.doubted(cell, "This row is hidden in the workbook.") for cell in cells]
                yield number, cells

    def _cells(self, row: Any, number: int, sheet: Source, hidden_columns: bytearray) -> list[str]:
        cells: list[str] = []
        for column, cell in _by_column(row):
            if text := self._shown(cell) if len(cell) and column <= limits.MAX_COLUMNS else "":
                if hidden_columns[column]:
                    sheet.note("hidden columns were read too. What is found in them goes to review.", number)
                    text = Cell.doubted(text, "This column is hidden in the workbook.")
                cells += [""] * (column - len(cells))
                cells[column - 1] = text
            elif child(cell, "f") is not None and cell.get("t") != "str":
                sheet.note("some formulas have no saved result. Open the workbook and save it again.", number)
        return cells

    def worksheet(self, title: str, part: str) -> Worksheet:
        """Its filled cells. A merged one stands in each row that it covers."""
        sheet, merged, number = Worksheet(title, {}, self.from_1904), [], 0
        with self.package.reading():
            for element in self.package.elements(part, "row", "mergeCell"):
                if name_of(element) == "mergeCell":
                    merged.append(range_boundaries(element.get("ref")))
                    continue
                number = int(element.get("r", number + 1))
                contents = (
                    (column, self._content(cell)) for column, cell in _by_column(element) if len(cell)
                )
                if own := {column: content for column, content in contents if content.text or content.fault}:
                    sheet.rows[number] = own
                    self._count(len(own))
            self._spread(sheet, merged)
        return sheet

    def _spread(self, sheet: Worksheet, merged: list[tuple[int, int, int, int]]) -> None:
        lines = sorted(sheet.rows)
        columns = sorted({column for cells in sheet.rows.values() for column in cells})
        for left, top, right, bottom in merged:
            if content := sheet.rows.get(top, {}).get(left):
                beside = columns[bisect_right(columns, left) : bisect_right(columns, right)]
                covered = {left: content} | dict.fromkeys(beside, _MERGED_ACROSS)
                for line in lines[bisect_left(lines, top) : bisect_right(lines, bottom)]:
                    self._count(len(covered))
                    sheet.rows[line] |= covered

    def _count(self, cells: int) -> None:
        self.filled_cells += cells
        if self.filled_cells > limits.MAX_CELLS:
            raise tables.too_many_cells(self.source)

    def _content(self, cell: Any) -> Content:
        kind, value = cell.get("t", "n"), cell.findtext("{*}v")
        if child(cell, "f") is not None:
            # A program that cannot calculate saves no result, or else a zero and a request to calculate.
            is_missing = value is None or (not value and kind != "str")
            if is_missing or (self.is_uncalculated and value == "0"):
                return _NO_RESULT
        text = UNSTORABLE.sub("\ufffd", self._shown(cell)).strip()
        if not value or kind not in ("n", "d"):
            return Content(text)
        format_id, code, _ = self._style(cell)
        number = self._stored(kind, value)
        if format_id in _LOCAL_MONEY and format_id not in self.formats:
            text = text.replace("$", "")  # It is shown in the currency of whoever opens the workbook.
        stored = numberformats.general(number)
        return Content(text or stored, stored, _day(number, code or "", self.from_1904))

    def _style(self, cell: Any) -> tuple[int, str | None, Look]:
        """The number of its format, that format's code, and its look."""
        style = int(cell.get("s") or 0)
        format_id, look = self.styles[style] if style < len(self.styles) else (0, PLAIN)
        return format_id, self.formats.get(format_id, _BUILT_IN.get(format_id)), look

    def _stored(self, kind: str, value: str) -> float:
        epoch = CALENDAR_MAC_1904 if self.from_1904 else CALENDAR_WINDOWS_1900
        return float(to_excel(from_ISO8601(value), epoch) if kind == "d" else value)

    def _shown(self, cell: Any) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("{*}v")
        format_id, code, look = self._style(cell)
        if kind == "inlineStr":
            return self._text(_string(child(cell, "is")) if child(cell, "is") is not None else "", code, look)
        if not value:
            return ""
        if kind in ("s", "str"):
            return self._text(self._shared(int(value)) if kind == "s" else _unescaped(value), code, look)
        if kind in ("b", "e"):
            return {"0": "FALSE", "1": "TRUE"}.get(value, value)
        text = self._number(self._stored(kind, value), code)
        if format_id in _LOCAL_MONEY and format_id not in self.formats:
            text = Cell.doubted(text, "This cell shows the currency of whoever opens the workbook.")
        if self.has_conditional_formats:
            text = Cell.doubted(text, "A conditional format may show this number in another way.")
        return Cell.doubted(text, "This cell is struck through.") if look.struck else text

    def _number(self, number: float, code: str | None) -> str:
        plain = numberformats.general(number)
        if code == "General":
            return plain
        try:
            if code is None:
                raise ValueError("The format is built into another language's Excel.")
            code = "dddd, mmmm d, yyyy" if code.upper().startswith(("[$-F800]", "[$-X-SYSDATE]")) else code
            text = numberformats.displayed(number, code, self.from_1904)
        except (ValueError, ArithmeticError):
            return Cell.doubted(
                plain, "This cell's number format was not understood. This is its stored value."
            )
        if numberformats.counts_in_thousands(code):
            return Cell.doubted(text, f"This cell shows {plain} in thousands or millions.")
        if number < 0 and any(f"[{sign}" in code for sign in "<>="):
            return Cell.doubted(text, f"This cell holds {plain}, and programs differ on showing its minus.")
        return text

    def _text(self, string: str | Runs, code: str | None, look: Look) -> str:
        runs: Runs = [(string, None)] if isinstance(string, str) else string
        around = numberformats.around_text(code or "")
        looks = [own or look for text, own in runs if text.strip()]
        if around == ["", ""] and not any(map(_changes_text, looks)):
            return "".join(text for text, _ in runs)
        is_struck = all(own.struck for own in looks)  # As a row is ticked off a list. It is still to be read.
        out = Transcript(self.source)
        out.write(around[0])
        for piece in around[1:]:
            for text, own in runs:
                out.write(text, replace(own or look, struck=False) if is_struck else own or look)
            out.write(piece)
        shown = Cell.of(out.finish())
        return Cell.doubted(shown, "This cell is struck through.") if is_struck else shown


def _by_column(row: Any) -> Iterator[tuple[int, Any]]:
    column = 0
    for cell in row.iterchildren("{*}c"):
        letters = cell.get("r", "").rstrip("0123456789")
        column = column_index_from_string(letters) if letters else column + 1
        yield column, cell


def _day(number: float, code: str, from_1904: bool) -> str:
    """Empty unless the format is a date's. Excel stores "May 2027" as the first of that month."""
    units = numberformats.units_of_time(code)
    if units.isdisjoint("dy"):
        return ""
    try:
        day = numberformats.displayed(number, "yyyy-mm-dd", from_1904)
    except (ValueError, ArithmeticError):
        return ""
    return day if "d" in units else day.removesuffix("-01")


def _is_hidden(line: Any, size: str) -> bool:
    """For a row or a column, which may also be given no height or width."""
    return line.get("hidden") in ("1", "true") or line.get(size) in ("0", "0.0")


def _changes_text(look: Look) -> bool:
    return look.struck or bool(look.shift) or symbols.signs_of(look.font) is not None


def _is_form(book: _Workbook) -> bool:
    """Whether the first sheet is plainly one document, such as an invoice, and no sheet has a text column."""
    options = book.source.options
    if options.text_column or options.id_column:
        return False
    unheard = Source(book.source.file, book.source.name, options)  # Its notices come when it is read.
    first: Iterator[list[str]] | None = None
    for _, part in book.sheets:
        rows = (cells for _, cells in book.rows(part, unheard) if any(map(str.strip, cells)))
        head = []
        for cells in islice(rows, HEAD):
            if tables.is_header(cells, options):
                return False
            head.append(cells)
        if head and first is None:
            first = chain(head, rows)
    return first is not None and formsheets.is_form(first)


def preview(source: Source) -> Table | None:
    book = _Workbook(Package(source, _DAMAGED, _PREVIEW_BYTES))
    if source.options.format == "text" or _is_form(book):
        return None
    found = (tables.table(book.rows(part, source), source.options) for _, part in book.sheets)
    return next((table for table in found if table and table.rows), None)


def read_worksheets(source: Source) -> list[Worksheet]:
    book = _Workbook(Package(source, _DAMAGED))
    return [book.worksheet(title, part) for title, part in book.sheets]


def _as_one_text(book: _Workbook) -> Document | FileProblem:
    """A line for each row, with tabs between its cells. Each of several sheets comes under its title."""
    out = Transcript(book.source)
    for title, part in book.sheets:
        heading = title if len(book.sheets) > 1 else ""
        out.part("\n\n")
        for _, cells in book.rows(part, book.source):
            if cells and heading:
                out.write(heading)
                heading = ""
            out.begin_row(sum(map(bool, cells)))
            for column, cell in enumerate(cells):
                if cell:
                    known = cell if isinstance(cell, Cell) else Cell(cell)
                    out.begin_cell(column)
                    out.add(Document(str(cell), doubts=known.doubts, issues=known.issues))
            out.end_row()
    if not out.length:
        raise book.source.unusable("the workbook has no text.")
    document = out.document()
    if isinstance(document, Document) and book.source.options.originals:
        return replace(document, original=Original(book.source.file, "xlsx"))
    return document


def read(source: Source) -> Iterator[Document | FileProblem]:
    book = _Workbook(Package(source, _DAMAGED))
    if source.attachment_depth or source.options.format == "text":  # An attachment has no options.
        yield _as_one_text(book)
        return
    if _is_form(book):
        source.note("it was read as one document. To make one of each row, name a column (--text-column).")
        yield _as_one_text(book)
        return
    skipped: list[tuple[str, UnusableFile]] = []
    any_read = False
    for title, part in book.sheets:
        name = f"{source.name}, sheet {title}" if len(book.sheets) > 1 else source.name
        sheet = Source(source.file, name, source.options)
        try:
            for item in tables.documents(sheet, book.rows(part, sheet), is_sheet=True):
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
