"""Scores the values of fields against known ones, by what they mean and not where they stand.

Tables of known values, `fields` and records are all scored here. SciPy is imported on first use.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from extraction.records.names import is_column
from extraction.scoring.metrics.record_values import Cell, Row, Value, values_in
from extraction.scoring.metrics.value_pairs import pair_rows, pair_values, same_value
from extraction.spans import Document

__all__ = [
    "VALUE_ERRORS",
    "MarkedFields",
    "Outcome",
    "mark_document",
    "mark_fields",
    "same_value",
    "score_fields",
    "score_marked",
    "shares_of",
    "tally_fields",
]

VALUE_ERRORS = ("wrong", "invented", "missed")
_Member = TypeVar("_Member")


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of an expected value, or a found one for which none was expected."""

    field: str
    kind: str  # "right", or one of VALUE_ERRORS.
    pointer: str  # Into the gold record. For a value in a list that the gold lacks, into the found one.
    expected: Value | None
    found: Value | None
    is_extra: bool = False  # It has no place in the gold record.


@dataclass(frozen=True, slots=True)
class MarkedFields:
    document: Document
    outcomes: tuple[Outcome, ...]
    fields: tuple[str, ...]  # Those that were scored, also where neither side has a value.

    def errors(self) -> Iterator[tuple[Outcome, dict[str, Any]]]:
        """Each, with the same as plain data."""
        for one in (one for one in self.outcomes if one.kind != "right"):
            sides = {
                "expected": one.expected and one.expected.given,
                "found": one.found and one.found.given,
            }
            yield one, {"id": self.document.id, "path": one.pointer, "kind": one.kind} | sides


def shares_of(gold: int, predicted: int, matched: int) -> dict[str, Any]:
    return {
        "precision": matched / predicted if predicted else None,
        "recall": matched / gold if gold else None,
        "f1": 2 * matched / (gold + predicted) if gold + predicted else None,
        "gold": gold,
        "predicted": predicted,
        "matched": matched,
    }


def score_fields(
    pairs: Iterable[tuple[Document, Document]], names: Collection[str] | None = None
) -> dict[str, Any]:
    """`pairs` are gold documents, each with its predictions. A field counts where the gold speaks of it."""
    return score_marked(mark_document(gold, found, names) for gold, found in pairs)


def mark_document(gold: Document, found: Document, names: Collection[str] | None = None) -> MarkedFields:
    """Gold spans alone say nothing of fields."""
    expected = values_in(gold) if gold.fields or gold.record is not None else Row()
    return mark_fields(gold, expected, values_in(found), names)


def mark_fields(
    document: Document,
    expected: Row,
    found: Row,
    names: Collection[str] | None = None,
    choices: Collection[str] = (),
) -> MarkedFields:
    """`names` are the fields, groups or tables to score. `choices` are fields to be spelled exactly."""

    def is_wanted(name: str) -> bool:
        return names is None or any(name == wanted or _is_inside(name, wanted) for wanted in names)

    marker = _Marker(choices)
    marker.mark_row(expected, found, "")
    outcomes = tuple(one for one in marker.outcomes if is_wanted(one.field))
    fields = dict.fromkeys((*(name for name, _ in expected.columns()), *(one.field for one in outcomes)))
    return MarkedFields(document, outcomes, tuple(filter(is_wanted, fields)))


