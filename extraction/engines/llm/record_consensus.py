"""From the cells of several replies to one record: the samples of a chunk, or the chunks of a document."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from extraction.labels import BOOLEAN, INTEGER, NUMBER, Label
from extraction.records.cells import Cells, Stated
from extraction.records.names import field_of, number_of, rows_of, table_of
from extraction.records.schema import Schema
from extraction.records.shapes import Shape

_FIGURES = (INTEGER, NUMBER, "money", "percent", "dosage", "date")

# From a cell's field, and what each reply that has the cell says of it, to the cell.
_Settle = Callable[[Label, Sequence[Sequence[Stated]]], list[Stated]]


def join_cells(schema: Schema, chunks: Sequence[Cells]) -> Cells:
    """A value beats null, the same value counts once, and rival values are all kept."""
    return _Joiner(schema, chunks, _of_chunks).cells


def vote_cells(schema: Schema, samples: Sequence[Cells], asked: int) -> Cells:
    """A value's confidence is the share of the `asked` samples that have it, each weighted by its own."""

    def settle(label: Label, said: Sequence[Sequence[Stated]]) -> list[Stated]:
        votes: dict[str | None, list[Stated]] = defaultdict(list)
        for own in said:
            for key, one in {_key(label, one): one for one in own}.items():
                votes[key].append(one)
        shares = (
            replace(
                _best(same), confidence=sum(1 if x.confidence is None else x.confidence for x in same) / asked
            )
            for same in votes.values()
        )
        return _ranked(label, list(shares))

    return _Joiner(schema, samples, settle).cells


def _of_chunks(label: Label, said: Sequence[Sequence[Stated]]) -> list[Stated]:
    stated = [one for own in said for one in own]
    if label.value_type == BOOLEAN and any(one.value == "true" and one.start is not None for one in stated):
        # A no that quotes nothing says only that its chunk is silent.
        stated = [one for one in stated if one.value != "false" or one.quote]
    alike: dict[str | None, list[Stated]] = defaultdict(list)
    for one in stated:
        alike[_key(label, one)].append(one)
    nones = alike.pop(None, [])
    # That there is none, or no other, is only as sure as the chunk that is least sure of it.
    weakest = sorted(nones, key=lambda one: (not one.flags, one.confidence is None, one.confidence))[:1]
    return _ranked(label, [*map(_best, alike.values()), *weakest])


def _best(same: Sequence[Stated]) -> Stated:
    """The first that has its evidence and no flag."""
    return min(same, key=lambda one: (bool(one.flags), one.start is None))


def _ranked(label: Label, stated: list[Stated]) -> list[Stated]:
    """Of rivals, the likeliest leads."""
    values = [one for one in stated if one.value is not None]
    if label.field == "one" and values:
        return sorted(values, key=lambda one: (one.start is None, -(one.confidence or 0)))
    return [*values, *(one for one in stated if one.value is None)]


def _key(label: Label, stated: Stated) -> str | None:
    if stated.value is None or label.choices:
        return stated.value
    return " ".join(stated.value.casefold().split()).rstrip(".,")


@dataclass
class _Row:
    """A row of the joined table."""

    names: dict[int, str]  # Its name in each reply that has it.
    values: dict[str, list[Stated]] = field(default_factory=dict)  # By column, with those of inner tables.


class _Joiner:
    def __init__(self, schema: Schema, replies: Sequence[Cells], settle: _Settle) -> None:
        self.cells: dict[str, list[Stated]] = {}
        self._labels, self._replies, self._settle = schema.labels, replies, settle
        self._tables: dict[tuple[int, str], dict[str, _Row]] = defaultdict(dict)  # By reply and table.
        for reply, cells in enumerate(replies):
            for name, own in cells.items():
                values = [one for one in own if one.value is not None]
                for row in rows_of(name) if values else ():
                    found = self._tables[reply, table_of(row)].setdefault(row, _Row({reply: row}))
                    found.values.setdefault(field_of(name), []).extend(values)
        self._join(schema.root, "", dict.fromkeys(range(len(replies)), ""))

    def _join(self, shape: Shape, name: str, names: dict[int, str]) -> None:
        """`names` has what each reply calls this part of the record."""
        if shape.kind == "group":
            for own, part in shape.named_parts(name):
                step = own.removeprefix(name)
                self._join(part, own, {reply: theirs + step for reply, theirs in names.items()})
            return
        if said := [cell for reply, theirs in names.items() if (cell := self._replies[reply].get(theirs))]:
            self.cells[name] = self._settle(self._labels[name], said)
        for number, row in enumerate(self._rows(names) if shape.kind == "table" else ()):
            self._join(shape.parts[0], f"{name}[{number}]", row.names)

    def _rows(self, names: dict[int, str]) -> list[_Row]:
        """Each reply's rows are paired with those before it, the likeliest pair first. The rest are new."""
        joined: list[_Row] = []
        holders: dict[tuple[str, str | None], set[int]] = defaultdict(set)
        for reply, table in names.items():
            rows = [
                row for _, row in sorted(self._tables[reply, table].items(), key=lambda x: number_of(x[0]))
            ]
            pairs = sorted(
                (-likeness, new, old)
                for new, row in enumerate(rows)
                for old in {old for key in self._keys(row) for old in holders[key]}
                if (likeness := self._likeness(row, joined[old]))
            )
            paired: dict[int, int] = {}
            for _, new, old in pairs:
                if new not in paired and reply not in joined[old].names:
                    paired[new] = old
                    joined[old].names |= rows[new].names
            for new, row in enumerate(rows):
                if new in paired:
                    joined[paired[new]].values = joined[paired[new]].values | row.values
                else:
                    joined.append(row)
                for key in self._keys(row):
                    holders[key].add(paired.get(new, len(joined) - 1))
        return joined

    def _keys(self, row: _Row) -> Iterator[tuple[str, str | None]]:
        return (
            (column, _key(self._labels[column], one)) for column, own in row.values.items() for one in own
        )

    def _likeness(self, one: _Row, other: _Row) -> float:
        """0 if they are two rows. It is higher the more of their values were read from the same words."""
        together = elsewhere = unplaced = disputed = 0
        for column in one.values.keys() & other.values.keys():
            label, ours, theirs = self._labels[column], one.values[column], other.values[column]
            same = [(a, b) for a in ours for b in theirs if _key(label, a) == _key(label, b)]
            is_quoted = label.value_type != BOOLEAN and not label.choices
            if not same and label.field == "one":
                if is_quoted and _overlap(ours[0], theirs[0]) is False:
                    return 0
                disputed += 1
            elif same and is_quoted:
                overlaps = {_overlap(a, b) for a, b in same}
                together += True in overlaps
                elsewhere += overlaps == {False}
                unplaced += True not in overlaps and None in overlaps
        if together > elsewhere:
            return 1 + together / (1 + disputed)
        # A party that is named twice is one party, but an order may well have two lines that are alike.
        has_figures = any(self._labels[column].value_type in _FIGURES for column in one.values | other.values)
        if disputed or (elsewhere and has_figures):
            return 0
        return 1 if elsewhere or unplaced or set(self._keys(one)) == set(self._keys(other)) else 0


def _overlap(one: Stated, other: Stated) -> bool | None:
    """None if either has no place."""
    if one.start is None or one.end is None or other.start is None or other.end is None:
        return None
    return one.start < other.end and other.start < one.end
