"""What an erasure does to batches."""

from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.exports.models import Batch, BatchRow
from reviewapp.projects.models import Project


@eraser(BatchRow)
def delete_rows(erasing: Erasing) -> None:
    """A batch keeps its size, and so can say how many of its rows were erased."""
    BatchRow.objects.filter(document__among=erasing.ids).delete()


@project_eraser(Batch)
def delete_batches(project: Project) -> None:
    """Each goes once the last of its documents has."""
    Batch.objects.filter(project=project, rows=None).delete()
