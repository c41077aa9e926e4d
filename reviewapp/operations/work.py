"""The job that runs an operation's function, and the `Work` that the function is given."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from django.db import connections
from django.db.models import QuerySet
from django.db.models.functions import Now

from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_documents
from reviewapp.errors import REFUSALS, describe
from reviewapp.operations import ledger
from reviewapp.operations.kinds import Result, kind_named
from reviewapp.operations.models import Job, Operation
from reviewapp.projects.models import Project, Role

REPORT_SECONDS = 0.5
TURN_SECONDS = 3.0  # How long an operation in steps keeps a worker while other jobs wait.
_PAUSE_SECONDS = 0.1


class _CancelledError(Exception):
    pass


class _GaveWayError(Exception):
    pass


class Work:
    """One attempt at an operation."""

    def __init__(self, job: Job) -> None:
        self.operation = Operation.objects.select_related("owner").get(id=job.operation_id or 0)
        self.owner: User | None = self.operation.owner
        self.project = Project.objects.select_related("policy").get(id=job.project_id)
        self.project.role = _role(self.project, self.owner)
        # Saved with each step. A later attempt finds here what the last finished step left.
        self.checkpoint: dict[str, Any] = self.operation.checkpoint
        self._job = job
        self._began = self._reported = time.monotonic()

    @property
    def user(self) -> User:
        """The owner, for a kind that only people start."""
        assert self.owner
        return self.owner

    def progress(self, done: int, total: int | None = None) -> None:
        """Say how far it has got. It is cheap, so call it often: a cancelled operation stops here."""
        self.operation.done = done
        if total is not None:
            self.operation.total = total
        if time.monotonic() - self._reported < REPORT_SECONDS:
            return
        # A thread has a connection of its own, so others see the progress while a transaction is open here.
        with ThreadPoolExecutor(1) as thread:
            cancelled = thread.submit(self._report).result()
        self._reported = time.monotonic()
        if cancelled:
            raise _CancelledError

    @contextmanager
    def step(self, *, binding: bool = False) -> Iterator[None]:
        """A transaction that also saves the checkpoint, and commits only if nobody has cancelled.

        After a `binding` step the operation can no longer be cancelled.
        """
        with ledger.holding(self._job):
            yield
            Job.objects.filter(id=self._job.id).update(attempts=1)  # It is getting somewhere.
            self._save(**{"cancellable": False} if binding else {})

    def give_way(self) -> None:
        """Between steps: let waiting jobs have the worker. The function is then called again, later."""
        if time.monotonic() - self._began > TURN_SECONDS and self._others_wait():
            raise _GaveWayError

    def wait_for(self, rows: QuerySet[Any]) -> None:
        """Between steps: go on once none of these is left. Other jobs get the worker meanwhile."""
        while rows.exists():
            time.sleep(_PAUSE_SECONDS)
            if self._others_wait():
                raise _GaveWayError
            self.progress(self.operation.done)

    def over_documents(
        self,
        documents: QuerySet[Document],
        handle: Callable[[dict[int, Document]], Mapping[str, int]],
        *,
        size: int = 100,
        name: str = "documents",
        lock: Callable[[Project, list[int]], dict[int, Document]] = lock_documents,
    ) -> Counter[str]:
        """Give `handle` each batch of the documents, locked, in a step of its own. Adds up what it counts.

        It goes on where an earlier attempt stopped. Each use within one operation needs its own `name`.
        """
        place = self.checkpoint.setdefault(name, {"after": 0, "counts": {}})
        ids = documents.order_by("id").values_list("id", flat=True)
        self.progress(self.operation.done, self.operation.done + ids.filter(id__gt=place["after"]).count())
        while batch := list(ids.filter(id__gt=place["after"])[:size]):
            self.give_way()
            with self.step():
                counts = Counter(place["counts"])
                counts.update(handle(lock(self.project, batch)))
                place.update(after=batch[-1], counts=dict(counts))
                self.operation.done += len(batch)
        return Counter(place["counts"])

    def _others_wait(self) -> bool:
        return Job.objects.filter(state=Job.State.WAITING, lane=self._job.lane).exists()

    def _report(self) -> bool:
        try:
            row = Operation.objects.filter(id=self.operation.id)
            row.filter(state=Operation.State.RUNNING).update(**self._position())
            return row.filter(state=Operation.State.CANCELLED).exists()
        finally:
            connections.close_all()

    def _position(self) -> dict[str, int | None]:
        done, total = self.operation.done, self.operation.total
        return {"done": done, "total": total if total is None else max(total, done)}

    def _save(self, **fields: Any) -> None:
        """Last in its transaction. The row's lock settles whether this or a cancellation came first."""
        row = Operation.objects.filter(id=self.operation.id, state=Operation.State.RUNNING)
        if not row.update(**self._position() | {"checkpoint": self.checkpoint} | fields):
            raise _CancelledError

    def _conclude(self, result: Result) -> None:
        """The jobs that the function added are the rest of the operation, and count towards its total."""
        done = max(self.operation.done, self.operation.total or 0)
        if owed := self.operation.jobs.count():
            self._save(result=result, done=done, total=done + owed)
        else:
            self._save(result=result, done=done or 1, total=done or 1, state="done", ended_at=Now())


def _role(project: Project, owner: User | None) -> str:
    """An operation goes on if its owner leaves the project, but with the fewest rights."""
    if owner is None or owner.is_superuser:
        return Role.ADMIN.value
    return project.memberships.filter(user=owner).values_list("role", flat=True).first() or Role.AUDITOR.value


def run(job: Job) -> None:
    work = Work(job)
    if not work.operation.running:
        return
    kind, arguments = kind_named(work.operation.kind), work.operation.arguments
    try:
        result = kind.function(work, **arguments) if kind.in_steps else None
        with ledger.finishing(job):
            work._conclude(kind.function(work, **arguments) if result is None else result)
    except _CancelledError:
        pass
    except _GaveWayError:
        ledger.put_back(job)
    except REFUSALS as refusal:
        status, cause = describe(refusal)
        with ledger.holding(job):
            Operation.objects.filter(id=work.operation.id).update(
                checkpoint=work.checkpoint | {"status": status}
            )
            give_up(job, cause)


def give_up(job: Job, cause: str) -> None:
    Job.objects.filter(id=job.id).delete()
    unfinished = Operation.objects.filter(id=job.operation_id or 0, state=Operation.State.RUNNING)
    if unfinished.update(state=Operation.State.FAILED, error=cause, ended_at=Now()) and job.operation:
        kind_named(job.operation.kind).abandon(job.operation)


def cancel(job: Job) -> None:
    """A job that has not started has nothing to put right."""
