"""The sheet as a file."""

from typing import Literal

from django.http import StreamingHttpResponse
from ninja import Router

from reviewapp.exports.sheet import files
from reviewapp.projects.access import AUDIT, Request, project_for

router = Router()


@router.get("/projects/{slug}/exports/sheet", response={200: None})
def export_sheet(
    request: Request, slug: str, format: Literal["xlsx", "csv", "jsonl"] = "xlsx", waiting: bool = False
) -> StreamingHttpResponse:
    """One row a document. A value that waits for review is in its cell only with `waiting`."""
    project = project_for(request.user, AUDIT, slug=slug)
    return files.download(project, request.user, format, files.site_of(request), waiting=waiting)
