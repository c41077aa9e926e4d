"""A worksheet under its header: columns with titles, and rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from openpyxl.utils import get_column_letter

from extraction.errors import InputError
from extraction.formats.annotations.cells import plain_cell
from extraction.formats.worksheets import Cells, Content, Worksheet

MOST_COLUMNS = 2_000
EMPTY = Content("")
_LONGEST_TITLE = 200
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # How some programs stop Excel from dropping leading zeros.


@dataclass(frozen=True, slots=True)
class Column:
    number: int  # From 1.
    title: str  # It may be empty, or that of another column too.
    name: str  # Its title, or something else that no other column is called.

    @property
    def letter(self) -> str:
        return str(get_column_letter(self.number))


class Table:
    def __init__(self, sheet: Worksheet, header: int) -> None:
        self.sheet, self.header = sheet, header
        titles = sheet.rows[header]
        self.overfull = sheet.overfull_lines(header)
        # Files that were joined repeat their header.
        self.rows: dict[int, Cells] = {
            line: cells
            for line, cells in sheet.rows.items()
            if line > header and cells != titles and line not in self.overfull
        }
        self._lines: dict[int, list[int]] = {number: [] for number in titles}  # The filled ones, by column.
        for line, cells in self.rows.items():
            for number in cells:
                self._lines.setdefault(number, []).append(line)
        used = sorted(self._lines)
        if len(used) > MOST_COLUMNS:
            raise InputError(f"The table has more than the limit of {MOST_COLUMNS:,} columns.")
        self.columns: dict[str, Column] = {}  # By name.
        for number in used:
            title = " ".join(text_of(titles.get(number, EMPTY)).split())[:_LONGEST_TITLE]
            letter = get_column_letter(number)
            name = title or f"Column {letter}"
            while name in self.columns:
                name += f" ({letter})"
            self.columns[name] = Column(number, title, name)

    def lines_of(self, name: str) -> list[int]:
        """Those in which a column has something."""
        return self._lines[self.columns[name].number]

    def filled(self, name: str) -> Iterator[Content]:
        return (self.cell(line, name) for line in self.lines_of(name))

    def cell(self, line: int, name: str) -> Content:
        return self.rows[line].get(self.columns[name].number, EMPTY)


def text_of(content: Content) -> str:
    """Without what only guards it from a spreadsheet."""
    kept = _KEPT_AS_TEXT.fullmatch(content.text)
    return (kept[1] if kept else plain_cell(content.text)).strip()
