"""What each export holds. Documents are fetched a batch at a time, so memory stays flat."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import orjson
from django.db import connection
from django.db.models import Exists, Max, OuterRef, QuerySet

from extraction import spans as values
from extraction.records.cells import with_record
from extraction.records.schema import Schema
from extraction.spans import Status
from reviewapp.documents.doubtful_ranges import loaded_doubts
from reviewapp.documents.models import Document
from reviewapp.documents.originals.boxes import with_boxes
from reviewapp.documents.texts import documents_of
from reviewapp.exports.references import References
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.issues import standing_issues
from reviewapp.review.models import RECORDS, Item
from reviewapp.review.records import cells_by_document
from reviewapp.review.shapes import issue_value, unpacked
from reviewapp.runs.batches import groups

BATCH_CHARACTERS = 2_000_000
_BATCH_DOCUMENTS = 1_000
_RECORDS_AT_A_TIME = 50

# One statement, so that a document and its spans come from the same moment. Rows are turned into JSON in
# the database, which is several times quicker than a model instance for each span. A document is complete
# once it was read in full and no span in it is left unsettled. OFFSET 0 and || '' keep the planner to the
# index of a document's spans, however stale its statistics.
_BATCH = """
SELECT d.id, d.name, d.text, d.meta, d.pages::text, d.doubts::text, d.escalated,
d.complete AND NOT EXISTS (
    SELECT FROM review_answer WHERE document_id = d.id AND status IN ('needs_review', 'auto_accepted')
        AND start IS NOT NULL OFFSET 0
), (
    SELECT json_agg(json_build_array(
        s.start, s."end", s.label, s.parts, s.value, s.confidence, p.start_confidence, p.end_confidence,
        CASE s.settled WHEN 'import' THEN coalesce(p.flags, '[]') || '"IMPORTED_TRUTH"' ELSE p.flags END,
        p.notes, p.alternatives, p.engines, s.status, s.id
    ) ORDER BY s.start, s."end", s.id)::text
    FROM review_answer s LEFT JOIN review_prediction p ON p.id = s.prediction_id
    WHERE s.document_id = d.id AND s.start IS NOT NULL AND s.status::text || '' IN (%s, %s)
) FROM documents_document d
WHERE d.id = ANY(%s::bigint[]) AND d.state NOT IN ('removed', 'erased') ORDER BY d.id
"""


class _Row(NamedTuple):
    id: int
    name: str
    text: str
    meta: str
    pages: str
    doubts: str
    escalated: bool
    complete: bool
    spans: str | None

    def found(self, extras: Mapping[int, dict[str, Any]]) -> tuple[values.Span, ...]:
        """`extras` gives the fields that only some spans have, by their ids."""
        spans = []
        for *row, span_id in orjson.loads(self.spans or "[]"):
            span = unpacked(row, self.text)
            spans.append(replace(span, **extras[span_id]) if span_id in extras else span)
        return tuple(spans)

    def document(
        self,
        spans: tuple[values.Span, ...],
        issues: tuple[values.Issue, ...] = (),
        rejected: tuple[values.Span, ...] | None = None,
    ) -> values.Document:
        return values.Document(
            self.text,
            self.name,
            {} if self.meta == "{}" else json.loads(self.meta),
            spans,
            escalated=self.escalated,
            issues=issues,
            rejected=rejected,
            complete=self.complete,
            pages=tuple(orjson.loads(self.pages)),
            doubts=loaded_doubts(orjson.loads(self.doubts)),
        )


def records(project: Project, *, finished: bool = False) -> Iterator[values.Document]:
    """Every document, with the spans that were accepted automatically or verified.

    With `finished`, only those with nothing left to decide.
    """
    only = list(finished_documents(project).values_list("id", flat=True)) if finished else None
    return _records(project, id_batches(project, only))


def _records(project: Project, ids: Iterator[list[int]]) -> Iterator[values.Document]:
    schema = schema_of(project)
    passed = list(project.inspections.filter(vouches=True).order_by("-max_error", "id"))
    for rows in _batches(ids, Status.AUTO_ACCEPTED, Status.VERIFIED):
        references = References(project, [row.id for row in rows], by_people=False)
        for inspection in passed:  # The one with the tightest limit comes last, and is the one that is named.
            covered = inspection.covered.filter(document__among=[row.id for row in rows])
            for span_id in covered.values_list("id", flat=True):
                references.extras[span_id]["inspection"] = inspection.id
        issues = defaultdict(list)
        for issue in standing_issues([row.id for row in rows]).order_by("id"):
            issues[issue.document_id].append(issue_value(issue))
        found = ((r.id, r.document(r.found(references.extras), tuple(issues.get(r.id, ())))) for r in rows)
        entries = [(row_id, references.added_to(row_id, document)) for row_id, document in found]
        boxed = zip((row_id for row_id, _ in entries), with_boxes(entries), strict=True)
        yield from _with_records(schema, list(boxed), RECORDS)


def _with_records(
    schema: Schema | None, entries: Sequence[tuple[int, values.Document]], counting: Collection[str]
) -> Iterable[values.Document]:
    if schema is None:
        return (document for _, document in entries)
    cells = cells_by_document([row_id for row_id, _ in entries])
    return (with_record(own, schema, cells[id], counting) for id, own in entries)


def finished_documents(project: Project) -> QuerySet[Document]:
    """Those with nothing left to decide."""
    waiting = Item.objects.filter(document=OuterRef("id"), state=Item.State.OPEN)
    return documents_of(project).filter(~Exists(waiting), state="done")


def eval_set(project: Project) -> Iterator[values.Document]:
    schema, entries = schema_of(project), eval_entries(project)
    while batch := list(islice(entries, _RECORDS_AT_A_TIME)):
        yield from _with_records(schema, batch, [Status.VERIFIED])


def eval_entries(
    project: Project, only: Collection[int] | None = None
) -> Iterator[tuple[int, values.Document]]:
    """People's decisions only, with each document's row id."""
    for rows in _batches(id_batches(project, only), Status.VERIFIED, Status.REJECTED):
        found, references = [], References(project, [row.id for row in rows], by_people=True)
        for row in rows:
            if (spans := row.found(references.extras)) or row.complete or references.is_answered(row.id):
                verified = tuple(span for span in spans if span.status == Status.VERIFIED)
                taken = {_place(span) for span in verified}  # Another span was moved onto a rejected one.
                rejected = tuple(s for s in spans if s.status == Status.REJECTED and _place(s) not in taken)
                found.append((row.id, references.added_to(row.id, row.document(verified, rejected=rejected))))
        yield from zip((row_id for row_id, _ in found), with_boxes(found), strict=True)


def _place(span: values.Span) -> tuple[object, ...]:
    return span.start, span.end, span.parts, span.label


def id_batches(project: Project, only: Collection[int] | None = None) -> Iterator[list[int]]:
    """The documents' row ids in order, as many at a time as are cheap to hold in memory.

    Those that come after this call are left out, since an export's statement of error does not cover them.
    """
    documents = documents_of(project) if only is None else documents_of(project).filter(id__among=only)
    return _in_batches(documents.filter(id__lte=newest_document(project)))


def in_their_order(documents: QuerySet[Document]) -> Iterator[list[int]]:
    """As `id_batches`, for documents that were chosen and sorted."""
    return groups(dict(documents.values_list("id", "length")), BATCH_CHARACTERS, _BATCH_DOCUMENTS)


def newest_document(project: Project) -> int:
    return int(Document.objects.filter(project=project).aggregate(newest=Max("id", default=0))["newest"])


def _in_batches(documents: QuerySet[Document]) -> Iterator[list[int]]:
    lengths, last = documents.order_by("id").values_list("id", "length"), 0
    while sizes := dict(lengths.filter(id__gt=last)[:_BATCH_DOCUMENTS]):
        yield from groups(sizes, BATCH_CHARACTERS, _BATCH_DOCUMENTS)
        last = max(sizes)


def _batches(batches: Iterator[list[int]], one: Status, other: Status) -> Iterator[list[_Row]]:
    """The documents, with their spans of the two statuses."""
    for ids in batches:
        with connection.cursor() as cursor:
            cursor.execute(_BATCH, [one.value, other.value, ids])
            rows = list(map(_Row._make, cursor.fetchall()))
        yield rows
