"""A document that people have settled, and what it teaches of each field."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from extraction.fields.mentions import Mentions, Place
from extraction.fields.places import locate
from extraction.labels import BOOLEAN, Conventions, Label
from extraction.layouts.spots import Spots
from extraction.layouts.tables import TableLesson, learn_table
from extraction.layouts.values import Lesson, places_of
from extraction.page.grid import Grid
from extraction.records.cells import Cells, Stated
from extraction.records.names import field_of, number_of, rows_of, whole_of
from extraction.records.schema import Schema
from extraction.spans import Document

_MOST_MENTIONS = 5


class Example:
    """Of its `cells`, only those teach that are verified or have no status. One `is_placed` if a person
    pointed at its evidence. Otherwise any mention of its value may be the one that was meant.

    `corrected` names the fields and tables that the engines did not get right by themselves, and `refused`
    has the places of the values that people rejected, by field.
    """

    def __init__(
        self,
        document: Document,
        cells: Cells,
        schema: Schema,
        conventions: Conventions = Conventions(),  # noqa: B008
        *,
        corrected: Collection[str] | None = None,  # None: any of them.
        refused: Mapping[str, Sequence[Place]] | None = None,
    ) -> None:
        self.spots = Spots(Mentions(document.text, conventions, Grid(document)))
        self.cells, self.schema, self.refused = cells, schema, refused or {}
        self.corrected = schema.labels.keys() if corrected is None else corrected
        self._lessons: dict[str, list[list[Lesson]]] = {}
        self._tables: dict[str, TableLesson | None] = {}

    def verified(self, name: str) -> list[Stated]:
        return [one for one in self.cells.get(name, ()) if one.status in ("", "verified")]

    def is_empty(self, name: str) -> bool:
        """Whether a person has said that the document has none."""
        return bool(self.verified(name)) and all(one.value is None for one in self.cells[name])

    def lessons(self, field: Label) -> list[list[Lesson]]:
        """For each value that stands in the text, its mentions. Its own evidence is the first."""
        if field.name not in self._lessons:
            values = (one for one in self.verified(field.name) if one.value and field.value_type != BOOLEAN)
            self._lessons[field.name] = list(filter(None, (self._mentions(field, one) for one in values)))
        return self._lessons[field.name]

    def refusals(self, field: Label) -> list[Lesson]:
        places = self.refused.get(field.name, ())
        return list(filter(None, (Lesson.at(self.schema, field, "", self.spots, place) for place in places)))

    def table(self, name: str) -> TableLesson | None:
        if name not in self._tables:
            refused = [one for key, own in self.refused.items() if key.startswith(f"{name}[") for one in own]
            rows, is_whole = self.rows.get(name, []), bool(self.verified(name))
            self._tables[name] = learn_table(self.schema, name, self.spots, rows, refused, is_whole)
        return self._tables[name]

    @cached_property
    def rows(self) -> dict[str, list[dict[str, Stated]]]:
        """Of each table, by their columns' names."""
        tables: dict[str, dict[int, dict[str, Stated]]] = defaultdict(lambda: defaultdict(dict))
        for name, own in self.cells.items():
            if own and len(rows := list(rows_of(name))) == 1:
                stated = next((one for one in own if one.value is not None), own[0])
                tables[whole_of(name)][number_of(rows[0])][field_of(name)] = stated
        return {
            name: [row for _, row in sorted(rows.items()) if any(one.value for one in row.values())]
            for name, rows in tables.items()
        }

    def _mentions(self, field: Label, stated: Stated) -> list[Lesson]:
        value, places = stated.value or "", places_of([stated])
        if field.is_read and not (stated.is_placed and places):
            others = locate(field, value, self.spots.mentions)
            if not others and value.startswith("-"):
                others = locate(field, value[1:], self.spots.mentions)
            places += [*others[:1], *sorted(others)[:2], *others]  # The likeliest, and those on top.
        elif not places and (choices := self.schema.choices_of(field.name)):
            places = [(a, b) for a, b, entry in choices.mentions(self.spots.text) if entry == value]
        found = filter(None, (Lesson.at(self.schema, field, value, self.spots, place) for place in places))
        by_spot: dict[int, Lesson] = {}
        for lesson in found:
            by_spot.setdefault(lesson.edges.spot.atom.start, lesson)
        return list(by_spot.values())[:_MOST_MENTIONS]
