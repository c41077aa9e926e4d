"""What people have made of the spans of a pile."""

from collections.abc import Sequence
from typing import Any

from django.db import connection

from extraction.scoring.certificate.stopping import Answer
from reviewapp.quality.models import Inspection
from reviewapp.review.guards import standing
from reviewapp.review.models import Decision

# A member with no prediction is a blank, which is right if a person verifies it as it is.
_FATES = """
SELECT m.span_id, CASE
    WHEN s.overridden <> '' AND s.status = 'retired' THEN 'lost'
    WHEN m.prediction_id IS NULL THEN CASE
        WHEN s.status = 'retired' THEN 'lost'
        WHEN s.status IN ('auto_accepted', 'needs_review') AND s.start IS NULL THEN 'waiting'
        WHEN s.status = 'verified' AND s.start IS NULL AND s.value IS NULL THEN 'right' ELSE 'wrong' END
    WHEN p.id IS NULL OR (s.status = 'retired' AND s.settled = '') THEN 'lost'
    WHEN s.status IN ('rejected', 'retired') THEN 'wrong'
    WHEN (s.start, s."end", s.parts, s.label, s.value)
        IS DISTINCT FROM (p.start, p."end", p.parts, p.label, p.value)
        THEN CASE s.settled WHEN '' THEN 'lost' ELSE 'wrong' END
    WHEN s.status = 'verified' THEN 'right' ELSE 'waiting'
END AS fate
FROM inspections_member m JOIN review_answer s ON s.id = m.span_id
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
    looks = Decision.objects.filter(answer__among=kept, resolves=True, item__sampled=True)
    looks = standing(looks.exclude(source=Decision.Source.BULK))
    unseen = set(kept) - set(looks.values_list("answer", flat=True))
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