def tally_fields(marked: MarkedFields) -> dict[str, Counter[str]]:
    """One document's counts by field. They add up over fields and documents."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in marked.fields}
    for one in marked.outcomes:
        sides = {"gold": one.expected, "predicted": one.found}
        counts[one.field].update([one.kind, *(side for side, value in sides.items() if value)])
    return counts


def score_marked(documents: Iterable[MarkedFields]) -> dict[str, Any]:
    """What `spanreview evaluate --fields --json` prints under "fields". A score without data is None."""
    totals: list[Counter[str]] = []
    by_field: dict[str, list[Counter[str]]] = defaultdict(list)
    for counts in map(tally_fields, documents):
        totals.append(sum(counts.values(), Counter()))
        for name, own in counts.items():
            by_field[name].append(own)
    # A table or a null group has a cell of its own, which is no field.
    labels = {
        name: _summary(rows)
        for name, rows in by_field.items()
        if any(rows) or not any(_is_inside(other, name) for other in by_field)
    }
    return _summary(totals) | {"labels": labels}


def _summary(rows: Sequence[Counter[str]]) -> dict[str, Any]:
    from extraction.scoring.metrics.estimates import ratio

    total = sum(rows, Counter[str]())
    f1 = ratio([row["right"] for row in rows], [(row["gold"] + row["predicted"]) / 2 for row in rows])
    return (
        shares_of(total["gold"], total["predicted"], total["right"])
        | {kind: total[kind] for kind in ("right", *VALUE_ERRORS)}
        | {"interval": None if f1.low is None else [f1.low, f1.high]}
    )


def _is_inside(name: str, outer: str) -> bool:
    return name.startswith((f"{outer}.", f"{outer}[]"))


@dataclass
class _Marker:
    choices: Collection[str]
    outcomes: list[Outcome] = field(default_factory=list)

    def mark_row(self, expected: Row, found: Row, prefix: str) -> None:
        for name, cell in expected.cells.items():
            self._mark_cell(prefix + name, cell, _cell_of(found, name))
        for name, rows in expected.tables.items():
            is_whole = name in expected.cells and expected.cells[name].is_whole
            self._mark_table(rows, found.tables.get(name, []), f"{prefix}{name}[].", is_whole)
        # A null or an empty list speaks for all that could be inside it.
        empty = [
            name
            for name, cell in expected.cells.items()
            if cell.is_whole and not cell.values and name not in expected.tables
        ]
        for name, cell in found.columns() if empty else ():
            if name not in expected.cells and any(_is_inside(name, outer) for outer in empty):
                self._invent(prefix + name, cell.values, is_extra=cell.is_list or is_column(name))

    def _mark_table(self, expected: list[Row], found: list[Row], prefix: str, is_whole: bool) -> None:
        pairs = pair_rows(expected, found, prefix, self.choices)
        if not is_whole and len(expected) == len(found):
            pairs |= _in_the_same_place(expected, found, pairs)
        spare = iter(_others(found, pairs.values()) if is_whole else ())
        for at, row in enumerate(expected):
            self.mark_row(row, found[pairs[at]] if at in pairs else next(spare, Row()), prefix)
        for row in spare:
            for name, cell in row.columns(prefix):
                self._invent(name, cell.values, is_extra=True)

    def _mark_cell(self, name: str, expected: Cell, found: Cell) -> None:
        pairs = pair_values(expected.values, found.values, is_choice=name in self.choices)
        spare = iter(_others(found.values, pairs.values()) if expected.is_whole else ())
        for at, value in enumerate(expected.values):
            partner = found.values[pairs[at]] if at in pairs else next(spare, None)
            kind = "right" if at in pairs else "wrong" if partner else "missed"
            self.outcomes.append(Outcome(name, kind, value.pointer, value, partner))
        if expected.is_list or found.is_list:
            self._invent(name, spare, is_extra=True)
        else:
            self.outcomes += (Outcome(name, "invented", expected.pointer, None, value) for value in spare)

    def _invent(self, name: str, values: Iterable[Value], *, is_extra: bool) -> None:
        self.outcomes += (Outcome(name, "invented", one.pointer, None, one, is_extra) for one in values)


def _in_the_same_place(expected: list[Row], found: list[Row], pairs: dict[int, int]) -> dict[int, int]:
    """An export lacks the unverified cells that would identify a row, so its place in the table must."""
    free = set(range(len(found))) - pairs.keys() - set(pairs.values())
    return {at: at for at in free if found[at].cells.keys() - expected[at].cells.keys()}


def _cell_of(row: Row, name: str) -> Cell:
    """A table of known values may list a whole column in one cell."""
    if name in row.cells or not is_column(name):
        return row.cells.get(name) or Cell("")
    return Cell("", [one for own, cell in row.columns() if own == name for one in cell.values], is_list=True)


def _others(members: Sequence[_Member], taken: Iterable[int]) -> list[_Member]:
    places = set(taken)
    return [member for at, member in enumerate(members) if at not in places]
