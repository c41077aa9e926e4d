"""The rows of a table: their order, and pairing them with those that it had before by shared values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import TypeVar

from extraction.records.names import ROW, number_of, rows_of, table_of
from extraction.values.comparison import comparable

V = TypeVar("V")
Values = Iterable[tuple[str, str | None]]  # Each with its cell's name.


def rows_among(names: Iterable[str]) -> list[str]:
    """The rows that these cells are in, each once."""
    return list(dict.fromkeys(row for name in names for row in rows_of(name)))


def in_row_order(names: Iterable[str], order: Sequence[str] = ()) -> list[str]:
    """Cells or rows, in the `order` that a person gave some rows. Other rows follow by their numbers."""
    ranks = {row: rank for rank, row in enumerate(order)}
    return sorted(
        names, key=lambda name: [(ranks.get(row, len(ranks)), number_of(row)) for row in rows_of(name)]
    )


def own_order(rows: Sequence[str]) -> list[str]:
    """The order to keep for these rows, which is none if their numbers give it."""
    last: dict[str, int] = {}
    for row in rows:
        if number_of(row) < last.get(table_of(row), 0):
            return list(rows)
        last[table_of(row)] = number_of(row)
    return []


def renumbered(cells: Mapping[str, V], order: Sequence[str]) -> dict[str, V]:
    """With each row numbered by its place, as a record has it."""
    places, sizes = dict[str, int](), dict[str, int]()
    for row in rows_among(in_row_order(cells, order)):
        places[row] = sizes[table_of(row)] = sizes.get(table_of(row), -1) + 1
    return {ROW.sub(lambda row: f"[{places[row.string[: row.end()]]}]", name): cells[name] for name in cells}


def paired(new: Values, old: Values, free: Collection[str] = ()) -> dict[str, str]:
    """The name that each new cell gets, so that a row which was there keeps its number.

    A row that shares nothing with any takes the place of one of the `free` rows, or else comes last.
    """
    new, old = list(new), list(old)
    names = {name: name for name, _ in new}
    for depth in count():
        ours = _by_row(((names[name], value) for name, value in new), depth)
        if not ours:
            return names
        theirs, moved = _by_row(old, depth), dict[str, str]()
        for table, rows in ours.items():
            moved |= _pair(table, rows, theirs.get(table, {}), free)
        for original, name in names.items():
            if len(rows_in := list(rows_of(name))) > depth:
                names[original] = moved[rows_in[depth]] + name[len(rows_in[depth]) :]
    raise AssertionError


def _by_row(values: Values, depth: int) -> dict[str, dict[str, set[tuple[str, str]]]]:
    """By table and row, each column's value."""
    tables: dict[str, dict[str, set[tuple[str, str]]]] = defaultdict(lambda: defaultdict(set))
    for name, value in values:
        if len(rows := list(rows_of(name))) > depth:
            said = tables[table_of(rows[depth])][rows[depth]]
            if value is not None:
                said.add((ROW.sub("[]", name[len(rows[depth]) :]), comparable(value)))
    return tables


def _pair(
    table: str,
    new: Mapping[str, set[tuple[str, str]]],
    old: Mapping[str, set[tuple[str, str]]],
    free: Collection[str],
) -> dict[str, str]:
    holders = defaultdict(list)
    for row, said in old.items():
        for one in said:
            holders[one].append(row)
    shared: dict[tuple[str, str], float] = defaultdict(float)
    for row, said in new.items():
        for one in said:
            # A value that many rows have says little, and would make this quadratic.
            for other in holders[one] if len(holders[one]) <= 50 else ():
                shared[row, other] += 1 / len(holders[one])
    pairs: dict[str, str] = {}
    taken = set()
    for row, other in sorted(shared, key=lambda p: (-shared[p], abs(number_of(p[0]) - number_of(p[1])))):
        if row not in pairs and other not in taken:
            pairs[row] = other
            taken.add(other)
    spare = iter(sorted((row for row in old if row in free and row not in taken), key=number_of))
    fresh = (f"{table}[{number}]" for number in count(max(map(number_of, old), default=-1) + 1))
    for row in sorted(new.keys() - pairs.keys(), key=number_of):
        pairs[row] = next(spare, None) or next(fresh)
    return pairs
