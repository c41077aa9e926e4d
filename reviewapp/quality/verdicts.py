"""What people have made of a source's latest predictions, drawn at random or not."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from extraction.records.names import field_of
from extraction.scoring.sample.trust import Tally, band_of
from reviewapp.db.rows import query
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project
from reviewapp.runs.sources import Source
from reviewapp.training.versions import unfair_documents

_LATEST = 3_000  # Documents.
_READ_IN_FULL = 0  # The batch of the documents that were held out from a learned model and read in full.

_PASSES = f"""
SELECT a.id, d.id, coalesce(r.upload_id, d.upload_id), d.complete, d.digest
FROM runs_pass a JOIN documents_document d ON d.id = a.document_id JOIN runs_run r ON r.id = a.run_id
JOIN documents_import i ON i.id = d.upload_id AND (i.taken_back_at IS NULL OR d.state <> 'removed')
WHERE d.project_id = %s AND a.run_id = ANY(%s::bigint[]) ORDER BY a.id DESC LIMIT {_LATEST}
"""
# A prediction with no answer came after a person had read the document, and marked nothing there.
_PREDICTIONS = """
SELECT p.document_id, s.id, p.label, p.confidence,
    s.settled <> '' AND s.prediction_id IS DISTINCT FROM p.id, CASE
    WHEN s.id IS NULL OR 'rejected' IN (s.status, s.overridden) OR cardinality(s.successors) > 0 THEN false
    WHEN 'verified' NOT IN (s.status, s.overridden) THEN NULL
    WHEN NOT coalesce(s.kind = 'cell' AND s.value = p.value, false) AND (
        (s.start, s."end", s.parts) IS DISTINCT FROM (p.start, p."end", p.parts)
        OR p.value IS DISTINCT FROM s.value AND (p.value IS NOT NULL OR s.start IS NULL)
    ) THEN false
    WHEN s.label <> p.label THEN CASE WHEN EXISTS (
        SELECT FROM review_decision WHERE answer_id = s.id AND after ->> 'label' <> before #>> '{span,label}'
    ) THEN false END
    WHEN s.status = 'verified' AND s.settled = ANY(%s::text[]) THEN true
END
FROM runs_pass a JOIN review_prediction p ON p.document_id = a.document_id AND p.run_id = a.run_id
    AND p.id BETWEEN a.first_prediction AND a.last_prediction
LEFT JOIN review_answer s ON s.id = p.answer_id
WHERE a.id = ANY(%s::bigint[]) AND p.flags = '[]' AND %s IN ('import', p.engines ->> 0)
    AND p.created_at > coalesce(%s::timestamptz, '-infinity')
"""


class Verdict(NamedTuple):
    batch: int
    document: int
    answer: int | None
    label: str
    confidence: float | None
    is_right: bool | None  # None until a person has decided it by itself, and while it is out of sight.


def verdicts_on(project: Project, source: Source, since: str | None) -> list[Verdict]:
    """Only in the documents that are fair to the source.

    A learned model knows what it learned from. Any other may have been made with earlier decisions in view,
    so a document that was decided before it came counts only if it is of the test split.
    """
    passes = query(_PASSES, project.id, source.runs, prepared=False)
    cut_short = passes[-1][2] if len(passes) == _LATEST else None
    latest = {
        document: (id, upload, complete, digest)
        for id, document, upload, complete, digest in reversed(passes)
    }
    is_learned = source.engine == "learned"
    trusted = ["person", "import"] if is_learned else ["person"]
    rows = query(
        _PREDICTIONS, trusted, [id for id, *_ in latest.values()], source.engine, since, prepared=False
    )
    if is_learned:
        unfair = unfair_documents(project, source.version)
    else:
        decided_before = {row[0] for row in rows if row[4] or row[1] is None}
        unfair = {id for id in decided_before if Document(digest=latest[id][3]).split != "test"}
    found = []
    for document, answer, label, confidence, _, is_right in rows:
        _, upload, complete, _ = latest[document]
        batch = _READ_IN_FULL if is_learned and complete else upload
        if document not in unfair and batch != cut_short:
            found.append(Verdict(batch, document, answer, field_of(label), confidence, is_right))
    return found


def by_batch(verdicts: Iterable[Verdict]) -> list[Tally]:
    batches: dict[int, Tally] = defaultdict(Tally)
    for verdict in verdicts:
        batches[verdict.batch].add(band_of(verdict.confidence), verdict.is_right)
    return list(batches.values())
