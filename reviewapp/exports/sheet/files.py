"""The sheet as a file."""

from collections import Counter
from collections.abc import Iterator

from django.http import HttpRequest, StreamingHttpResponse

from extraction.errors import InputError
from extraction.fields.sheet import Cells, SheetRow, written
from extraction.formats import WRITERS
from extraction.formats.annotations.jsonl import json_line
from extraction.formats.annotations.sheetcsv import write_rows
from extraction.spans import Status
from reviewapp.accounts.models import User
from reviewapp.exports.downloads import streamed
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.projects.models import Project

FORMATS = {"xlsx": WRITERS["xlsx"], "csv": WRITERS["sheet"], "jsonl": WRITERS["jsonl"]}
_SOURCE = ("value", "typed", "quote", "page", "status", "confidence", "reviewer", "link")


def site_of(request: HttpRequest) -> str:
    return request.build_absolute_uri("/").rstrip("/")


def download(project: Project, user: User, format: str, site: str, *, waiting: bool) -> StreamingHttpResponse:
    """Without `waiting`, a value that waits for review is not in its cell, so nobody takes it for checked."""
    if format not in FORMATS:
        raise InputError(f"The sheet comes as {', '.join(FORMATS)}, not as {format!r}.")
    sheet = Sheet(project, site)
    if format == "csv":  # It has no room for a second table.
        sheet.spread_tables()
    columns = sheet.columns
    if not project.has_sheet:
        raise InputError("The project has no fields. Add one under Settings.")

    rows = sheet.all_rows()

    def chunks(losses: Counter[str]) -> Iterator[bytes]:
        if format == "jsonl":
            return (_line(row, waiting) for row in rows)
        if format == "csv":
            return write_rows(rows, columns, losses, waiting=waiting)
        from extraction.formats.annotations import workbook

        return workbook.write_rows(rows, columns, losses, waiting=waiting)

    return streamed(project, user, "sheet", format, FORMATS[format], chunks)


def _line(row: SheetRow, waiting: bool) -> bytes:
    """A cell is its value, null, or for several values one text, as in the other formats."""

    def flat(cells: Cells) -> dict[str, str | None]:
        return {
            name: written(e for e in own if waiting or e.status != Status.NEEDS_REVIEW) or None
            for name, own in cells.items()
        }

    sources = {
        name: [
            {key: getattr(entry, key) for key in _SOURCE}
            for entry in own
            if entry.value or entry.status == Status.VERIFIED
        ]
        for name, own in row.cells.items()
    }
    tables = {head: list(map(flat, items)) for head, items in row.tables.items()}
    return json_line(
        {"id": row.id, **flat(row.cells), "_sources": sources, "_tables": tables} | {"id": row.id}
    )
