import shutil
from datetime import timedelta

from celery import shared_task
from celery.signals import worker_init
from django.db.models import Q
from django.utils import timezone
from platformdirs import user_cache_path

from extraction.labels import BOOLEAN, CHOICE
from extraction.records.names import is_column
from reviewapp.operations import following, lifecycle
from reviewapp.operations.models import Job, Operation
from reviewapp.projects.counts import Counts, counts
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer
from reviewapp.runtime import environment
from reviewapp.training.engine import learns
from reviewapp.training.follow_job import FOLLOW
from reviewapp.training.models import TrainingNeed
from reviewapp.training.operations import TRAIN

_FIRST = 10  # Verified answers, before which the suggestions do as well as a model.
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
    """Follow each learning project's trail, and train when enough has changed."""
    learning = Project.objects.filter(engines__has_key="learned", archived_at=None)
    for project in filter(learns, following.behind(FOLLOW, learning)):
        following.call(project, FOLLOW, lane="io")
    pressing = TrainingNeed.objects.filter(Q(urgent=True) | Q(changes__gte=_IN_A_PAUSE[0]))
    for project in filter(learns, learning.filter(id__in=pressing.values("project"))):
        if _is_due(project):
            lifecycle.start(TRAIN, project=project, user=None)


def _is_due(project: Project) -> bool:
    """A site trains one model at a time by itself, and none while the project is importing."""
    training = Operation.objects.filter(state=Operation.State.RUNNING, kind=TRAIN)
    if training.filter(result__isnull=True).exists() or training.filter(project=project).exists():
        return False
    need, tally = TrainingNeed.objects.get(project=project), counts(project.id)
    verified, rejected = (_settled(project, tally, status) for status in ("verified", "rejected"))
    if verified < _FIRST or project.jobs.exclude(upload=None).exclude(state=Job.State.FAILED).exists():
        return False
    paused = need.changed_at is not None and need.changed_at < timezone.now() - _PAUSE
    least, share = _IN_A_PAUSE if paused else _AT_WORK
    return need.urgent or need.changes >= max(least, share * (verified + rejected))


def _settled(project: Project, tally: Counts, status: str) -> int:
    """Count the spans of this status, and the choices and yes-or-no cells that have no place."""
    judged = project.labels.filter(value_type__in=(BOOLEAN, CHOICE)).values_list("name", flat=True)
    placeless = tally.by_label(Answer.Kind.CELL, status)
    return tally.of("span", status) + sum(placeless[name] for name in judged if not is_column(name))
