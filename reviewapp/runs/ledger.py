"""The job ledger. Postgres holds the work, and Redis only wakes workers, so losing either a message or a
worker loses nothing and doubles nothing.

A job's module has `run(job)`, which stores its result inside `finishing(job)`. It may have
`give_up(job, cause)`, which is called in a transaction when the job has failed for good.
"""

import logging
import threading
import traceback
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from importlib import import_module
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models.functions import Now
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from extraction.errors import EngineError, InputError
from reviewapp.celery import app
from reviewapp.db.tables import storable
from reviewapp.projects.models import Project
from reviewapp.runs.models import Job

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
MISSED_BEATS = 6
_MOST_CALLS = 8  # Each worker that finishes a job calls for the next, so a few messages start any number.


class SupersededError(Exception):
    """The ledger has given this job to another attempt."""


def enqueue(project: Project, kind: str, payload: dict[str, Any] | None = None, lane: str = "work") -> Job:
    return add_jobs([Job(project=project, kind=kind, payload=payload or {}, lane=lane)])[0]


def add_jobs(jobs: Sequence[Job]) -> list[Job]:
    made = Job.objects.bulk_create(jobs)
    for lane in {job.lane for job in made}:
        wake_on_commit(lane, len(made))
    return made


def wake_on_commit(lane: str, count: int = _MOST_CALLS) -> None:
    transaction.on_commit(lambda: wake(lane, count))


def wake(lane: str, count: int = 1) -> None:
    try:
        for _ in range(min(count, _MOST_CALLS)):
            app.send_task("reviewapp.runs.tasks.work", [lane], queue=lane, expires=60, ignore_result=True)
    except (BrokerError, RedisError, OSError):
        logger.warning("The broker does not answer. The sweeper will send the work when it is back.")


def run_next(lane: str) -> bool:
    """Do the lane's next job, if there is one."""
    job = _claim(lane)
    if job is None:
        return False
    try:
        with _heartbeat(job):
            import_module(settings.JOBS[job.kind]).run(job)
    except SupersededError:
        logger.info("Job %s went to another attempt.", job.id)
        return True
    except (OperationalError, InterfaceError) as error:
        # The sweeper finds the job once the database is back.
        logger.warning("Job %s lost the database: %s.", job.id, type(error).__name__)
        connection.close()
        return True
    except (EngineError, InputError) as error:
        _end_attempt(job, str(error), retry=False)
    except Exception as error:
        # The message may quote a document, so the log gets only the stack.
        stack = "".join(traceback.format_tb(error.__traceback__))
        logger.error("Job %s failed with %s:\n%s", job.id, type(error).__name__, stack)
        _end_attempt(
            job, f"It failed with {type(error).__name__}; the worker's log has the place.", retry=True
        )
    else:
        _mine(job).delete()
    return True


@contextmanager
def holding(job: Job) -> Iterator[None]:
    """A transaction that commits only if this attempt still owns the job."""
    with transaction.atomic():
        if not _mine(job).update(heartbeat=Now()):
            raise SupersededError
        yield


@contextmanager
def finishing(job: Job) -> Iterator[None]:
    """The same, for the transaction that completes the job."""
    with transaction.atomic():
        if not _mine(job).delete()[0]:
            raise SupersededError
        yield


def sweep() -> None:
    """Take back the jobs whose worker went silent, and call again for those whose message may be lost."""
    silence = timedelta(seconds=settings.HEARTBEAT_SECONDS * MISSED_BEATS)
    silent = Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=Now() - silence)
    for job_id in silent.values_list("id", flat=True):
        with transaction.atomic():
            for job in silent.filter(id=job_id).select_for_update(skip_locked=True):
                _end_attempt(
                    job, "Its worker died each time it tried, perhaps for lack of memory.", retry=True
                )
    for lane in ("work", "io"):
        wake(lane, len(Job.objects.filter(state=Job.State.WAITING, lane=lane).values("id")[:_MOST_CALLS]))


def _mine(job: Job) -> Any:
    return Job.objects.filter(id=job.id, token=job.token)


def _claim(lane: str) -> Job | None:
    claimed = Job.objects.raw(
        """
        UPDATE runs_job SET state = 'running', token = %s, heartbeat = now(), attempts = attempts + 1
        WHERE id = (
            SELECT id FROM runs_job WHERE state = 'waiting' AND lane = %s
            ORDER BY turn, id LIMIT 1 FOR UPDATE SKIP LOCKED
        ) RETURNING *
        """,
        [uuid.uuid4(), lane],
    )
    return next(iter(claimed), None)


@transaction.atomic
def _end_attempt(job: Job, cause: str, *, retry: bool) -> None:
    if retry and job.attempts < MAX_ATTEMPTS:
        _mine(job).update(state=Job.State.WAITING, token=None)
    elif _mine(job).update(state=Job.State.FAILED, token=None, failure=storable(cause)):
        logger.warning("Job %s, of the kind %s, was given up.", job.id, job.kind)
        if give_up := getattr(import_module(settings.JOBS[job.kind]), "give_up", None):
            give_up(job, storable(cause))


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(settings.HEARTBEAT_SECONDS):
            with suppress(DatabaseError, InterfaceError):
                _mine(job).update(heartbeat=Now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
