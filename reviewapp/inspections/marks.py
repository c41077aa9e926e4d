"""Which accepted spans an inspection vouches for."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet

from reviewapp.inspections.models import Inspection
from reviewapp.projects.models import Project
from reviewapp.review.models import Span


def passed(project: Project) -> list[Inspection]:
    """The tightest limit first."""
    found = project.inspections.filter(state=Inspection.State.PASSED)
    return list(found.defer("sample").order_by("max_error", "-id"))


def covered_by(inspection: Inspection) -> QuerySet[Span]:
    """Its spans that still stand as they did. One that a later run moved is another span to it."""
    same = inspection.members.filter(span_id=OuterRef("id"), prediction_id=OuterRef("prediction"))
    return Span.objects.filter(Exists(same), project=inspection.project_id, status=Span.Status.AUTO_ACCEPTED)


def inspected(inspections: list[Inspection], document_ids: Collection[int]) -> dict[int, int]:
    """For each covered span of these documents, the inspection with the tightest limit."""
    marks: dict[int, int] = {}
    for inspection in reversed(inspections):
        spans = covered_by(inspection).filter(document__among=document_ids).values_list("id", flat=True)
        marks |= dict.fromkeys(spans, inspection.id)
    return marks
