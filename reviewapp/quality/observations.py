"""Describes predictions for the learned confidence, as routing would describe them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from extraction.scoring.confidence import features
from extraction.scoring.confidence.fit import Example
from extraction.spans import Span
from reviewapp.documents.models import ABSENT, Document
from reviewapp.quality.population import Row
from reviewapp.review import shapes
from reviewapp.review.models import Prediction

_BATCH = 50  # Documents whose text is in memory at once.


def examples_of(rows: Sequence[Row]) -> dict[int, Example]:
    """By prediction. Those of a document that was erased meanwhile are left out."""
    return {
        row.prediction: Example(row.document, row.engine, row.raw, numbers, row.right, row.label, sketch)
        for row, numbers, sketch in _describe(rows)
    }


def _describe(rows: Sequence[Row]) -> Iterator[tuple[Row, features.Features, bytes]]:
    wanted: dict[int, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        wanted[row.document][row.run].append(row)
    ids = list(wanted)
    for batch in (ids[index : index + _BATCH] for index in range(0, len(ids), _BATCH)):
        documents = Document.objects.filter(id__in=batch).exclude(state__in=ABSENT)
        texts = dict(documents.values_list("id", "text"))
        company = defaultdict(list)
        places = Prediction.objects.filter(document__in=batch, start__isnull=False).values_list(
            "document", "run", "start", "end", "label", "confidence"
        )
        for document, run, start, end, label, confidence in places:
            company[document, run].append(Span(start or 0, end or 0, label, confidence=confidence))
        predictions = Prediction.objects.in_bulk(
            [row.prediction for document in batch for group in wanted[document].values() for row in group]
        )
        for document, text in texts.items():
            for run, group in wanted[document].items():
                left = [row for row in group if row.prediction in predictions]  # The rest were just erased.
                spans = [shapes.predicted(predictions[row.prediction], text) for row in left]
                described = features.describe(text, spans, company[document, run])
                yield from zip(left, described, (span.sketch for span in spans), strict=True)
