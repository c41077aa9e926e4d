"""What an erasure does to the index of layouts."""

from reviewapp.documents.erasers import Erasing, eraser
from reviewapp.runs.layouts.learning import outdate
from reviewapp.runs.models import Layout


@eraser(Layout)
def forget_layouts(erasing: Erasing) -> None:
    """Whatever was read from one of the documents is read again without it."""
    rows = Layout.objects.filter(document__among=erasing.ids)
    for row in rows.filter(is_news=True):
        outdate(erasing.project, row, None)
    rows.delete()
