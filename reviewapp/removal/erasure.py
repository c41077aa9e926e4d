"""What an erasure does to removals."""

from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.projects.models import Project
from reviewapp.removal.models import Mark, Removal


@eraser(Mark)
def clear_marks(erasing: Erasing) -> None:
    """Nothing can bring an erased document back."""
    Mark.objects.filter(document__among=erasing.ids).delete()


@project_eraser(Removal)
def forget_removals(project: Project) -> None:
    project.removals.all().delete()
