"""The records and the eval set, in any format."""

from django.db.models import Exists, OuterRef
from django.http import StreamingHttpResponse

from reviewapp.documents.texts import documents_of
from reviewapp.exports import contents
from reviewapp.exports.downloads import download, streamed, wanted_labels
from reviewapp.exports.sheet import files
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.projects.access import Request
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer

_AS_THE_SHEET = {"xlsx": "xlsx", "sheet": "csv"}  # The formats with a row for each document.


def download_results(
    request: Request, project: Project, name: str, format: str, labels: str, *, finished: bool = False
) -> StreamingHttpResponse:
    """`name` is `records` or `eval`. As a spreadsheet they are the sheet, which knows who decided what."""
    by_people = name == "eval"
    if format not in _AS_THE_SHEET:
        documents = contents.eval_set(project) if by_people else contents.records(project, finished=finished)
        return download(project, request.user, name, documents, format, labels)
    chosen = contents.finished_documents(project) if finished else documents_of(project)
    if by_people:
        verified = Answer.objects.filter(document=OuterRef("id"), status=Answer.Status.VERIFIED)
        chosen = chosen.filter(Exists(verified))
    only = wanted_labels(project, labels)
    sheet = Sheet(project, files.site_of(request), of_spans=True, by_people=by_people, only=only)
    chunks = files.writer_of(sheet, _AS_THE_SHEET[format], chosen.order_by("id"), waiting=False)
    return streamed(project, request.user, name, format, files.FORMATS[_AS_THE_SHEET[format]], chunks)
