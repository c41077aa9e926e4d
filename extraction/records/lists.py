"""Reading the list of a choice from a table."""

from typing import BinaryIO

from extraction.errors import InputError
from extraction.formats import ReadOptions
from extraction.formats.annotations.cells import plain_cell
from extraction.formats.inputs import read_table

MOST_ENTRIES = 100_000
LONGEST_ENTRY = 300


def read_list(file: BinaryIO, name: str) -> dict[str, list[str]]:
    """Each entry with its other spellings. Under a row of titles, the first column has the entries."""
    entries: dict[str, list[str]] = {}
    for line, cells in read_table(file, name, ReadOptions())[1]:
        entry, *others = (" ".join(plain_cell(cell).split()) for cell in cells)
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
