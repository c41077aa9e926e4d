"""Describes a population's spans for the learned confidence, as routing would describe them."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import F, Max

from extraction.scoring.certificate.plan import Observation
from extraction.scoring.confidence import features
from extraction.scoring.confidence.fit import Example
from extraction.spans import Span
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project
from reviewapp.quality.population import Population, Row
from reviewapp.review import shapes
from reviewapp.review.models import Prediction

_BATCH = 50  # Documents whose text is in memory at once.


def current_engines(project: Project) -> tuple[dict[str, str], set[int]]:
    """Each engine's latest version, and the runs that used no other. Older runs are not evidence."""
    # Going back to an earlier model reuses its run, so runs are ordered by when they were last used.
    used = project.runs.annotate(last=Max("passes__id")).order_by(F("last").asc(nulls_first=True), "id")
    runs = list(used.values_list("id", "engines"))
    versions = {name: version for _, engines in runs for name, version in engines.items()}
    return versions, {run for run, engines in runs if engines.items() <= versions.items()}


def observe(population: Population, runs: set[int], *, described: bool) -> list[Observation]:
    """Without `described` no text is read, which is enough for a threshold on the raw score."""
    rows = [row for row in population.rows if row.run in runs]
    found = _describe(rows) if described else ((row, {}, b"") for row in rows)
    return [
        Observation(
            Example(row.document, row.engine, row.raw, numbers, row.right, row.label, sketch),
            row.unflagged,
            population.group(row),
            population.count(row),
        )
        for row, numbers, sketch in found
    ]


def _describe(rows: list[Row]) -> Iterator[tuple[Row, features.Features, bytes]]:
    wanted: dict[int, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        wanted[row.document][row.run].append(row)
    ids = list(wanted)
    for batch in (ids[index : index + _BATCH] for index in range(0, len(ids), _BATCH)):
        documents = Document.objects.filter(id__in=batch).exclude(state=Document.State.ERASED)
        texts = dict(documents.values_list("id", "text"))
        company = defaultdict(list)
        places = Prediction.objects.filter(document__in=batch).values_list(
            "document", "run", "start", "end", "label", "confidence"
        )
        for document, run, start, end, label, confidence in places:
            company[document, run].append(Span(start, end, label, confidence=confidence))
        predictions = Prediction.objects.in_bulk(
            [row.prediction for document in batch for group in wanted[document].values() for row in group]
        )
        for document, text in texts.items():
            for run, group in wanted[document].items():
                left = [row for row in group if row.prediction in predictions]  # The rest were just erased.
                spans = [shapes.predicted(predictions[row.prediction], text) for row in left]
                described = features.describe(text, spans, company[document, run])
                yield from zip(left, described, (span.sketch for span in spans), strict=True)
