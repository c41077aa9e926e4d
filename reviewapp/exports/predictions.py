"""What a run predicted, untouched by people."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.http import Http404

from extraction import spans as values
from extraction.checks.routing import as_unproven
from extraction.records.cells import Cells, Stated, at_span, with_record
from extraction.records.making import with_ids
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


def is_the_runs_own(row: Prediction, router: Router) -> bool:
    """Where an import gave no value, we guess one. That is not what the import said."""
    return not (values.GUESSED in row.flags and router.run(row.run_id).is_import)


def cells_of_run(schema: Schema, rows: Sequence[Prediction], said: values.Document, router: Router) -> Cells:
    """The cells of a run's record. `said` has a span for each of the rows that has a place, in their order.

    A near miss is no answer.
    """
    spans = dict(zip((row.id for row in rows if row.start is not None), said.spans or (), strict=True))
    cells: dict[str, list[Stated]] = {name: [] for name in outside_tables(schema.labels)}
    for row in sorted(rows, key=lambda row: row.id):
        if values.Flag.NEAR_MISS not in row.flags and row.label in schema.labels:
            status = router.route(router.run(row.run_id), row.confidence, row).status
            stated = Stated(row.value, status, row.confidence, flags=row.flags)
            if span := spans.get(row.id):
                stated = at_span(replace(stated, value=row.value or span.text), span, said.pages)
            cells.setdefault(row.label, []).append(stated)
    empty = (name for own in cells for row in rows_of(own) for name in schema.cells_of_row(row))
    return {name: [*cells.get(name, ()), Stated(None)] for name in (*cells, *empty)}


def _documents(project: Project, run: int | None) -> Iterator[values.Document]:
    router, schema = Router(project), schema_of(project)
    for ids in id_batches(project):
        found = predictions_of(latest_passes(ids, run), placeless=schema is not None)
        stored = documents_of(project).filter(id__among=found).only("name", "text", "meta", "pages")
        for document in stored.order_by("id"):
            rows = [row for row in found[document.id] if is_the_runs_own(row, router)]
            spans = tuple(_span(row, document.text, router) for row in rows if row.start is not None)
            meta = json.loads(document.meta)
            said = values.Document(document.text, document.name, meta, spans, pages=tuple(document.pages))
            [said] = with_boxes([(document.id, said)])
            if schema:
                cells = cells_of_run(schema, rows, said, router)
                said = with_record(said, schema, cells)
                said = said if said.record is not None else _with_fields(said, cells)
            yield said


def _with_fields(said: values.Document, cells: Cells) -> values.Document:
    """A record that does not fit the schema is not given, so its values go out as fields."""
    spans = with_ids(said.spans or (), range(len(said.spans or ())))
    ids: dict[tuple[str, int | None, int | None], str | None]
    ids = {(span.label, span.start, span.end): span.id for span in spans}
    fields = {
        name: tuple(
            values.FieldValue(
                one.value, ids.get((name, one.start, one.end)), one.confidence, values.Status(one.status)
            )
            for one in own
            if one.value is not None
        )
        for name, own in cells.items()
    }
    return replace(said, spans=tuple(spans), fields=fields)


def _span(prediction: Prediction, text: str, router: Router) -> values.Span:
    """Its status is what the project's policy would give it, by the run's own confidence."""
    span = predicted(prediction, text)
    status, _, unproven = router.route(router.run(prediction.run_id), span.confidence, span)
    return replace(
        span, flags=as_unproven(span.flags) if unproven else span.flags, status=values.Status(status)
    )
