"""A field of one value has one span. Verifying one rejects the others, in the same batch of decisions."""

from collections.abc import Iterator, Sequence

from reviewapp.db.rows import query
from reviewapp.review.models import Decision, Span

_RIVALS = """
SELECT s.id FROM projects_label l, review_span s
WHERE l.project_id = %s AND l.name = %s AND l.field = 'one'
    AND s.document_id = %s AND s.label = l.name AND s.id <> %s
    AND s.status::text || '' NOT IN ('rejected', 'retired')
"""


def displaced(decisions: Sequence[Decision]) -> Iterator[tuple[Decision, Span]]:
    """Each span that one of these decisions has taken the place of."""
    for decision in reversed(decisions):
        span = decision.span
        if span and decision.resolves and decision.action != "undo" and _stands(span):
            rivals = query(_RIVALS, span.project_id, span.label, span.document_id, span.id)
            own = {other.span_id: other.span for other in decisions}
            for (rival,) in rivals:
                yield decision, own.get(rival) or Span.objects.get(id=rival)


def _stands(span: Span) -> bool:
    return span.status == Span.Status.VERIFIED
