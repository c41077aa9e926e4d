"""A document's values in the one form that is scored, from its `record`, its `fields` or its spans."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from extraction.errors import InputError
from extraction.fields.sheet import row_of
from extraction.records.cells import as_cell
from extraction.records.names import ROW
from extraction.records.schema import pointer_step
from extraction.spans import Document, Status

_MOST_DEPTH = 50


@dataclass(frozen=True, slots=True)
class Value:
    given: str | bool | int | float
    text: str  # As a cell holds it.
    pointer: str
    quote: str = ""


@dataclass(slots=True)
class Cell:
    """What is said under one name. With no values, it says that there are none."""

    pointer: str
    values: list[Value] = field(default_factory=list)
    is_list: bool = False
    is_whole: bool = True  # There are no other values under this name, and no other rows.


@dataclass(slots=True)
class Row:
    """A record, or one object of a list. Its cells and tables are named by their paths within it."""

    cells: dict[str, Cell] = field(default_factory=dict)
    tables: dict[str, list["Row"]] = field(default_factory=dict)
    as_it_stands: "Row | None" = None  # With values that nobody has verified, which only tell rows apart.

    def stands_as(self, other: "Row") -> None:
        """`other` has the same rows, with more of their values."""
        self.as_it_stands = other
        for name, rows in self.tables.items():
            for row, fuller in zip(rows, other.tables.get(name, ()), strict=False):
                row.stands_as(fuller)

    def columns(self, prefix: str = "") -> Iterator[tuple[str, Cell]]:
        """Every cell, those of its tables too, with the name of its field."""
        yield from ((prefix + name, cell) for name, cell in self.cells.items())
        for name, rows in self.tables.items():
            for row in rows:
                yield from row.columns(f"{prefix}{name}[].")


def from_record(record: Mapping[str, Any], evidence: Mapping[str, Any] | None = None) -> Row:
    """A null whose evidence says that it waits for review says nothing, and such a list may have more."""
    row = Row()
    _RecordReader(evidence or {}).read_object(row, "", "", record)
    return row


def from_fields(document: Document) -> Row:
    """A document with no fields has a cell for each label of its spans."""
    root = Row()
    rows: dict[str, Row] = {}  # By their pointers.
    for name, entries in sorted(row_of(document).cells.items(), key=lambda pair: _row_numbers(pair[0])):
        row, pointer = root, ""
        *steps, last = re.split(rf"{ROW.pattern}\.", name)
        for table, number in zip(steps[::2], steps[1::2], strict=True):
            pointer += f"{_as_pointer(table)}/{number}"
            if pointer not in rows:
                rows[pointer] = Row()
                row.tables.setdefault(table, []).append(rows[pointer])
            row = rows[pointer]
        own, pointer = ROW.sub("", last), pointer + _as_pointer(last)
        if own == last:
            cell = row.cells[own] = Cell(pointer, is_list=len(entries) > 1)
        else:  # Each figure in a list has a cell of its own, and the list's cell says that there are no more.
            cell = row.cells.setdefault(own, Cell(pointer.rpartition("/")[0], is_whole=False))
            cell.is_list = True
        for at, entry in enumerate(entry for entry in entries if entry.value.strip()):
            place = f"{pointer}/{at}" if len(entries) > 1 else pointer
            cell.values.append(Value(entry.value, entry.value, place, entry.quote))
    return root


def values_in(document: Document) -> Row:
    """An export's record is null while it is unfinished, and its fields then serve."""
    if document.record is None:
        return from_fields(document)
    return from_record(document.record, document.evidence)


def _row_numbers(name: str) -> list[int]:
    return [int(number) for number in ROW.findall(name)]


def _as_pointer(name: str) -> str:
    return "".join(map(pointer_step, ROW.sub(r".\1", name).split(".")))


class _RecordReader:
    def __init__(self, evidence: Mapping[str, Any]) -> None:
        self._evidence = {pointer: own for pointer, own in evidence.items() if isinstance(own, dict)}
        # An export leaves out an empty group or an optional key, but gives each of their cells a status.
        self._keys: dict[str, dict[str, None]] = defaultdict(dict)
        for pointer in (pointer for pointer, own in self._evidence.items() if own.get("status")):
            while pointer:
                pointer, _, step = pointer.rpartition("/")
                self._keys[pointer][step.replace("~1", "/").replace("~0", "~")] = None

    def read_object(self, row: Row, prefix: str, pointer: str, given: Mapping[str, Any]) -> None:
        for key in (*given, *(key for key in self._keys.get(pointer, ()) if key not in given)):
            self._read(row, prefix + key, pointer + pointer_step(key), given.get(key))

    def _read(self, row: Row, name: str, pointer: str, given: Any) -> None:
        is_empty_group = given is None and pointer in self._keys and pointer not in self._evidence
        if isinstance(given, dict) or is_empty_group:
            _check_depth(pointer)
            self.read_object(row, f"{name}.", pointer, given or {})
            return
        cell = Cell(pointer, is_list=isinstance(given, list))
        self._add(row, name, cell, pointer, given)
        waits = self._evidence.get(pointer, {}).get("status") == Status.NEEDS_REVIEW
        cell.is_whole = not waits or (bool(cell.values) and not cell.is_list)
        if cell.values or cell.is_whole:
            row.cells[name] = cell

    def _add(self, row: Row, name: str, cell: Cell, pointer: str, given: Any) -> None:
        _check_depth(pointer)
        if isinstance(given, list):
            for at, member in enumerate(given):
                self._add(row, name, cell, f"{pointer}/{at}", member)
        elif isinstance(given, dict):
            row.tables.setdefault(name, []).append(inner := Row())
            self.read_object(inner, "", pointer, given)
        elif (text := as_cell(given)) is not None:
            quote = self._evidence.get(pointer, {}).get("quote")
            cell.values.append(Value(given, text, pointer, quote if isinstance(quote, str) else ""))


def _check_depth(pointer: str) -> None:
    if pointer.count("/") > _MOST_DEPTH:
        raise InputError(f"A record is nested more than {_MOST_DEPTH} deep, at {pointer[:80]}.")
