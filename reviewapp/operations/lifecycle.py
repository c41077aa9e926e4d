"""Starting, finding and cancelling operations."""

import time
from collections.abc import Collection, Mapping, Sequence
from http import HTTPStatus
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.http import Http404

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.errors import ConflictError
from reviewapp.operations import ledger
from reviewapp.operations.kinds import kind_named
from reviewapp.operations.models import Job, Operation
from reviewapp.projects.access import AUDIT, MANAGE, projects_of
from reviewapp.projects.models import Project

_POLL_SECONDS = 0.05


@transaction.atomic
def start(
    kind: str,
    *,
    project: Project,
    user: User | None,
    arguments: Mapping[str, Any] | None = None,
    key: str | None = None,
) -> Operation:
    """Hand an operation to the workers. The caller has checked that `user` may do it.

    `arguments` are JSON: ids, names and switches, never a document's words. Repeating a key returns the
    operation that it first started.
    """
    fields = {"project": project, "kind": kind, "arguments": dict(arguments or {})}
    if key is None:
        operation = Operation.objects.create(owner=user, **fields)
    else:
        _check_key(key)
        operation, is_new = Operation.objects.get_or_create(owner=user, key=key, defaults=fields)
        if not is_new:
            return _same(operation, [kind], project, fields["arguments"])
    ledger.add_jobs([Job(project=project, operation=operation, kind="operation", lane=kind_named(kind).lane)])
    return operation


def start_jobs(
    kind: str, jobs: Sequence[Job], *, project: Project, user: User, arguments: Mapping[str, Any]
) -> Operation:
    """An operation that is these jobs and those that they add. Its result is its arguments."""
    given = {"arguments": dict(arguments), "result": dict(arguments), "cancellable": False}
    operation = Operation.objects.create(project=project, owner=user, kind=kind, **given)
    for job in jobs:
        job.operation = operation
    ledger.add_jobs(jobs)
    return operation


def wait(operation: Operation) -> dict[str, Any]:
    """The result, for a route that replies at once. It raises what the operation was refused for.

    The caller does the work itself unless a worker was quicker, so that it never waits behind other jobs. Any
    jobs that the function adds go on afterwards. Call it outside a transaction.
    """
    while operation.running and operation.result is None:
        if not ledger.run_function_of(operation):
            time.sleep(_POLL_SECONDS)
        operation.refresh_from_db()
    if operation.result is None:
        refusal = (
            InputError
            if operation.checkpoint.get("status") == HTTPStatus.UNPROCESSABLE_ENTITY
            else ConflictError
        )
        raise refusal(operation.error or "It was cancelled.")
    return dict(operation.result)


def wait_for_all(project: Project, kind: str) -> None:
    for operation in running(project, kind).order_by("id"):
        wait(operation)


def started_with(key: str | None, *kinds: str, project: Project, user: User) -> Operation | None:
    """For a caller whose own checks would refuse the repeat of a request that has been carried out."""
    if key is None:
        return None
    _check_key(key)
    earlier = Operation.objects.filter(owner=user, key=key).first()
    return earlier and _same(earlier, kinds, project)


def _check_key(key: str) -> None:
    if not (0 < len(key) <= 200 and key.isprintable()):
        raise InputError("An idempotency key is 1 to 200 printable characters.")


def _same(
    earlier: Operation, kinds: Collection[str], project: Project, arguments: object = None
) -> Operation:
    alike = earlier.kind in kinds and earlier.project_id == project.id
    if not alike or arguments not in (None, earlier.arguments):
        raise InputError("This idempotency key was already used for another operation. Send a new key.")
    return earlier


def running(project: Project, *kinds: str) -> QuerySet[Operation]:
    return project.operations.filter(state=Operation.State.RUNNING, kind__in=kinds)


def operations_of(project: Project, user: User) -> QuerySet[Operation]:
    """Admins and auditors see all of a project's operations, and a reviewer sees their own."""
    operations = project.operations.select_related("owner")
    return operations if project.can_audit else operations.filter(owner=user)


def is_busy(project: Project, user: User) -> bool:
    return operations_of(project, user).filter(state=Operation.State.RUNNING).exists()


def find_operation(user: User, operation_id: int) -> Operation:
    """An owner can always read it, even once its project is erased."""
    operation = Operation.objects.select_related("owner", "project").filter(id=operation_id).first()
    if operation and (operation.owner_id == user.id or _role(user, operation) in AUDIT):
        return operation
    raise Http404("There is no such operation among yours.")


def may_cancel(user: User, operation: Operation) -> bool:
    return operation.owner_id == user.id or _role(user, operation) in MANAGE


def _role(user: User, operation: Operation) -> str:
    project = projects_of(user).filter(id=operation.project_id).first()
    return project.role if project else ""


@transaction.atomic
def cancel(*, user: User, operation: Operation) -> None:
    """From now on the operation's own work commits nothing. The steps that it has finished stay."""
    if not may_cancel(user, operation):
        raise PermissionDenied("Only an admin cancels someone else's operation.")
    stoppable = Operation.objects.filter(id=operation.id, state=Operation.State.RUNNING, cancellable=True)
    if stoppable.update(state=Operation.State.CANCELLED, ended_at=Now()):
        ledger.drop_waiting(operation.jobs.all())
        kind_named(operation.kind).abandon(operation)
    operation.refresh_from_db()
    if operation.running:
        raise ConflictError("It has gone too far to be cancelled: stopping now would leave it half done.")
    if operation.state != Operation.State.CANCELLED:
        raise ConflictError(f"It has already ended ({operation.state}), so there is nothing to cancel.")


def stop_all(project: Project, *, but: Operation) -> None:
    """End a project's other work, however far it has got. Call it outside a transaction."""
    others = project.operations.filter(state=Operation.State.RUNNING).exclude(id=but.id)
    others.update(state=Operation.State.CANCELLED, ended_at=Now())
    for job_id in project.jobs.exclude(operation=but).values_list("id", flat=True):
        Job.objects.filter(id=job_id).delete()  # It waits for a batch under way.
