"""Filling a schema's list of objects from the table that suits it best."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from math import log2

from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.labels import INTEGER, NUMBER, TABLE, Label
from extraction.page.figures import OPEN_MARK
from extraction.page.grid import Phrase
from extraction.records.cells import Cells, Stated
from extraction.records.names import cell_of, is_column
from extraction.records.schema import Schema
from extraction.spans import Flag
from extraction.tables.finding import Table, Tables
from extraction.tables.headings import AMOUNT, DESCRIPTION, QUANTITY, UNIT_PRICE
from extraction.tables.matching import NAMED, OF_FIGURES, Match, likeness, matched, multiplies, use_of
from extraction.tables.pieces import evidence_of
from extraction.tables.rows import TableRow
from extraction.values.figures import written

# Confidences: where arithmetic bears a value out, where a heading names it, and where neither does.
PROVEN, LIKELY, DOUBTFUL = 0.97, 0.8, 0.45
_MOST_ROWS = 2_000
_CODE = re.compile(r"[A-Z\d./-]*\d[A-Z\d./-]*")
_RUNS_ON = (",", "-", "–", "&", "/", "+")


@dataclass(frozen=True)
class Filled:
    """One of a schema's lists, with the table that it is read from."""

    name: str
    table: Table
    match: Match
    schema: Schema
    mentions: Mentions

    def column_for(self, use: str) -> int | None:
        return next(
            (at for name, (at, _) in self.match.items() if use_of(self.schema.labels[name]) == use), None
        )

    @property
    def is_headed(self) -> bool:
        return any(column.heading for column in self.table.columns[: (self.table.key or 0) + 1])

    @cached_property
    def sum(self) -> Decimal | None:
        if (at := self.column_for(AMOUNT)) is None:
            return None
        return sum((figure.number for row in self.table.rows if (figure := row.figure(at))), Decimal(0))

    @cached_property
    def fault(self) -> str:
        """Says so, if the rows do not add up to the total under them."""
        table = self.table
        if table.adds_up or table.total is None or table.key is None:
            return ""
        found = sum(row.main.figures[table.key].number for row in table.rows)
        return f"The rows add up to {found:,f}, but the total under them is {table.total:,f}."

    def cells(self, *, is_proven: bool, first: int = 0) -> dict[str, list[Stated]]:
        """With `is_proven`, the amounts make their total, so no row is missing and none too many.
        `first` is the number of its first row, where it goes on from another table."""
        cells = {self.name: [Stated(None, confidence=PROVEN if is_proven else LIKELY, is_placed=True)]}
        for number, row in enumerate(self.table.rows, first):
            for field in columns_of(self.schema, self.name):
                stated = self._cell(row, field) if field.name in self.match else Stated(None)
                confidence = DOUBTFUL if stated.flags else self._confidence(row, field, stated, is_proven)
                notes = stated.notes or (self.fault if use_of(field) == AMOUNT else "")
                name = cell_of(field.name, number)
                cells[name] = [replace(stated, confidence=confidence, notes=notes, is_placed=True)]
        return cells

    @cached_property
    def _edges(self) -> list[float]:
        """How far to the right each column's words can run."""
        edges = [*(column.left for column in self.table.columns[1:]), 1.0]
        for at, cell in (own for row in self.table.rows for line in row.lines for own in line.cells.items()):
            if at:
                edges[at - 1] = min(edges[at - 1], cell[0].left)
        return edges

    def _confidence(self, row: TableRow, field: Label, stated: Stated, is_proven: bool) -> float:
        use, (at, score) = use_of(field), self.match.get(field.name, (None, 0.0))
        if at is None:  # It is surely empty only if every column is accounted for.
            is_all_known = all(column.uses for column in self.table.columns) or len(self.table.columns) == 2
            return PROVEN if is_proven and is_all_known and use and not row.main.is_crowded else LIKELY
        if use == AMOUNT and is_proven:
            return PROVEN
        if score < NAMED:
            return LIKELY if is_proven else DOUBTFUL
        if use in (QUANTITY, UNIT_PRICE) and stated.value is not None:
            quantity, price, amount = map(self.column_for, (QUANTITY, UNIT_PRICE, AMOUNT))
            if quantity is not None and price is not None and amount is not None:
                return PROVEN if multiplies(self.table, row, quantity, price, amount) else LIKELY
        is_unread = stated.value is None and (use == DESCRIPTION or bool(row.words(at)))
        return PROVEN if is_proven and not is_unread else LIKELY

    def _cell(self, row: TableRow, field: Label) -> Stated:
        at = self.match[field.name][0]
        if field.value_type in (INTEGER, NUMBER):
            if (figure := row.figure(at)) is None or (
                figure.is_percent and use_of(field) in (QUANTITY, UNIT_PRICE)
            ):
                return Stated(None)
            stated = Stated(written(figure.number), start=figure.start, end=figure.end)
            return _doubted(stated, OPEN_MARK) if figure.is_open else stated
        lines: Sequence[list[Phrase]] = row.words(at)
        if field.value_type in OF_FIGURES:
            lines = [row.main.cells[at]] if at in row.main.cells else lines[:1]
        elif use_of(field) == DESCRIPTION:
            is_under_a_code = len(lines) > 1 and _CODE.fullmatch(" ".join(piece.text for piece in lines[0]))
            lines = _as_far_as_it_wraps(lines[1:] if is_under_a_code else lines, self._edges[at])
        return self._read([piece for line in lines for piece in line], field) if lines else Stated(None)

    def _read(self, pieces: Sequence[Phrase], field: Label) -> Stated:
        text, words = self.mentions.text, " ".join(word for piece in pieces for word in piece.text.split())
        start, end = evidence_of([(piece.start, piece.end) for piece in pieces], text)
        stated = Stated(words, start=start, end=end)
        if not field.value_type:
            return stated
        if not field.is_read:
            try:
                return replace(stated, value=self.schema.judged(field.name, words))
            except InputError as error:
                return _doubted(stated, str(error), Flag.CHECK_FAILED)
        reading = self.mentions.reader.read_words(field.reads_as, words)
        if reading.value is None or reading.problem:
            why = reading.problem or reading.open_question or "Its value could not be read."
            return _doubted(replace(stated, value=next(iter(reading.values), words)), why)
        return replace(stated, value=reading.value)


