from django.db.models import Q

from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.documents.files import delete_files
from reviewapp.documents.models import Original, Page, Piece, Scan
from reviewapp.documents.originals.intake import delete_originals, waiting_originals
from reviewapp.projects.models import Project


@eraser(Original, Piece, Scan, Page)
def erase_files_and_pages(erasing: Erasing) -> None:
    own = Original.objects.filter(document__among=erasing.ids)
    # The same file may have been uploaded again, and be with OCR now. Its jobs then count it as refused.
    same = Q(name__in=[document.name for document in erasing.documents]) | Q(digest__in=own.values("digest"))
    for document in erasing.documents:  # An email's attachment may still be with OCR too.
        same |= Q(name__startswith=f"{document.name}/", meta__contains='"parent"')
    waiting = waiting_originals(upload__project=erasing.project).filter(same).select_for_update(of=["self"])
    ids = list(waiting.values_list("id", flat=True))
    delete_files(Original.objects.filter(id__among=ids))
    Scan.objects.filter(original__among=ids).delete()
    Original.objects.filter(id__among=ids).update(name="", source="", meta="", digest="")
    delete_originals(own)
    Page.objects.filter(document__among=erasing.ids).delete()


@project_eraser()
def erase_files_with_ocr(project: Project) -> None:
    delete_originals(waiting_originals(upload__project=project))
