"""Reading the list of a choice from a table. Where a row may be a title or an entry, it is an entry."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

from extraction.errors import InputError
from extraction.formats import FileProblem, ReadOptions
from extraction.formats.annotations.cells import plain_cell
from extraction.formats.detection import detect
from extraction.formats.documents import tables
from extraction.formats.inputs import read_worksheets
from extraction.formats.jsontypes import UNSTORABLE
from extraction.formats.source import Source

MOST_ENTRIES = 100_000
LONGEST_ENTRY = 300

_MOST_CAPTIONS = 10  # Rows above the titles.
_TITLE_OF_SPELLINGS = re.compile(
    r"(?:other|alternat\w+) (?:spelling|name)s?|(?:spelling|synonym|variant)s?|alias(?:es)?|also known as",
    re.IGNORECASE,
)
# A mark as it stands in a name, and not between two cells: `Globex, Inc.`, or `1,5 mm`.
_IN_A_NAME = re.compile(r"[,;] |(?<=\d),(?=\d)")


def read_list(file: BinaryIO, name: str) -> dict[str, list[str]]:
    """Each entry with its other spellings. Under a row of titles, the first column has the entries."""
    entries: dict[str, list[str]] = {}
    for line, cells in _rows(Source(file, name, ReadOptions())):
        entry, *others = (" ".join(plain_cell(UNSTORABLE.sub("\ufffd", cell)).split()) for cell in cells)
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


def _rows(source: Source) -> Iterator[tables.Row]:
    """Those under the titles, from the first column that has one."""
    format = detect(source)
    if format == "xlsx":
        yield from _under_titles(_workbook_rows(source))[1]
        return
    if format not in ("csv", "tsv", "text", "conll"):  # Lines of few words look like CoNLL.
        raise source.unusable("this is not a table. Save it as CSV or XLSX.")
    lines = list(islice(source.lines(), 3 * MOST_ENTRIES))
    titles, rows = _under_titles(_text_rows(source))
    first = next((at for at, title in enumerate(titles) if title.strip()), 0)
    for line, cells in rows:
        written = lines[line - 1].rstrip("\r\n") if line <= len(lines) else ""
        if len(titles) == 1 and _is_one_name(written, cells):
            cells = [written]
        elif len(titles) > 1 and _filled(cells[len(titles) :]):
            raise source.unusable("the row has more cells than there are titles. Quote its text.", line)
        yield line, cells[first:] or [""]


def _workbook_rows(source: Source) -> Iterator[tables.Row]:
    """Those of the first worksheet that has any, each as its first cell and its other filled ones."""
    sheets = read_worksheets(source.file, source.name)[0]
    rows = next((sheet.rows for sheet in sheets if len(sheet.rows) > 1), {})
    first = min(map(min, list(rows.values())[1:]), default=1)
    for line, cells in rows.items():
        if first in cells and cells[first].fault:
            raise source.unusable(f"the first cell has no value. {cells[first].fault}", line)
        texts = {column: content.text for column, content in cells.items()}
        yield line, [texts.pop(first, ""), *texts.values()]


def _text_rows(source: Source) -> Iterator[tables.Row]:
    for row in tables.rows(source):
        if isinstance(row, FileProblem):
            raise source.unusable(row.message, row.line)
        yield row


def _under_titles(rows: Iterator[tables.Row]) -> tuple[list[str], Iterator[tables.Row]]:
    """The titles are the first row, unless lone cells stand above one that names the other spellings."""
    filled = (row for row in rows if _filled(row[1]))
    head = list(islice(filled, _MOST_CAPTIONS))
    wide = next((at for at, (_, cells) in enumerate(head) if _filled(cells) > 1), 0)
    titles = head[wide][1] if head else []
    if wide and not any(map(_TITLE_OF_SPELLINGS.fullmatch, titles[1:])):
        wide, titles = 0, head[0][1]
    return titles, chain(head[wide + 1 :], filled)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_one_name(written: str, cells: list[str]) -> bool:
    """Whether an unquoted line was parted only at marks that belong to a name."""
    marks, at = [], -1
    for cell in cells[:-1]:
        at += len(cell) + 1
        marks.append(_IN_A_NAME.match(written, at))
    return bool(marks) and all(marks) and not written.startswith('"')
