"""The job ledger. Postgres holds the work, and Redis only wakes workers, so losing either a message or a
worker loses nothing and doubles nothing.

A job's module has `run(job)`, which stores its result inside `finishing(job)`. It may have
`give_up(job, cause)`, which is called in a transaction when the job has failed for good, and
`cancel(job)`, which is called when a waiting job is dropped with its operation. A job with no `cancel` is
never dropped.

A job that is added while another runs belongs to the same operation, which ends with its last job.
"""

import logging
import threading
import traceback
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from importlib import import_module
from types import ModuleType
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import BigIntegerField, F, Min, QuerySet
from django.db.models.functions import Coalesce, Greatest, Now

from extraction.errors import EngineError, InputError
from reviewapp import disk
from reviewapp.db.tables import storable
from reviewapp.operations.models import Job, Operation
from reviewapp.operations.signals import job_ended
from reviewapp.operations.wakeups import MOST_CALLS, wake, wake_on_commit
from reviewapp.projects.models import Project

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
MISSED_BEATS = 6
# A job's own cause may quote a document, and an operation is never erased.
_JOB_FAILED = "Some documents could not be processed. The page Imports gives the cause, and tries again."
_operation_at_work: ContextVar[int | None] = ContextVar("operation", default=None)


class SupersededError(Exception):
    """The ledger has given this job to another attempt."""


def enqueue(project: Project, kind: str, payload: dict[str, Any] | None = None, lane: str = "work") -> Job:
    return add_jobs([Job(project=project, kind=kind, payload=payload or {}, lane=lane)])[0]


def add_jobs(jobs: Sequence[Job]) -> list[Job]:
    for job in jobs:
        job.operation_id = job.operation_id or _operation_at_work.get()
    made = Job.objects.bulk_create(jobs)
    for lane in {job.lane for job in made}:
        wake_on_commit(lane, len(made))
    return made


def run_next(lane: str) -> bool:
    """Do the lane's next job, if there is one."""
    return _run(_claim(lane))


def run_function_of(operation: Operation) -> bool:
    """Do the job that calls this operation's function, unless a worker has it."""
    return _run(_claim(operation.id, "kind = 'operation' AND operation_id = %s"))


def _run(job: Job | None) -> bool:
    if job is None:
        return False
    try:
        with _heartbeat(job), _as_part_of(job.operation_id), _waiting_for_room(job):
            _module(job).run(job)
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
    if job.operation_id:
        _settle(Operation.objects.filter(id=job.operation_id))
    job_ended.send_robust(Job, job=job)
    return True


@contextmanager
def _waiting_for_room(job: Job) -> Iterator[None]:
    """A full disk is no fault of the job's. It is left as it is, at no cost, for the sweeper to take back."""
    try:
        yield
    except Exception as error:
        if not disk.is_full(error):
            raise
        logger.warning("Job %s waits for room. %s", job.id, disk.FULL)
        _mine(job).update(attempts=0, failure=disk.FULL)
        raise SupersededError from None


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


def put_back(job: Job) -> None:
    """End this attempt at no cost to the job, which then waits behind the next one in its lane."""
    waiting = Job.objects.filter(state=Job.State.WAITING, lane=job.lane)
    turn = waiting.aggregate(turn=Min("turn", default=job.turn))["turn"] + 1
    _mine(job).update(state=Job.State.WAITING, token=None, attempts=0, turn=turn)


def drop_waiting(jobs: QuerySet[Job]) -> None:
    """Call it in a transaction."""
    for job in jobs.filter(state=Job.State.WAITING).select_for_update(skip_locked=True):
        if cancel := getattr(_module(job), "cancel", None):
            cancel(job)
            job.delete()


def try_again(jobs: QuerySet[Job]) -> None:
    """Those that have failed wait again, and the operations that failed with them go on."""
    failed = jobs.filter(state=Job.State.FAILED)
    ended = Operation.objects.filter(id__in=failed.values("operation"), error=_JOB_FAILED)
    ended.update(state=Operation.State.RUNNING, error="", ended_at=None)
    for lane in set(failed.values_list("lane", flat=True)):
        wake_on_commit(lane)
    failed.update(state=Job.State.WAITING, attempts=0, failure="")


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
    _settle(Operation.objects.all())
    for lane in ("work", "io"):
        wake(lane, len(Job.objects.filter(state=Job.State.WAITING, lane=lane).values("id")[:MOST_CALLS]))


def _settle(operations: QuerySet[Operation]) -> None:
    """Bring up to date the operations whose function has returned, and that wait only for their jobs."""
    for operation in operations.filter(state=Operation.State.RUNNING, result__isnull=False).only("id"):
        row = Operation.objects.filter(id=operation.id, state=Operation.State.RUNNING)
        jobs = Job.objects.filter(operation=operation)
        if owed := jobs.exclude(state=Job.State.FAILED).count():
            row.update(done=Greatest(F("done"), F("total") - owed))
        elif jobs.exists():
            row.update(state=Operation.State.FAILED, error=_JOB_FAILED, ended_at=Now())
        elif not row.exclude(error="").update(state=Operation.State.FAILED, ended_at=Now()):
            total = Coalesce("total", 1, output_field=BigIntegerField())
            row.update(state=Operation.State.DONE, done=total, total=total, ended_at=Now())


@contextmanager
def _as_part_of(operation_id: int | None) -> Iterator[None]:
    before = _operation_at_work.set(operation_id)
    try:
        yield
    finally:
        _operation_at_work.reset(before)


def _module(job: Job) -> ModuleType:
    return import_module(settings.JOBS[job.kind])


def _mine(job: Job) -> Any:
    return Job.objects.filter(id=job.id, token=job.token)


def _claim(wanted: object, condition: str = "lane = %s") -> Job | None:
    claimed = Job.objects.raw(
        f"""
        UPDATE runs_job SET state = 'running', token = %s, heartbeat = now(), attempts = attempts + 1
        WHERE id = (
            SELECT id FROM runs_job WHERE state = 'waiting' AND {condition}
            ORDER BY turn, id LIMIT 1 FOR UPDATE SKIP LOCKED
        ) RETURNING *
        """,
        [uuid.uuid4(), wanted],
    )
    return next(iter(claimed), None)


@transaction.atomic
def _end_attempt(job: Job, cause: str, *, retry: bool) -> None:
    if retry and job.attempts < MAX_ATTEMPTS:
        _mine(job).update(state=Job.State.WAITING, token=None)
    elif _mine(job).update(state=Job.State.FAILED, token=None, failure=storable(cause)):
        logger.warning("Job %s, of the kind %s, was given up.", job.id, job.kind)
        if give_up := getattr(_module(job), "give_up", None):
            with _as_part_of(job.operation_id):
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
