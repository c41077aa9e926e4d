"""What an erasure does to tables of known values that have not been taken in."""

from django.db.models import QuerySet

from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.documents.files import delete_files
from reviewapp.imports.models import WaitingTable
from reviewapp.projects.models import Project


@eraser(WaitingTable)
def delete_waiting_tables(erasing: Erasing) -> None:
    """Any of them may have a row for these documents. Its operation then asks for the table again."""
    delete_all_tables(erasing.project)


@project_eraser()
def delete_all_tables(project: Project) -> None:
    delete_tables(project.waiting_tables.all())


def delete_tables(tables: QuerySet[WaitingTable]) -> int:
    going = WaitingTable.objects.filter(id__among=list(tables.values_list("id", flat=True)))
    delete_files(going)
    return going.delete()[0]
