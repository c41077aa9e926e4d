"""Handing out an original or a page. Each time is in the access log, as opening the text is."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from extraction.formats.registry import FORMATS
from reviewapp.accounts.models import User
from reviewapp.audit.chain import log_access
from reviewapp.documents.files import PIECE_BYTES, open_file
from reviewapp.documents.models import Document, Original, Page
from reviewapp.projects.models import Project


def opened_page(project: Project, user: User, document: Document, number: int) -> Page:
    page = Page.objects.filter(document=document, number=number).first()
    if page is None:
        raise Http404("The document has no such page, or was stored without its pages.")
    log_access(project, user.username, [document.id], "page")
    return page


def download(project: Project, user: User, document: Document) -> StreamingHttpResponse:
    """Always as an attachment of no type, so that a browser never runs what the file holds."""
    original = Original.objects.filter(document=document, kept=True).first()
    if original is None:
        raise Http404("The original of this document was not kept.")
    log_access(project, user.username, [document.id], "original")
    name = PurePosixPath("".join(filter(str.isprintable, document.name)))
    endings = FORMATS[original.format].extensions
    filename = name.name if name.suffix.lower() in endings else name.name + endings[0]
    headers = {
        "Content-Disposition": content_disposition_header(True, filename),
        "Content-Length": original.size,
    }
    return StreamingHttpResponse(_pieces(original), "application/octet-stream", headers=headers)


def _pieces(original: Original) -> Iterator[bytes]:
    with open_file(original) as file:
        while data := file.read(PIECE_BYTES):
            yield data
