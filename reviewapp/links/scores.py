"""How good the proposed links were, by what people made of them."""

from typing import Any

from django.db.models import Count, Q

from extraction.scoring.metrics.fields import shares_of
from reviewapp.documents.models import Document
from reviewapp.links.models import Link
from reviewapp.projects.models import Project
from reviewapp.review.models import Span


def link_scores(project: Project) -> dict[str, Any] | None:
    """Among the links that were decided, whichever run proposed them. None while there is none."""
    verified, proposed = Q(status=Span.Status.VERIFIED), Q(proposed=True)
    decided = Link.objects.filter(project=project, status__in=(Span.Status.VERIFIED, Span.Status.REJECTED))
    counts = decided.exclude(document__state=Document.State.ERASED).aggregate(
        gold=Count("id", filter=verified),
        predicted=Count("id", filter=proposed),
        matched=Count("id", filter=verified & proposed),
    )
    return shares_of(**counts) if any(counts.values()) else None
