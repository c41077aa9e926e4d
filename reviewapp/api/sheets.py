"""The sheet, out and in."""

from typing import Any, BinaryIO, Literal, cast

from django.http import StreamingHttpResponse
from ninja import File, Router, UploadedFile

from reviewapp.api.operations import STARTS, OperationStarted, accepted, key_of
from reviewapp.exports.sheet import files
from reviewapp.imports.known_values.operations import start_known
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for

router = Router()


@router.get("/projects/{slug}/exports/sheet", response={200: None})
def export_sheet(
    request: Request, slug: str, format: Literal["xlsx", "csv", "jsonl"] = "xlsx", waiting: bool = False
) -> StreamingHttpResponse:
    """One row a document. A value that waits for review is in its cell only with `waiting`."""
    project = project_for(request.user, AUDIT, slug=slug)
    return files.download(project, request.user, format, files.site_of(request), waiting=waiting)


@router.post("/projects/{slug}/known-values", response={202: OperationStarted}, openapi_extra=STARTS)
def add_known_values(request: Request, slug: str, file: File[UploadedFile]) -> Any:
    """Finds a table's values in their documents, and starts an import of them as ground truth."""
    project, table = project_for(request.user, MANAGE, slug=slug), cast(BinaryIO, file.file)
    key, name = key_of(request), file.name or "table.csv"
    return accepted(start_known(project=project, user=request.user, file=table, name=name, key=key))
