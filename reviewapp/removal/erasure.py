"""What an erasure does to removals."""

from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.projects.models import Project
from reviewapp.removal.models import Removal, Shelf


@eraser(Shelf)
def clear_shelves(erasing: Erasing) -> None:
    """Nothing can bring an erased document's spans back."""
    Shelf.objects.filter(document__among=erasing.ids).delete()


@project_eraser(Removal)
def forget_removals(project: Project) -> None:
    project.removals.all().delete()
