"""What becomes of tables of known values that are not taken in: an erasure deletes them, and so does time."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.documents.files import delete_files
from reviewapp.imports.models import WaitingTable
from reviewapp.operations.models import Operation
from reviewapp.projects.models import Project

KEPT_FOR = timedelta(days=1)


@eraser(WaitingTable)
def delete_waiting_tables(erasing: Erasing) -> None:
    """Any of them may have a row for these documents. Its operation then asks for the table again."""
    delete_all_tables(erasing.project)


@project_eraser()
def delete_all_tables(project: Project) -> None:
    delete_tables(project.waiting_tables.all())


@transaction.atomic
def delete_abandoned_tables() -> None:
    idle = WaitingTable.objects.exclude(operation__state=Operation.State.RUNNING)
    delete_tables(idle.filter(used_at__lt=Now() - KEPT_FOR).select_for_update(of=["self"], skip_locked=True))


def delete_tables(tables: QuerySet[WaitingTable]) -> int:
    going = WaitingTable.objects.filter(id__among=list(tables.values_list("id", flat=True)))
    delete_files(going)
    return going.delete()[0]
