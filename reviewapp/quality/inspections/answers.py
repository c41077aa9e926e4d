"""What people have made of the spans of a pile."""

from collections.abc import Sequence
from typing import Any

from django.db import connection

from extraction.scoring.certificate.stopping import Answer
from reviewapp.quality.models import Inspection
from reviewapp.review.decisions import standing
from reviewapp.review.models import Decision

_FATES = """
SELECT m.span_id, CASE
    WHEN m.prediction_id IS NULL THEN CASE
        WHEN EXISTS (
            SELECT FROM review_span
            WHERE document_id = s.document_id AND label = s.label AND status = 'verified'
        ) THEN 'wrong'
        WHEN s.status = 'rejected' THEN 'right'
        WHEN s.prediction_id IS NULL AND s.settled IN ('', 'person') AND s.successors = '{}' AND EXISTS (
            SELECT FROM documents_document d, projects_label l
            WHERE d.id = s.document_id AND d.state <> 'erased'
                AND l.project_id = s.project_id AND l.name = s.label AND l.field <> ''
        ) AND s.status IN ('retired', 'needs_review') THEN 'waiting' ELSE 'lost' END
    WHEN p.id IS NULL OR (s.status = 'retired' AND s.settled = '') THEN 'lost'
    WHEN s.status IN ('rejected', 'retired') THEN 'wrong'
    WHEN (s.start, s."end", s.parts, s.label, s.value)
        IS DISTINCT FROM (p.start, p."end", p.parts, p.label, p.value)
        THEN CASE s.settled WHEN '' THEN 'lost' ELSE 'wrong' END
    WHEN s.status = 'verified' THEN 'right' ELSE 'waiting'
END AS fate
FROM inspections_member m JOIN review_span s ON s.id = m.span_id
LEFT JOIN review_prediction p ON p.id = m.prediction_id
WHERE m.pile_id = %(pile)s
"""
_CORRECTED = f"""
SELECT count(*) FROM (
    {_FATES} AND s.project_id = %(project)s AND s.status IN ('verified', 'rejected', 'retired')
    AND m.label <> %(without)s AND (%(lowest)s::float IS NULL OR m.confidence >= %(lowest)s)
) decided WHERE fate = 'wrong'
"""


def answers_to(inspection: Inspection, spans: Sequence[int]) -> list[Answer]:
    """A span is right only once someone has been dealt it and kept it. Any change makes it wrong."""
    with connection.cursor() as cursor:
        asked: dict[str, Any] = {"pile": inspection.pile_id, "spans": list(spans)}
        cursor.execute(f"{_FATES} AND m.span_id = ANY(%(spans)s::bigint[])", asked)
        fates = {span: Answer(fate) for span, fate in cursor}
    kept = [span for span, fate in fates.items() if fate == Answer.RIGHT]
    looks = Decision.objects.filter(span__among=kept, resolves=True, item__sampled=True)
    looks = standing(looks.exclude(source=Decision.Source.BULK))
    unseen = set(kept) - set(looks.values_list("span", flat=True))
    return [Answer.WAITING if span in unseen else fates[span] for span in spans]


def corrected(inspection: Inspection) -> int:
    """How many of all that it covers people have changed or rejected, in bulk too."""
    asked: dict[str, Any] = {
        "pile": inspection.pile_id,
        "project": inspection.project_id,
        "without": inspection.without_label,
        "lowest": inspection.min_confidence,
    }
    with connection.cursor() as cursor:
        cursor.execute(_CORRECTED, asked)
        return int(cursor.fetchone()[0])
