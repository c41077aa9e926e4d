"""Pairing the rows of a table with those that it had before, by the values that they share."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import count

from extraction.records.names import ROW, number_of, rows_of, table_of
from extraction.values.comparison import comparable

Values = Iterable[tuple[str, str | None]]  # Each with its cell's name.


def paired(new: Values, old: Values, free: Collection[str] = (), *, in_order: bool = False) -> dict[str, str]:
    """The name that each new cell gets, so that a row which was there keeps its number.

    A row that shares nothing with any takes the place of one of the `free` rows, or else comes last. With
    `in_order`, the new rows keep their order, even if some must then take each other's numbers.
    """
    new, old = list(new), list(old)
    names = {name: name for name, _ in new}
    for depth in count():
        ours = _by_row(((names[name], value) for name, value in new), depth)
        if not ours:
            return names
        theirs, moved = _by_row(old, depth), dict[str, str]()
        for table, rows in ours.items():
            pairs = _pair(table, rows, theirs.get(table, {}), free)
            if in_order and pairs != _in_order(pairs):
                pairs = _in_order(_pair(table, rows, theirs.get(table, {}), ()))
            moved |= pairs
        for original, name in names.items():
            if len(rows_in := list(rows_of(name))) > depth:
                names[original] = moved[rows_in[depth]] + name[len(rows_in[depth]) :]
    raise AssertionError


def _in_order(pairs: Mapping[str, str]) -> dict[str, str]:
    return dict(zip(sorted(pairs, key=number_of), sorted(pairs.values(), key=number_of), strict=True))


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
