"""What a person or a program can do with a table that waits. None of it reads the table."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.http import Http404

from extraction.errors import InputError
from extraction.known.matching import Matching
from reviewapp.accounts.models import User
from reviewapp.audit.chain import log_access
from reviewapp.errors import ConflictError
from reviewapp.imports.known_values.erasure import delete_tables
from reviewapp.imports.known_values.operations import KNOWN, PREVIEW, start_on
from reviewapp.imports.models import WaitingTable
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Operation
from reviewapp.projects.models import Project

GONE = "There is no such table. One goes when it is taken in, after a day, or when a document is erased."


@transaction.atomic
def rematch_table(
    *, project: Project, user: User, table_id: int, matching: Matching, key: str | None = None
) -> Operation:
    """Make its preview again. One that is still being made is then thrown away."""
    if earlier := lifecycle.started_with(key, PREVIEW, project=project, user=user):
        return earlier
    table = _lock(project, table_id)
    if being_taken_in(table):
        raise ConflictError("The table has been confirmed, and is being taken in.")
    return start_on(PREVIEW, table, user, matching, key)


@transaction.atomic
def confirm_table(
    *, project: Project, user: User, table_id: int, digest: str, key: str | None = None
) -> Operation:
    """Take it in as the preview with this digest shows. Confirming it twice takes it in once."""
    if earlier := lifecycle.started_with(key, KNOWN, project=project, user=user):
        return earlier
    table = _lock(project, table_id)
    if table.preview is None or table.preview["digest"] != digest:
        raise ConflictError("That is not the table's latest preview. Look at it again before you confirm it.")
    if taking := being_taken_in(table):
        return taking
    if table.operation and table.operation.running:
        raise ConflictError("The preview is being made again. Look at the new one before you confirm it.")
    if table.preview["obstacle"]:
        raise InputError(table.preview["obstacle"])
    return start_on(KNOWN, table, user, Matching(**table.preview["matching"]), key)


@transaction.atomic
def discard_table(*, project: Project, user: User, table_id: int) -> None:
    table = _lock(project, table_id)
    if table.operation and table.operation.running:
        lifecycle.cancel(user=user, operation=table.operation)
    delete_tables(project.waiting_tables.filter(id=table_id))


def find_table(project: Project, table_id: int) -> WaitingTable:
    if table := project.waiting_tables.select_related("operation").filter(id=table_id).first():
        return table
    raise Http404(GONE)


def log_shown(table: WaitingTable, user: User, conflicts: Iterable[dict[str, Any]]) -> None:
    """A conflict shows a value of its document."""
    log_access(
        table.project, user.username, (conflict["document_number"] for conflict in conflicts), "search"
    )


def being_taken_in(table: WaitingTable) -> Operation | None:
    operation = table.operation
    return operation if operation and operation.kind == KNOWN and operation.running else None


def last_operation(project: Project, table_id: int) -> Operation | None:
    """It says what became of a table that is gone."""
    own = project.operations.filter(kind__in=(KNOWN, PREVIEW), arguments={"table": table_id})
    return own.order_by("id").last()


def _lock(project: Project, table_id: int) -> WaitingTable:
    if table := project.waiting_tables.filter(id=table_id).select_for_update().first():
        return table
    raise Http404(GONE)
