"""What putting a mistake right would touch, counted before anything is changed."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from reviewapp.documents.models import Document
from reviewapp.errors import ConflictError
from reviewapp.exports.models import Entry
from reviewapp.projects.models import Project
from reviewapp.review.guards import standing
from reviewapp.review.models import RECORDS, Answer, Decision, Span


@dataclass(frozen=True)
class Impact:
    documents: int
    spans: int
    records: int
    truth: int  # Spans that were imported as ground truth.
    decisions: dict[str, int]  # By person, the answers that stand.
    datasets: list[str]  # The frozen versions that hold any of the documents.
    refusal: str  # Why it cannot be done now.

    @property
    def decision_count(self) -> int:
        return sum(self.decisions.values())


def impact_on(
    project: Project, documents: QuerySet[Document], spans: QuerySet[Answer] | None = None
) -> Impact:
    """Of these spans, or else of the whole documents."""
    ids = documents.values("id")
    if spans is None:
        spans, decisions = Answer.objects.filter(document__in=ids), Decision.objects.filter(document__in=ids)
    else:
        decisions = Decision.objects.filter(project=project, answer__in=spans.values("id"))
    totals = (
        spans.filter(start__isnull=False)
        .exclude(status=Span.Status.RETIRED)
        .aggregate(
            spans=Count("id"),
            records=Count("id", Q(status__in=RECORDS)),
            truth=Count("id", Q(settled=Span.Settled.IMPORT)),
        )
    )
    people = standing(decisions).order_by("user__username").values_list("user__username")
    frozen = project.datasets.filter(id__in=Entry.objects.filter(document__in=ids).values("dataset"))
    return Impact(
        documents=documents.count(),
        decisions=dict(people.annotate(Count("id"))),
        datasets=[f"{row.name}, version {row.version}" for row in frozen.order_by("name", "version")],
        refusal=hold_on(project, documents),
        **totals,
    )


def hold_on(project: Project, documents: QuerySet[Document]) -> str:
    """In a sentence, the legal hold that forbids a change to these documents, if there is one."""
    if Project.objects.filter(id=project.id, legal_hold=True).exists():
        return "The project is under a legal hold. An admin can release it, under Export, Legal holds."
    if held := documents.filter(legal_hold=True).count():
        are = "One of the documents is" if held == 1 else f"{held:,} of the documents are"
        return f"{are} under a legal hold. An admin can release holds, under Export, Legal holds."
    return ""


def refuse_if_held(project: Project, documents: QuerySet[Document]) -> None:
    if hold := hold_on(project, documents):
        raise ConflictError(hold)
