"""Loads what the setup in use predicted, and what people made of it, as evidence for a certificate."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db import connection

from extraction.scoring.certificate.stock import NO_SCORE, Stock
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.quality.population import IN_PART
from reviewapp.runs.coverage import SetupInUse
from reviewapp.training.versions import unfair_documents

MOST_SPANS = 20_000  # Of more, it takes one document in 2, 4, 8 and so on,
FEWEST_DOCUMENTS = 2_000  # as long as this many are left.

# A document's latest pass by the setup, and of that each span's latest prediction. A prediction with no span
# came after a person had read the document and marked nothing there.
_ENTRIES = f"""
WITH passes AS MATERIALIZED (
    SELECT d.id, d.length, d.upload_id, a.run_id, a.first_prediction, a.last_prediction
    FROM documents_document d JOIN runs_pass a ON a.document_id = d.id AND a.run_id = ANY(%(runs)s)
    WHERE d.project_id = %(project)s AND {IN_PART.format("d.id", "%(part)s")}
)
SELECT DISTINCT ON (a.id, p.start, p."end", p.label)
    p.id, s.id, a.id, p.run_id, a.upload_id, a.length, p.label, coalesce(p.engines ->> 0, ''), p.confidence,
    p.flags = '[]', coalesce(s.settled, 'person'), s.prediction_id = p.id,
    CASE WHEN s.status IN ('auto_accepted', 'needs_review') THEN NULL ELSE coalesce(
        s.status = 'verified' AND (s.start, s."end", s.parts, s.label) = (p.start, p."end", p.parts, p.label)
        AND (p.value IS NULL OR p.value IS NOT DISTINCT FROM s.value), false
    ) END,
    CASE WHEN s.settled = 'person' THEN (
        SELECT min(id) FROM review_decision WHERE answer_id = s.id AND resolves AND source <> 'bulk'
        AND (prediction_id = p.id OR created_at > p.created_at)
    ) END
FROM passes a JOIN review_prediction p
    ON p.document_id = a.id AND p.run_id = a.run_id AND p.start IS NOT NULL
    AND p.id BETWEEN a.first_prediction AND a.last_prediction
LEFT JOIN review_answer s ON s.id = p.answer_id
WHERE p.created_at > coalesce(%(since)s::timestamptz, '-infinity')
    AND (s.id IS NULL OR s.status <> 'retired' OR cardinality(s.successors) > 0)
ORDER BY a.id, p.start, p."end", p.label, s.prediction_id = p.id DESC, p.id DESC
"""
_DRAWN = (
    "SELECT answer_id FROM review_item WHERE document_id = ANY(%s::bigint[]) AND sampled AND state = 'done'"
)
_IN_USE = """
SELECT count(DISTINCT d.id) FROM documents_document d JOIN runs_pass a ON a.document_id = d.id
WHERE d.project_id = %s AND d.state NOT IN ('removed', 'erased') AND a.run_id = ANY(%s)
"""


class Entry(NamedTuple):
    prediction: int
    span: int | None
    document: int
    run: int
    upload: int
    length: int
    label: str
    engine: str
    raw: float | None
    unflagged: bool
    settled: str
    routed_on: bool | None  # The span stands on this prediction, and not on another setup's.
    kept: bool | None  # None while the span is undecided.
    decision: int | None  # The first that a person made on the span by itself, since this prediction.

    @property
    def right(self) -> bool:
        """A bulk decision, imported truth and a look at another model's span never speak for it."""
        return bool(self.kept and self.settled == "person" and (self.routed_on or self.decision))


@dataclass(frozen=True)
class Stocktaking:
    entries: dict[int, Entry]  # The unflagged ones, by the key that they have in `stock`.
    stock: Stock
    unflagged_share: float
    part: int

    @property
    def decided(self) -> list[int]:
        """Keys, in the order in which people decided their spans."""
        one_by_one = [e for e in self.entries.values() if e.kept is not None and e.settled == "person"]
        return [e.prediction for e in sorted(one_by_one, key=lambda e: e.decision or 0)]

    def labels_in(self, documents: set[int]) -> list[str]:
        by_document = defaultdict(set)
        for entry in self.entries.values():
            by_document[entry.document].add(entry.label)
        return sorted(set().union(*(by_document[document] for document in documents)))


def take_stock(project: Project, setup: SetupInUse | None) -> Stocktaking:
    runs = list(setup.runs) if setup else []
    with connection.cursor() as cursor:
        cursor.execute(_IN_USE, [project.id, runs])
        documents, tally = cursor.fetchone()[0], counts(project.id).summary
        spans = tally["spans"] * documents / (tally["documents"] or 1)
        part = 2 ** math.floor(math.log2(max(min(2 * spans / MOST_SPANS, documents / FEWEST_DOCUMENTS), 1)))
        asked = {"project": project.id, "runs": runs, "part": part, "since": setup and setup.since}
        cursor.execute(_ENTRIES, asked)
        everything = list(map(Entry._make, cursor.fetchall()))
        unfair = unfair_documents(project, setup.engines if setup else {}, {e.document for e in everything})
        everything = [entry for entry in everything if entry.document not in unfair]
        entries = [entry for entry in everything if entry.unflagged]
        cursor.execute(_DRAWN, [list({entry.document for entry in entries})])
        drawn = {span for (span,) in cursor if span}
    raw = np.array([NO_SCORE if entry.raw is None else entry.raw for entry in entries], dtype=float)
    numbers = np.array([(e.prediction, e.document, e.upload, e.length) for e in entries], dtype=np.intp)
    marks = np.array([(e.right, e.kept is False, e.span in drawn) for e in entries], dtype=bool)
    key, document, batch, length = numbers.reshape(-1, 4).T
    right, wrong, by_chance = marks.reshape(-1, 3).T
    stock = Stock(key, document, batch, length, raw, raw, right, wrong, by_chance)
    return Stocktaking({e.prediction: e for e in entries}, stock, len(entries) / (len(everything) or 1), part)
