"""Keeps a project's learned corrections in step with its latest decisions."""

from django.db.models import F
from django.db.models.functions import Greatest, Least, Substr

from extraction.scoring.confidence import corrections
from reviewapp.projects.models import Project
from reviewapp.review.models import Decision, Span

_LATEST = 3_000
_MARGIN = 100


def learn_corrections(project: Project) -> None:
    """Erased documents have no predictions, so what they taught is forgotten here."""
    latest = Decision.objects.filter(project=project).exclude(source=Decision.Source.BULK).order_by("-id")
    spans = Span.objects.filter(
        id__in=list(latest.values_list("answer", flat=True)[:_LATEST]),
        status=Span.Status.VERIFIED,
        settled=Span.Settled.PERSON,
        parts=[],
        prediction__parts=[],
        prediction__start__isnull=False,
    ).annotate(offset=Greatest(Least("start", "prediction__start") - _MARGIN, 0))
    length = Greatest("end", "prediction__end") + _MARGIN - F("offset")
    rows = spans.annotate(window=Substr("document__text", F("offset") + 1, length)).values_list(
        "window",
        "offset",
        "prediction__start",
        "prediction__end",
        "prediction__label",
        "start",
        "end",
        "label",
    )
    learned = corrections.learn(
        corrections.ReviewedSpan(text, (a - offset, b - offset, was), (start - offset, end - offset, label))
        for text, offset, a, b, was, start, end, label in rows.order_by("id")
    )
    Project.objects.filter(id=project.id).exclude(corrections=learned).update(corrections=learned)
