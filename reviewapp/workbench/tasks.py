"""Upkeep that keeps the lists quick. They are right without it."""

import time

from celery import shared_task

from reviewapp.documents.search_index import index_some
from reviewapp.operations.models import Job
from reviewapp.workbench.workload import recount_large_teams

_TASK_SECONDS = 2


@shared_task
def index() -> None:
    """Index new documents for search, unless a job is waiting for this worker."""
    began = time.monotonic()
    while not Job.objects.filter(lane="work", state=Job.State.WAITING).exists() and index_some():
        if time.monotonic() - began > _TASK_SECONDS:
            index.apply_async(expires=_TASK_SECONDS)
            return


@shared_task
def recount() -> None:
    recount_large_teams()
