"""Reading a table as a person had an earlier one: the same columns, and the same kinds of line for rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from extraction.fields.mentions import Place
from extraction.labels import Label
from extraction.layouts.anchors import likeness
from extraction.layouts.spots import Spots, letters_of
from extraction.layouts.values import (
    DOUBTFUL,
    FIRM,
    OF_FIGURES,
    SURE,
    is_same,
    with_sign,
)
from extraction.page.terms import folded
from extraction.records.cells import Stated
from extraction.records.names import cell_of
from extraction.records.schema import Schema
from extraction.tables.filling import Filled, columns_of
from extraction.tables.finding import Table, Tables
from extraction.tables.lines import Line, line_of
from extraction.tables.matching import matched
from extraction.tables.pieces import evidence_of
from extraction.tables.rows import TableRow, with_their_lines

Row = Mapping[str, Stated]  # By its columns' names.

_AS_FOUND, _FIRST_LINE, _ALL_LINES = range(3)  # How much of a cell's text is its value.
_BEFORE, _AFTER = 2, 8  # Lines around a table, among which a person may have found further rows.
_HEADING_ROWS = 4
_MOST_TABLES, _MOST_ROWS = 8, 300
_NAMED = 2.0  # How well a column fits a field, where a person has said so.
_ALIKE = 0.7


class Source(NamedTuple):
    """Where a field's values stand."""

    column: int | None  # None: the person left it empty.
    extent: int = _AS_FOUND
    is_negated: bool = False


class Shape(NamedTuple):
    """Of a line."""

    columns: frozenset[int]
    figures: frozenset[int]  # The columns that have one.
    is_indented: bool


class Verdict(NamedTuple):
    """What a person made of a line."""

    words: str
    shape: Shape
    is_row: bool
    is_a_correction: bool


@dataclass(frozen=True)
class Printed:
    """One of a document's tables, with the lines around it."""

    schema: Schema
    name: str
    spots: Spots
    table: Table

    @cached_property
    def lines(self) -> list[Line]:
        grid, rows = self.spots.grid, self.table.rows
        known = {line.number: line for row in rows for line in row.lines}
        numbers = range(max(min(known) - _BEFORE, 0), min(max(known) + _AFTER + 1, len(grid.rows)))
        mark = self.spots.mentions.reader.settled.decimal_mark
        return [known.get(at) or line_of(grid.rows[at], self.table.columns, grid, mark) for at in numbers]

    @cached_property
    def mains(self) -> set[int]:
        return {row.main.number for row in self.table.rows}

    @cached_property
    def possible_rows(self) -> list[TableRow]:
        """Those that were found, and each other line with a figure."""
        others = (TableRow(x, [x]) for x in self.lines if x.figures and x.number not in self.mains)
        return sorted((*self.table.rows, *others), key=lambda row: row.main.number)

    @cached_property
    def usual(self) -> dict[str, int]:
        """Each field's column, going by headings and types alone."""
        match = matched(self.table, columns_of(self.schema, self.name), self.spots.mentions)
        return {name: at for name, (at, _) in match.items()}

    @cached_property
    def headings(self) -> list[str]:
        return [folded(column.heading) for column in self.table.columns]

    def shape_of(self, line: Line) -> Shape:
        margin = min((one.left for row in self.table.rows for one in row.main.words), default=0.0)
        is_indented = bool(line.words) and line.words[0].left > margin + line.row[0].height / 2
        return Shape(frozenset(line.cells), frozenset(line.figures), is_indented)

    def column(self, rows: Sequence[TableRow], field: Label, source: Source) -> list[Stated]:
        if source.column is None:
            return [Stated(None)] * len(rows)
        if source.extent != _AS_FOUND:
            return [self._text(row, source.column, source.extent) for row in rows]
        match, table = {field.name: (source.column, _NAMED)}, replace(self.table, rows=rows)
        cells = Filled(self.name, table, match, self.schema, self.spots.mentions).cells(is_proven=False)
        return [cells[cell_of(field.name, at)][0] for at in range(len(rows))]

    def _text(self, row: TableRow, column: int, extent: int) -> Stated:
        pieces = [one for line in row.words(column)[: 1 if extent == _FIRST_LINE else None] for one in line]
        if not pieces:
            return Stated(None)
        start, end = evidence_of([(piece.start, piece.end) for piece in pieces], self.spots.text)
        return Stated(" ".join(word for one in pieces for word in one.text.split()), start=start, end=end)


