"""Marks a run's predictions against people's decisions: today's, or those frozen in a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from django.http import Http404

from extraction import spans as values
from extraction.labels import CHOICE
from extraction.records.cells import Cells, cells_in, record_of
from extraction.records.names import field_of
from extraction.records.schema import Schema
from extraction.scoring.metrics.fields import MarkedFields, mark_fields
from extraction.scoring.metrics.record_values import Row, from_record
from extraction.scoring.metrics.scores import Marked, mark
from extraction.selection import relabelled
from reviewapp.documents.texts import documents_of
from reviewapp.exports.contents import eval_entries
from reviewapp.exports.datasets.files import frozen_document
from reviewapp.exports.models import Dataset, Entry
from reviewapp.exports.predictions import cells_of_run, is_the_runs_own
from reviewapp.projects.models import Project, Renaming
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import Decision, Prediction, Span
from reviewapp.review.records import cells_by_document
from reviewapp.review.shapes import as_parts
from reviewapp.runs.predictions import latest_passes, predictions_of
from reviewapp.runs.router import Router

LATEST_DOCUMENTS = 2_000
_LATEST_CHARACTERS = 10_000_000
_LATEST_ROWS = 50_000
_BATCH = 100
_JUDGED = (Span.Status.VERIFIED, Span.Status.REJECTED)


class Marks(NamedTuple):
    """One gold document, marked in both ways. In each, the document's `line` is its row id."""

    spans: Marked
    fields: MarkedFields


class _Gold(NamedTuple):
    id: int
    document: values.Document
    record: Row  # What people verified of it.


@dataclass(frozen=True)
class Scope:
    run: int | None = None  # None: the latest run over each document.
    engine: str = ""
    dataset: int | None = None  # None: today's decisions on the documents decided most recently.
    split: str = ""
    complete: bool = False  # Only documents that were read in full.


def marked(project: Project, scope: Scope) -> Iterator[Marks | None]:
    """Each gold document. One that the run did not go over is None."""
    if scope.run is not None and not project.runs.filter(id=scope.run).exists():
        raise Http404("The project has no such run.")
    removed = project.renamings.filter(new="").exclude(old__in=project.labels.values("name"))
    gone = set(removed.values_list("old", flat=True))
    router, schema = Router(project), schema_of(project)

    def counts(row: Prediction) -> bool:
        is_chosen = not scope.engine or scope.engine in row.engines
        return is_chosen and field_of(row.label) not in gone and is_the_runs_own(row, router)

    for batch in (
        _frozen(project, schema, scope.dataset, scope.split)
        if scope.dataset is not None
        else _live(project, schema, scope.split)
    ):
        ids = [gold.id for gold in batch if gold.document.complete or not scope.complete]
        predicted = predictions_of(latest_passes(ids, scope.run, scope.engine), placeless=schema is not None)
        in_sight = set(documents_of(project).filter(id__in=ids).values_list("id", flat=True))
        for gold in (gold for gold in batch if gold.id in in_sight):
            rows = predicted.get(gold.id)
            yield None if rows is None else _mark(gold, list(filter(counts, rows)), schema, router)


def marked_twice(project: Project, baseline: int, scope: Scope) -> tuple[list[Marks], list[Marks], int]:
    """With the run `baseline` and with the scope's, on the documents that both went over.

    The number is that of the other gold documents.
    """
    earlier = filter(None, marked(project, replace(scope, run=baseline)))
    old, every = {marks.spans.document.line: marks for marks in earlier}, list(marked(project, scope))
    new = [marks for marks in every if marks and marks.spans.document.line in old]
    return [old[marks.spans.document.line] for marks in new], new, len(every) - len(new)


