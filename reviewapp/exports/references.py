"""Giving exported documents what points at their spans: fields, links and attributes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from extraction import spans as values
from extraction.spans import FieldValue, Status
from reviewapp.links.standing import attributes_of, standing_links
from reviewapp.projects.models import Project
from reviewapp.review.models import RECORDS, Span

_UNSETTLED = (Span.Status.NEEDS_REVIEW, Span.Status.AUTO_ACCEPTED)


class References:
    """For one batch of documents. With `by_people`, only what people decided, as in an eval set."""

    def __init__(self, project: Project, ids: Collection[int], *, by_people: bool) -> None:
        self._by_people, self._links = by_people, standing_links(project, ids)
        self._fields = list(project.labels.exclude(field="").values_list("name", flat=True))
        self._has_kinds = project.link_types.exists()
        self._statuses: dict[tuple[int, str], set[str]] = defaultdict(set)
        # The fields that only some spans have, by their ids.
        self.extras: dict[int, dict[str, Any]] = defaultdict(dict)
        for span_id, attributes in attributes_of(project, ids, by_people=by_people).items():
            self.extras[span_id]["attributes"] = attributes
        for one in (one for own in self._links.values() for one in own):
            for end in (one.source, one.target):
                self.extras[end.id]["id"] = f"s{end.id}"
        spans = Span.objects.filter(document__among=ids, label__in=self._fields)
        for span_id, document_id, label, status in spans.values_list("id", "document", "label", "status"):
            self.extras[span_id]["id"] = f"s{span_id}"
            self._statuses[document_id, label].add(status)

    def added_to(self, row_id: int, document: values.Document) -> values.Document:
        if not (self._fields or self._has_kinds):
            return document
        spans = document.spans or ()
        fields = {
            name: tuple(
                FieldValue(s.value or s.text, s.id, s.confidence, s.status) for s in spans if s.label == name
            )
            for name in self._fields
        }
        known = {
            name: own for name, own in fields.items() if self._is_known(row_id, name, document, bool(own))
        }
        return replace(document, fields=known or None, relations=self._relations(row_id, spans))

    def _is_known(self, row_id: int, name: str, document: values.Document, is_filled: bool) -> bool:
        """An empty list says that the document has none, so a field that still waits is left out."""
        statuses = self._statuses[row_id, name]
        if not self._by_people:
            return is_filled or Span.Status.NEEDS_REVIEW not in statuses
        is_answered = is_filled or Span.Status.REJECTED in statuses or bool(document.complete)
        return is_answered and statuses.isdisjoint(_UNSETTLED)

    def _relations(self, row_id: int, spans: Sequence[values.Span]) -> tuple[values.Link, ...] | None:
        wanted = (Span.Status.VERIFIED, Span.Status.REJECTED) if self._by_people else RECORDS
        own, ids = self._links.get(row_id, ()), {span.id for span in spans}
        links = (
            values.Link(
                f"s{x.source.id}", f"s{x.target.id}", x.link.label, x.link.confidence, Status(x.status)
            )
            for x in own
            if x.status in wanted
        )
        found = tuple(link for link in links if {link.source, link.target} <= ids)
        return found if found or (self._has_kinds and not own and not self._by_people) else None