@dataclass(frozen=True)
class TableLesson:
    printed: Printed
    named: frozenset[str]  # The phrases over its first row, which are headings whatever they say.
    sources: Mapping[str, Source]  # Of the fields in which the person verified something.
    verdicts: Sequence[Verdict]

    def says_of(self, line: Line, shape: Shape) -> bool | None:
        """Whether a line is a row, if the earlier table had one like it."""
        words = _words_of(line)
        for verdict in self.verdicts:
            if len(verdict.shape.figures) == len(shape.figures) and likeness(verdict.words, words) >= _ALIKE:
                return verdict.is_row
        alike = [verdict for verdict in self.verdicts if verdict.shape == shape]
        is_a_rule = alike and all(one.is_a_correction and one.is_row == alike[0].is_row for one in alike)
        return alike[0].is_row if is_a_rule else None

    def column_in(self, new: Printed, column: int) -> int | None:
        """By its heading, or else by its place among as many columns."""
        heading, is_as_wide = self.printed.headings[column], len(new.headings) == len(self.printed.headings)
        scores = [likeness(heading, other) for other in new.headings]
        if is_as_wide and (not heading or scores[column] == max(scores)):
            return column
        if not heading:  # A till prints the amount last, and the words first.
            last = len(self.printed.headings) - 1
            return {0: 0, last: len(new.headings) - 1}.get(column)
        return scores.index(max(scores)) if max(scores) >= _ALIKE else None


def learn_table(
    schema: Schema, name: str, spots: Spots, rows: Sequence[Row], refused: Collection[Place], is_whole: bool
) -> TableLesson | None:
    """`rows` are the record's, in which only the verified cells teach. With `is_whole`, a person has said
    that there are no others. None if no table of the document has most of them."""
    verified = [{key: one for key, one in row.items() if one.status in ("", "verified")} for row in rows]
    is_flat = len(columns_of(schema, name)) == sum(key.startswith(f"{name}[]") for key in schema.labels)
    if not (is_flat and any(verified)) or len(rows) > _MOST_ROWS:
        return None
    named = _named(spots, rows[0])
    tried = [
        (printed, *_sources(printed, rows))
        for printed in _tables_in(schema, name, spots, named)[:_MOST_TABLES]
    ]
    printed, sources, count = max(tried, key=lambda own: own[2], default=(None, {}, 0))
    if printed is None or 2 * count < sum(one.value is not None for row in rows for one in row.values()):
        return None
    kept, verdicts = _kept_lines(printed, sources, rows), []
    for line in (row.main for row in printed.possible_rows):
        is_row, was_found = line.number in kept, line.number in printed.mains
        is_refused = any(one.start <= start < one.end for start, _ in refused for one in line.row)
        if is_row or is_whole or is_refused:
            verdicts.append(Verdict(_words_of(line), printed.shape_of(line), is_row, is_row != was_found))
    if len(kept) < len(rows):  # A row that was typed over may be any of the lines that seem left out.
        verdicts = [verdict for verdict in verdicts if verdict.is_row or not verdict.is_a_correction]
    taught = {key: source for key, source in sources.items() if any(key in row for row in verified)}
    return TableLesson(printed, named, taught, verdicts)


def read_table(lessons: Sequence[TableLesson], new: Spots) -> dict[str, list[Stated]]:
    """The latest lesson is first. Empty if the new document has no such table."""
    latest = lessons[0].printed
    found = _tables_in(latest.schema, latest.name, new, lessons[0].named)
    printed = max(found, key=lambda own: _likeness(latest, own), default=None)
    if printed is None or _likeness(latest, printed)[0] < 0.5 or not (rows := _rows(lessons, printed)):
        return {}
    is_sure = len(lessons) > 1 and printed.table.adds_up and rows is printed.table.rows
    cells = {latest.name: [Stated(None, confidence=SURE if is_sure else FIRM, is_placed=True)]}
    for field in columns_of(latest.schema, latest.name):
        for number, stated in enumerate(_read_column(lessons, printed, rows, field, is_sure)):
            cells[cell_of(field.name, number)] = [replace(stated, is_placed=True)]
    return cells


def _read_column(
    lessons: Sequence[TableLesson], printed: Printed, rows: Sequence[TableRow], field: Label, is_sure: bool
) -> Iterator[Stated]:
    taught = [(own, own.sources[field.name]) for own in lessons if field.name in own.sources]
    sources = [
        source if source.column is None else source._replace(column=own.column_in(printed, source.column))
        for own, source in taught
    ]
    is_lost = not taught or (sources[0].column is None and taught[0][1].column is not None)
    if is_lost:
        is_taken = any(x.column == printed.usual.get(field.name) for x in lessons[0].sources.values())
        sources = [Source(None if is_taken else printed.usual.get(field.name))]
    is_agreed = len(sources) > 1 and sources[0] == sources[1]
    for stated in printed.column(rows, field, sources[0]):
        confidence = DOUBTFUL if stated.flags or is_lost else SURE if is_sure and is_agreed else FIRM
        stated = replace(stated, confidence=confidence, notes=stated.notes if stated.flags else "")
        if field.value_type in OF_FIGURES and taught and sources[0].column is not None:
            is_an_amount = sources[0].is_negated or sources[0].column == printed.table.key
            earlier = taught[0][0].printed.spots
            signed = (
                with_sign(stated, sources[0].is_negated, earlier, printed.spots) if is_an_amount else stated
            )
            stated = (
                stated if signed is stated else replace(signed, confidence=min(signed.confidence or 0, FIRM))
            )
        yield stated


