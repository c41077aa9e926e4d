"""What a run predicted, untouched by people."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from django.http import Http404

from extraction import spans as values
from extraction.checks.routing import as_unproven
from extraction.records.cells import Cells, Stated, at_span, with_record
from extraction.records.names import outside_tables, rows_of
from extraction.records.schema import Schema
from reviewapp.documents.originals.boxes import with_boxes
from reviewapp.documents.texts import documents_of
from reviewapp.exports.contents import id_batches
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import Prediction
from reviewapp.review.shapes import predicted
from reviewapp.runs.predictions import latest_passes, predictions_of
from reviewapp.runs.router import Router


def predictions(project: Project, run: int | None = None) -> Iterator[values.Document]:
    """Each document that the run went over. Without a run, each document's latest."""
    if run is not None and not project.runs.filter(id=run).exists():
        raise Http404("The project has no such run.")
    return _documents(project, run)


def _documents(project: Project, run: int | None) -> Iterator[values.Document]:
    router, schema = Router(project), schema_of(project)
    for ids in id_batches(project):
        found = predictions_of(latest_passes(ids, run), placeless=schema is not None)
        stored = documents_of(project).filter(id__among=found).only("name", "text", "meta", "pages")
        for document in stored.order_by("id"):
            placed = [row for row in found[document.id] if row.start is not None]
            spans = tuple(_span(row, document.text, router) for row in placed)
            meta = json.loads(document.meta)
            said = values.Document(document.text, document.name, meta, spans, pages=tuple(document.pages))
            [said] = with_boxes([(document.id, said)])
            if schema:
                by_id = dict(zip((row.id for row in placed), said.spans or (), strict=True))
                said = with_record(said, schema, _cells(schema, found[document.id], by_id, said, router))
            yield said


def _cells(
    schema: Schema,
    rows: Sequence[Prediction],
    spans: Mapping[int, values.Span],
    said: values.Document,
    router: Router,
) -> Cells:
    """The run's record. A near miss is no answer, and neither is our guess where an import gave none."""
    cells: dict[str, list[Stated]] = {name: [] for name in outside_tables(schema.labels)}
    for row in sorted(rows, key=lambda row: row.id):
        run = router.run(row.run_id)
        is_answer = values.Flag.NEAR_MISS not in row.flags and not (
            run.is_import and values.GUESSED in row.flags
        )
        if is_answer and row.label in schema.labels:
            status = router.route(run, row.confidence, row).status
            stated = Stated(row.value, status, row.confidence, flags=row.flags)
            if span := spans.get(row.id):
                stated = at_span(replace(stated, value=row.value or span.text), span, said.pages)
            cells.setdefault(row.label, []).append(stated)
    empty = (name for own in cells for row in rows_of(own) for name in schema.cells_of_row(row))
    return {name: [*cells.get(name, ()), Stated(None)] for name in (*cells, *empty)}


def _span(prediction: Prediction, text: str, router: Router) -> values.Span:
    """Its status is what the project's policy would give it, by the run's own confidence."""
    span = predicted(prediction, text)
    status, _, unproven = router.route(router.run(prediction.run_id), span.confidence, span)
    return replace(
        span, flags=as_unproven(span.flags) if unproven else span.flags, status=values.Status(status)
    )
