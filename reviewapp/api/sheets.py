"""The sheet as a file."""

from datetime import date
from typing import Literal

from django.http import StreamingHttpResponse
from ninja import Field, Query, Router, Schema

from reviewapp.api.schemas import Id
from reviewapp.exports.sheet import files
from reviewapp.exports.sheet.selection import STATES, Selection
from reviewapp.projects.access import AUDIT, Request, project_for

router = Router()


class SheetQuery(Schema):
    format: Literal["xlsx", "csv", "jsonl"] = "xlsx"
    waiting: bool = False
    q: str = Field("", max_length=200, description="Words that the sheet shows in the row.")
    field: str = Field("", description="The only field that `q`, and a state of cells, look at.")
    state: str = Field("", description=f"One of {', '.join(STATES)}.")
    upload: Id | None = Field(None, alias="import", description="The import that brought the document.")
    check: str = Field("", description="The rule of a check that the row fails, or `any`.")
    dated: str = Field("", description="The field for `since` and `until`. By default, the day of import.")
    since: date | None = None
    until: date | None = None
    sort: str = Field("", description="A field. By default, the order of import.")
    down: bool = False
    table: str = Field("", description="For CSV: a table whose rows to write, in place of the documents'.")


@router.get("/projects/{slug}/exports/sheet", response={200: None})
def export_sheet(request: Request, slug: str, query: Query[SheetQuery]) -> StreamingHttpResponse:
    """One row a document. A value that waits for review is in its cell only with `waiting`."""
    project, site = project_for(request.user, AUDIT, slug=slug), files.site_of(request)
    selection = Selection.of(query.dict(by_alias=True))
    return files.download(
        project,
        request.user,
        query.format,
        site,
        waiting=query.waiting,
        selection=selection,
        table=query.table,
    )
