"""What an erasure does to tables of known values that have not been taken in."""

from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.imports.models import WaitingTable
from reviewapp.projects.models import Project


@eraser(WaitingTable)
def delete_tables(erasing: Erasing) -> None:
    """Any of them may have a row for these documents. Its operation then asks for the table again."""
    delete_all_tables(erasing.project)


@project_eraser()
def delete_all_tables(project: Project) -> None:
    project.waiting_tables.all().delete()