def _mark(gold: _Gold, rows: Sequence[Prediction], schema: Schema | None, router: Router) -> Marks:
    text = gold.document.text
    spans = tuple(_spans(rows, text))
    found, choices = Row(), set[str]()
    if schema:
        found = _record(schema, cells_of_run(schema, rows, values.Document(text, spans=spans), router))
        choices = {name.removesuffix("[]") for name, own in schema.labels.items() if own.value_type == CHOICE}
    named = values.Document("", gold.document.id, line=gold.id)
    by_value = mark_fields(named, gold.record, found, choices=choices)
    return Marks(mark(replace(gold.document, line=gold.id), spans), by_value)


def _spans(rows: Sequence[Prediction], text: str) -> Iterator[values.Span]:
    for row in rows:
        if row.start is not None and row.end is not None:
            parts = as_parts(row.parts)
            quoted = values.quote(text, row.start, row.end, parts)
            yield values.Span(row.start, row.end, row.label, parts, row.value, text=quoted)


def _record(schema: Schema, cells: Cells, counting: Sequence[str] | None = None) -> Row:
    """Also one that is unfinished, and so does not fit the schema yet."""
    record = record_of(schema, cells, counting=counting)
    return from_record(record.data, record.evidence)


def _verified(schema: Schema, cells: Cells) -> Row:
    record = _record(schema, cells, [values.Status.VERIFIED])
    if record.tables:
        record.stands_as(_record(schema, cells))
    return record


def _frozen(project: Project, schema: Schema | None, dataset: int, split: str) -> Iterator[list[_Gold]]:
    """Its labels are read by their present names, which are those of the predictions."""
    frozen = Dataset.objects.filter(project=project, id=dataset, withdrawn_at=None).first()
    if frozen is None:
        raise Http404("The project has no such dataset, or it has been withdrawn.")
    while frozen.replaces:  # A replacement has the labels of the version that was frozen.
        frozen = frozen.replaces
    renamings = Renaming.since(project.id, frozen.created_at)
    present = {own.old: Renaming.follow(renamings, own.old) for own in renamings}

    def gold(entry: Entry) -> _Gold:
        document = frozen_document(entry)
        if present:
            labels = (*(mark["label"] for mark in entry.spans + entry.rejected), *(document.fields or ()))
            lost = {name: "" for name in labels if present.get(field_of(name)) == ""}  # A column's cells.
            document = relabelled(document, present | lost)
        return _Gold(entry.document_id, document, _record(schema, cells_in(document)) if schema else Row())

    entries = Entry.objects.filter(dataset=dataset).select_related("document").order_by("document")
    entries = entries.filter(split=split) if split else entries
    last = 0
    while batch := list(entries.filter(document__gt=last)[:_BATCH]):
        yield list(map(gold, batch))
        last = batch[-1].document_id


def _live(project: Project, schema: Schema | None, split: str) -> Iterator[list[_Gold]]:
    """The eval set as it is exported, so that `evaluate` on the exports gives the same figures."""
    entries = eval_entries(project, _latest_documents(project, split))
    while batch := dict(islice(entries, _BATCH)):
        cells = cells_by_document(batch) if schema else {}
        yield [
            _Gold(id, document, _verified(schema, cells[id]) if schema else Row())
            for id, document in batch.items()
        ]


def _latest_documents(project: Project, split: str) -> list[int]:
    decided = Decision.objects.filter(project=project).order_by("-id").values_list("document", flat=True)
    spans = Span.objects.filter(project=project).order_by("-id")
    sources = [
        decided,
        *(spans.filter(status=status).values_list("document", flat=True) for status in _JUDGED),
        documents_of(project).filter(complete=True).order_by("-id").values_list("id", flat=True),
    ]
    recent = list(dict.fromkeys(id for source in sources for id in source[:_LATEST_ROWS]))[:LATEST_DOCUMENTS]
    known = documents_of(project).only("length", "digest").in_bulk(recent)
    ids: list[int] = []
    characters = 0
    for document in (known[document] for document in recent if document in known):
        if split not in ("", document.split):
            continue
        characters += document.length
        if characters > _LATEST_CHARACTERS and ids:
            break
        ids.append(document.id)
    return ids