def columns_of(schema: Schema, table: str) -> list[Label]:
    """Those of one value, and in no table within it."""
    own = (field for name, field in schema.labels.items() if name.startswith(f"{table}[]"))
    return [field for field in own if field.field == "one" and field.name.count("[]") == 1]


def lists_of(schema: Schema) -> list[str]:
    return [
        name for name, field in schema.labels.items() if field.value_type == TABLE and not is_column(name)
    ]


def tables_for(schema: Schema, name: str, mentions: Mentions) -> list[Filled]:
    """The tables that could be this list, the likeliest first."""
    fields = columns_of(schema, name)

    def is_named(words: str) -> bool:
        return any(likeness(field, words) >= NAMED for field in fields)

    def suited(found: Iterator[Table]) -> list[Filled]:
        tables = (table for table in found if len(table.rows) <= _MOST_ROWS)
        filled = (Filled(name, table, matched(table, fields, mentions), schema, mentions) for table in tables)
        return [own for own in filled if len(own.match) >= min(len(fields), max(2, 0.4 * len(fields)))]

    tables = Tables(mentions.grid, mentions.reader.settled.decimal_mark, is_named)
    found = suited(tables.with_headings()) if fields else []
    if AMOUNT in map(use_of, fields) and not any(own.table.adds_up and own.is_headed for own in found):
        found += suited(tables.without_headings())
    return sorted(found, key=_merit, reverse=True)


def listed_in_tables(schema: Schema, mentions: Mentions, besides: Cells) -> Cells:
    """The cells of each list for which the document has a table. No table serves two lists."""
    cells: dict[str, list[Stated]] = {}
    found = [
        own for name in lists_of(schema) if name not in besides for own in tables_for(schema, name, mentions)
    ]
    taken: set[int] = set()
    for filled in sorted(found, key=_merit, reverse=True):
        if filled.name not in cells and (first := filled.table.rows[0].main.number) not in taken:
            taken.add(first)
            is_whole = filled.table.adds_up and len(filled.table.rows) > 1 and len(found) == 1
            cells |= filled.cells(is_proven=is_whole and filled.column_for(AMOUNT) == filled.table.key)
    return cells


def _merit(filled: Filled) -> tuple[float, int]:
    fit = sum(min(score, 1) for _, score in filled.match.values())
    rows = len(filled.table.rows)
    return round(fit + filled.table.adds_up / 2 + min(log2(rows), 3) / 4, 1), rows


def _as_far_as_it_wraps(lines: Sequence[list[Phrase]], edge: float) -> Sequence[list[Phrase]]:
    """A description goes on in the next line if that line's first word had no room. Notes may follow it."""
    for count, (line, following) in enumerate(pairwise(lines), 1):
        last, word = line[-1], following[0].words[0]
        had_no_room = last.right + word.right - word.left + 1.5 * last.height > edge
        is_alike = abs(following[0].height - last.height) < 0.08 * last.height
        if not (is_alike and (had_no_room or last.text.endswith(_RUNS_ON))):
            return lines[:count]
    return lines


def _doubted(stated: Stated, note: str, flag: str = Flag.AMBIGUOUS_VALUE) -> Stated:
    return replace(stated, flags=(flag,), notes=note)
