import shutil
from datetime import timedelta

from celery import shared_task
from celery.signals import worker_init
from django.db.models import Exists, OuterRef, Subquery
from django.utils import timezone
from platformdirs import user_cache_path

from reviewapp.audit.models import Head
from reviewapp.operations import lifecycle
from reviewapp.operations.ledger import enqueue
from reviewapp.operations.models import Job, Operation
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.runtime import environment
from reviewapp.training.engine import learns
from reviewapp.training.models import TrainingCursor
from reviewapp.training.operations import TRAIN

_FIRST = 10  # Verified spans, before which the suggestions do as well as a model.
_PAUSE = timedelta(seconds=60)
# A training is due after so many changes, and such a share of all that is settled: at work, and in a pause.
_AT_WORK, _IN_A_PAUSE = (20, 0.15), (5, 0.03)


@worker_init.connect
def delete_encodings_on_disk(**_: object) -> None:
    """Release 0.2.0 left documents' vectors on each worker's disk, where no migration or erasure reaches."""
    for folder in (environment.home(), user_cache_path("spanreview", appauthor=False)):
        shutil.rmtree(folder / "encodings", ignore_errors=True)


@shared_task
def watch() -> None:
    """Follow each learning project's trail, and train when enough has changed. At rest it is one query."""
    cursor = TrainingCursor.objects.filter(project=OuterRef("id"))
    projects = Project.objects.filter(engines__has_key="learned", archived_at=None).annotate(
        head=Subquery(Head.objects.filter(project_id=OuterRef("id")).values("sequence")),
        followed=Subquery(cursor.values("sequence")),
        changes=Subquery(cursor.values("changes")),
        urgent=Subquery(cursor.values("urgent")),
        busy=Exists(Job.objects.filter(project=OuterRef("id"), kind="training.follow", payload={})),
    )
    for project in filter(learns, projects):
        if project.head != project.followed and not project.busy:
            enqueue(project, "training.follow", lane="io")
        if (project.urgent or (project.changes or 0) >= _IN_A_PAUSE[0]) and _is_due(project):
            lifecycle.start(TRAIN, project=project, user=None)


def _is_due(project: Project) -> bool:
    """A site trains one model at a time by itself, and none while the project is importing."""
    training = Operation.objects.filter(state=Operation.State.RUNNING, kind=TRAIN)
    if training.filter(result__isnull=True).exists() or training.filter(project=project).exists():
        return False
    cursor, tally = TrainingCursor.objects.get(project=project), counts(project.id).summary
    if (
        tally["verified"] < _FIRST
        or project.jobs.exclude(upload=None).exclude(state=Job.State.FAILED).exists()
    ):
        return False
    paused = cursor.changed_at is not None and cursor.changed_at < timezone.now() - _PAUSE
    least, share = _IN_A_PAUSE if paused else _AT_WORK
    return cursor.urgent or cursor.changes >= max(least, share * (tally["verified"] + tally["rejected"]))
