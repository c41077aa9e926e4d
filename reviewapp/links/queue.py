"""The links that wait for a person, each with the other partners that it could have."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from extraction.links import MOST_PARTNERS
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.links.models import Link
from reviewapp.links.standing import Standing, standing_links
from reviewapp.projects.models import Project
from reviewapp.review.models import GONE, Span

_BATCH = 200


@dataclass(frozen=True, slots=True)
class Question:
    standing: Standing
    partners: list[Span]  # Other sources for its target, the nearest first.


def waiting_links(project: Project) -> QuerySet[Link]:
    own = Link.objects.filter(project=project, status=Span.Status.NEEDS_REVIEW)
    own = own.filter(label__in=project.link_types.values("name")).exclude(
        document__state=Document.State.ERASED
    )
    return own.exclude(source__status=Span.Status.REJECTED).exclude(target__status=Span.Status.REJECTED)


def left_for(project: Project, user: User) -> QuerySet[Link]:
    """Nobody answers twice, except an admin who settles a dispute."""
    answered = Q(answers__0__0=user.id) | Q(answers__1__0=user.id)
    own = Link.objects.filter(answered, project=project, status=Span.Status.NEEDS_REVIEW)
    own = own.filter(answers__1__isnull=True) if project.can_manage else own
    return waiting_links(project).exclude(id__in=own.values("id"))


def next_question(project: Project, user: User, after: int = 0) -> Question | None:
    """The first after the link of this id."""
    waiting = left_for(project, user).order_by("id").values_list("id", "document")
    while batch := dict(waiting.filter(id__gt=after)[:_BATCH]):
        found = standing_links(project, set(batch.values()))
        asked = [one for own in found.values() for one in own if one.link.id in batch]
        if first := min(asked, key=lambda one: one.link.id, default=None):
            return Question(first, _partners(project, first))
        after = max(batch)
    return None


def _partners(project: Project, standing: Standing) -> list[Span]:
    target, labels = standing.target, project.link_types.get(name=standing.link.label).sources
    spans = Span.objects.filter(document=target.document_id, label__in=labels).exclude(status__in=GONE)
    others = spans.exclude(id__in=[target.id, standing.source.id])
    return sorted(others, key=lambda span: max(span.start - target.end, target.start - span.end))[
        :MOST_PARTNERS
    ]
