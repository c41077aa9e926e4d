"""Reading the list of a choice from a table."""

from collections.abc import Iterator
from typing import BinaryIO

from extraction.errors import InputError
from extraction.formats.annotations.cells import plain_cell
from extraction.formats.inputs import read_worksheets

MOST_ENTRIES = 100_000
LONGEST_ENTRY = 300


def read_list(file: BinaryIO, name: str) -> dict[str, list[str]]:
    """Each entry with its other spellings. Under a row of titles, the first column has the entries."""
    entries: dict[str, list[str]] = {}
    for line, (entry, *others) in _rows(file, name):
        spellings = [word.strip() for cell in others for word in cell.split("|") if word.strip()]
        if not entry and spellings:
            raise InputError(f"{name}, line {line}: the first cell is empty. It must hold the entry.")
        if max(map(len, (entry, *spellings))) > LONGEST_ENTRY:
            raise InputError(f"{name}, line {line}: an entry has at most {LONGEST_ENTRY} characters.")
        if entry:
            entries.setdefault(entry, []).extend(spellings)
        if len(entries) > MOST_ENTRIES:
            raise InputError(f"{name} has more than the limit of {MOST_ENTRIES:,} entries.")
    if not entries:
        raise InputError(f"{name} has no entries. Put one in each row, under a row of titles.")
    return entries


def _rows(file: BinaryIO, name: str) -> Iterator[tuple[int, list[str]]]:
    """Those of the first worksheet that has any, each as its first cell and its other filled ones."""
    sheet = next((sheet for sheet in read_worksheets(file, name)[0] if len(sheet.rows) > 1), None)
    if sheet is None:
        return
    header = sheet.header_line()
    first, overfull = min(sheet.rows[header]), sheet.overfull_lines(header)
    for line, cells in ((line, cells) for line, cells in sheet.rows.items() if line > header):
        if line in overfull:
            raise InputError(f"{name}, line {line}: the row has more cells than the header. Quote its text.")
        if first in cells and cells[first].fault:
            raise InputError(f"{name}, line {line}: the first cell has no value. {cells[first].fault}")
        texts = {column: " ".join(plain_cell(content.text).split()) for column, content in cells.items()}
        yield line, [texts.pop(first, ""), *texts.values()]
