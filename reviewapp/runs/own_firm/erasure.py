"""What an erasure does to what a project has noticed."""

from reviewapp.documents.erasers import Erasing, eraser
from reviewapp.review.models import NoticedFirm


@eraser(NoticedFirm)
def forget_noticed(erasing: Erasing) -> None:
    """They are noticed again on the documents that are left."""
    NoticedFirm.objects.filter(project=erasing.project).delete()
