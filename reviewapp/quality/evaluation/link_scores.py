"""How good the proposed links were, by what people made of them."""

from typing import Any

from django.db.models import Count, Q

from extraction.scoring.metrics.fields import shares_of
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer


def link_scores(project: Project) -> dict[str, Any] | None:
    """Among the links that were decided, whichever run proposed them. None while there is none."""
    verified, proposed = Q(status=Answer.Status.VERIFIED), Q(prediction__isnull=False)
    decided = Answer.objects.filter(
        project=project, kind=Answer.Kind.LINK, status__in=(Answer.Status.VERIFIED, Answer.Status.REJECTED)
    )
    counts = decided.aggregate(
        gold=Count("id", filter=verified),
        predicted=Count("id", filter=proposed),
        matched=Count("id", filter=verified & proposed),
    )
    return shares_of(**counts) if any(counts.values()) else None
