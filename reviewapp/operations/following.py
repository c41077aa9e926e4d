"""Following trails. A kind of job has a bookmark in each, and is called when the trail has passed it."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Now

from reviewapp.audit.models import Head
from reviewapp.operations.ledger import enqueue
from reviewapp.operations.models import Bookmark, Job
from reviewapp.projects.models import Project

_REST = timedelta(minutes=1)  # After a job has failed for good.


def behind(kind: str, projects: QuerySet[Project]) -> QuerySet[Project]:
    head = Head.objects.filter(project_id=OuterRef("id")).values("sequence")
    mark = Bookmark.objects.filter(project=OuterRef("id"), kind=kind).values("sequence")
    marked = projects.alias(head=Subquery(head), mark=Subquery(mark))
    return marked.filter(mark=None) | marked.filter(head__gt=F("mark"))


@transaction.atomic
def call(project: Project, kind: str, payload: dict[str, Any] | None = None, lane: str = "work") -> None:
    """Unless the last such job is still to finish. Those that it added for some documents do not count."""
    jobs = project.jobs.filter(kind=kind).exclude(payload__has_key="documents")
    jobs.filter(state=Job.State.FAILED, heartbeat__lt=Now() - _REST).delete()
    if not jobs.exists():
        enqueue(project, kind, payload, lane)


def bookmark_of(job: Job) -> Bookmark:
    """It is locked until the transaction ends. Save it with what the job made of the events up to there."""
    return Bookmark.objects.select_for_update().get_or_create(project_id=job.project_id, kind=job.kind)[0]