def _rows(lessons: Sequence[TableLesson], printed: Printed) -> Sequence[TableRow]:
    def is_row(line: Line) -> bool:
        said = (lesson.says_of(line, printed.shape_of(line)) for lesson in lessons)
        return next((one for one in said if one is not None), line.number in printed.mains)

    mains = [row.main for row in printed.possible_rows if is_row(row.main)]
    if {line.number for line in mains} == printed.mains:
        return printed.table.rows
    priced = [row.main for row in printed.possible_rows if printed.table.key in row.main.figures]
    first = min(line.number for line in (printed.table.rows[0].lines[0], *mains))
    lines = [line for line in printed.lines if line.number >= first]  # Above them are the headings.
    stops = [line for line in (*priced, *(row.main for row in printed.table.rows)) if line.number >= first]
    return with_their_lines(mains, lines, stops)


def _tables_in(schema: Schema, name: str, spots: Spots, named: Collection[str]) -> list[Printed]:
    mark = spots.mentions.reader.settled.decimal_mark
    tables = Tables(spots.grid, mark, lambda words: folded(words) in named)
    found = (*tables.with_headings(), *tables.without_headings())
    return [Printed(schema, name, spots, table) for table in found]


def _named(spots: Spots, first: Row) -> frozenset[str]:
    """Of the nearest row above the first one that has several phrases and no figure."""
    longest = max(first.values(), key=lambda one: len(one.value or "") * (one.start is not None))
    phrase = spots.grid.phrase_at(longest.start) if longest.start is not None else None
    above = spots.grid.rows[max(phrase.row - _HEADING_ROWS, 0) : phrase.row] if phrase else []
    worded = (row for row in reversed(above) if len(row) > 1 and all(letters_of(one.text) for one in row))
    return frozenset(folded(one.text) for one in next(worded, ()))


def _likeness(earlier: Printed, new: Printed) -> tuple[float, bool, int]:
    if any(earlier.headings) != any(new.headings):
        return 0.0, False, 0
    scores = [max(likeness(one, other) for other in new.headings) for one in earlier.headings if one]
    share = round(sum(scores) / len(scores), 1) if scores else 1.0
    return share, new.table.adds_up == earlier.table.adds_up, len(new.table.rows)


def _sources(printed: Printed, rows: Sequence[Row]) -> tuple[dict[str, Source], int]:
    """For each field, the column that has most of its values, and how many values that makes in all."""
    sources, total = {}, 0
    for field in columns_of(printed.schema, printed.name):
        cells = [row[field.name] for row in rows if field.name in row]
        values, usual = [one for one in cells if one.value is not None], printed.usual.get(field.name)
        if not values:
            found = printed.column(printed.table.rows, field, Source(usual))
            if cells and (usual is None or any(one.value for one in found)):
                sources[field.name] = Source(None)
            continue
        merits = {}
        for source in _possible_sources(printed, field):
            found = _values(printed, printed.possible_rows, field, source)
            places = {one.start for one in found}
            merits[source] = (
                sum(any(is_same(one.value, other.value) for other in found) for one in values),
                sum(one.is_placed and one.start in places for one in values),
                source.column == usual,
                sum(one.start in places for one in values),
            )
        best = max(merits, key=merits.__getitem__)
        if 2 * merits[best][0] >= len(values):
            sources[field.name], total = best, total + merits[best][0]
    return sources, total


def _possible_sources(printed: Printed, field: Label) -> Iterator[Source]:
    for column in range(len(printed.table.columns)):
        yield Source(column)
        if field.value_type in OF_FIGURES:
            yield Source(column, is_negated=True)
        elif not field.value_type:
            yield from (Source(column, _FIRST_LINE), Source(column, _ALL_LINES))


def _values(printed: Printed, rows: Sequence[TableRow], field: Label, source: Source) -> list[Stated]:
    found = printed.column(rows, field, source)
    return (
        [with_sign(one, True, printed.spots, printed.spots) for one in found] if source.is_negated else found
    )


def _kept_lines(printed: Printed, sources: Mapping[str, Source], rows: Sequence[Row]) -> set[int]:
    """The number of the line for each of the record's rows that the table has."""
    possible, fields = printed.possible_rows, printed.schema.labels
    columns = {key: _values(printed, possible, fields[key], source) for key, source in sources.items()}
    kept: set[int] = set()
    for row in rows:
        values = {key: one.value for key, one in row.items() if one.value is not None and key in columns}
        merits = {
            line.number: (
                sum(is_same(value, columns[key][at].value) for key, value in values.items()),
                line.number in printed.mains,
            )
            for at, line in enumerate(own.main for own in possible)
            if line.number not in kept
        }
        best = max(merits, key=merits.__getitem__, default=None)
        if best is not None and 2 * merits[best][0] >= max(len(values), 1):
            kept.add(best)
    return kept


def _words_of(line: Line) -> str:
    return "".join(letters_of(piece.text) for piece in line.words)
