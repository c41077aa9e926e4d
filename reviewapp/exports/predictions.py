"""What a run predicted, untouched by people."""

import json
from collections.abc import Iterator
from dataclasses import replace

from django.http import Http404

from extraction import spans as values
from extraction.checks.routing import as_unproven
from reviewapp.documents.originals.boxes import with_boxes
from reviewapp.documents.texts import documents_of
from reviewapp.exports.contents import id_batches
from reviewapp.projects.models import Project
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
    router = Router(project)
    for ids in id_batches(project):
        found = predictions_of(latest_passes(ids, run))
        stored = documents_of(project).filter(id__among=found).only("name", "text", "meta", "pages")
        for document in stored.order_by("id"):
            spans = tuple(_span(row, document.text, router) for row in found[document.id])
            meta = json.loads(document.meta)
            said = values.Document(document.text, document.name, meta, spans, pages=tuple(document.pages))
            yield from with_boxes([(document.id, said)])


def _span(prediction: Prediction, text: str, router: Router) -> values.Span:
    """Its status is what the project's policy would give it, by the run's own confidence."""
    span = predicted(prediction, text)
    status, _, unproven = router.route(router.run(prediction.run_id), span.confidence, span)
    return replace(
        span, flags=as_unproven(span.flags) if unproven else span.flags, status=values.Status(status)
    )
