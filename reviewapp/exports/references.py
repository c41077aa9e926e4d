"""Giving exported documents what points at their spans, or has no place: fields, links and attributes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from extraction import spans as values
from extraction.records.names import outside_tables, rows_of, table_of
from extraction.records.rows import in_row_order, rows_among
from extraction.spans import FieldValue, Status
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project
from reviewapp.review.attributes import attributes_in
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import RECORDS, Answer


def _has_a_value(cell: Sequence[Answer]) -> bool:
    return any(answer.status != Answer.Status.REJECTED and not answer.is_blank for answer in cell)


class References:
    """For one batch of documents. With `by_people`, only what people decided, as in an eval set."""

    def __init__(self, project: Project, ids: Collection[int], *, by_people: bool) -> None:
        self._by_people, self._definitions = by_people, Definitions(project)
        self._counting = (Answer.Status.VERIFIED,) if by_people else RECORDS
        self._cells: dict[int, dict[str, list[Answer]]] = defaultdict(lambda: defaultdict(list))
        self._links: dict[int, list[Answer]] = defaultdict(list)
        # The fields that only some spans have, by their ids.
        self.extras: dict[int, dict[str, Any]] = defaultdict(dict)
        self._ids = ids
        answers = Answer.objects.filter(document__among=ids).exclude(kind=Answer.Kind.SPAN)
        for answer in answers.exclude(status=Answer.Status.RETIRED).order_by("start", "end", "id"):
            self._sort(answer)
        for span_id, attributes in attributes_in(project, answers.filter(status__in=self._counting)).items():
            self.extras[span_id]["attributes"] = attributes

    def is_answered(self, row_id: int) -> bool:
        """Whether a person has settled any of the document's fields."""
        return any(
            own.status == Answer.Status.VERIFIED for cell in self._cells[row_id].values() for own in cell
        )

    def added_to(self, row_id: int, document: values.Document) -> values.Document:
        if not (self._cells[row_id] or self._definitions.link_types):
            return document
        spans, cells = document.spans or (), self._cells[row_id]
        by_id = {span.id: span for span in spans}
        names = list(dict.fromkeys((*outside_tables(self._definitions.fields), *cells)))
        if rows_among(cells):
            names = in_row_order(names, self._row_orders.get(row_id, ()))
        fields = {name: self._values(cells[name], by_id) for name in names if self._is_known(cells[name])}
        if self._by_people:
            # A table's own cell says that it has no other rows, which is untrue while one is left out.
            named = {row for name in fields for row in rows_of(name)}
            left_out = (name for name, own in cells.items() if name not in fields and _has_a_value(own))
            for row in {row for name in left_out for row in rows_of(name)} - named:
                fields.pop(table_of(row), None)
        return replace(document, fields=fields or None, relations=self._relations(row_id, spans))

    @cached_property
    def _row_orders(self) -> dict[int, list[str]]:
        reordered = Document.objects.filter(id__among=self._ids).exclude(row_order=[])
        return dict(reordered.values_list("id", "row_order"))

    def _sort(self, answer: Answer) -> None:
        if answer.owner_id and answer.target_id:
            self._links[answer.document_id].append(answer)
            for end in (answer.owner_id, answer.target_id):
                self.extras[end]["id"] = f"s{end}"
        elif not answer.owner_id:
            self._cells[answer.document_id][answer.label].append(answer)
            self.extras[answer.id]["id"] = f"s{answer.id}"

    def _is_known(self, cell: Sequence[Answer]) -> bool:
        """An empty list says that the document has none, so a field that still waits is left out. An eval set
        has a set only once a person has said that it is complete."""
        live = [answer for answer in cell if answer.status != Answer.Status.REJECTED]
        if self._by_people:
            return bool(live) and all(answer.status == Answer.Status.VERIFIED for answer in live)
        return any(answer.status in RECORDS for answer in live)

    def _values(self, cell: Sequence[Answer], spans: dict[str | None, values.Span]) -> tuple[FieldValue, ...]:
        found = []
        for answer in (answer for answer in cell if answer.status in self._counting):
            if span := spans.get(f"s{answer.id}"):
                found.append(FieldValue(span.value or span.text, span.id, span.confidence, span.status))
            elif answer.start is None and answer.value is not None:
                found.append(FieldValue(answer.value, None, answer.confidence, Status(answer.status)))
        return tuple(found)

    def _relations(self, row_id: int, spans: Sequence[values.Span]) -> tuple[values.Link, ...] | None:
        wanted = (Answer.Status.VERIFIED, Answer.Status.REJECTED) if self._by_people else RECORDS
        own, starts = self._links[row_id], {span.id: span.start for span in spans}
        links = (
            values.Link(f"s{x.owner_id}", f"s{x.target_id}", x.label, x.confidence, Status(x.status))
            for x in own
            if x.status in wanted
        )
        found = [link for link in links if link.source in starts and link.target in starts]
        found.sort(key=lambda link: (starts[link.source], starts[link.target], link.label))
        has_none = self._definitions.link_types and not own and not self._by_people
        return tuple(found) if found or has_none else None
