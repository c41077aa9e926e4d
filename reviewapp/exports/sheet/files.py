"""The sheet as a file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace

from django.http import HttpRequest, StreamingHttpResponse

from extraction.errors import InputError
from extraction.fields.sheet import Cells, SheetRow, written
from extraction.formats import WRITERS
from extraction.formats.annotations.jsonl import json_line
from extraction.formats.annotations.losses import count
from extraction.formats.annotations.sheetcsv import write_rows
from extraction.spans import Status
from reviewapp.accounts.models import User
from reviewapp.exports.downloads import streamed
from reviewapp.exports.sheet.rows import all_rows
from reviewapp.projects.models import Project

FORMATS = {"xlsx": WRITERS["xlsx"], "csv": WRITERS["sheet"], "jsonl": WRITERS["jsonl"]}


def site_of(request: HttpRequest) -> str:
    return request.build_absolute_uri("/").rstrip("/")


def download(project: Project, user: User, format: str, site: str, *, waiting: bool) -> StreamingHttpResponse:
    """Without `waiting`, a value that waits for review is not in its cell, so nobody takes it for checked."""
    if format not in FORMATS:
        raise InputError(f"The sheet comes as {', '.join(FORMATS)}, not as {format!r}.")
    columns = [label.name for label in project.fields]
    if not columns and not project.link_types.exists():
        raise InputError("The project has no fields. Under Settings, say of a label that a document has one.")

    def chunks(losses: Counter[str]) -> Iterator[bytes]:
        rows = all_rows(project, site)
        if format == "jsonl":
            return (_line(row, waiting) for row in rows)
        if format == "csv":
            return write_rows(rows if waiting else _settled(rows, losses), columns, losses)
        from extraction.formats.annotations import workbook

        return workbook.write_rows(rows, columns, losses, waiting=waiting)

    return streamed(project, user, "sheet", format, FORMATS[format], chunks)


def _settled(rows: Iterable[SheetRow], losses: Counter[str]) -> Iterator[SheetRow]:
    for row in rows:
        cells = {name: [e for e in own if e.status != Status.NEEDS_REVIEW] for name, own in row.cells.items()}
        lost = sum(len(row.cells[name]) - len(own) for name, own in cells.items())
        count(losses, "values that wait for review left out", lost)
        yield replace(row, cells=cells)


def _line(row: SheetRow, waiting: bool) -> bytes:
    """A cell is its value, null, or for several values one text, as in the other formats."""

    def flat(cells: Cells) -> dict[str, str | None]:
        return {
            name: written(e for e in own if waiting or e.status != Status.NEEDS_REVIEW) or None
            for name, own in cells.items()
        }

    sources = {name: [asdict(entry) for entry in own] for name, own in row.cells.items()}
    tables = {head: list(map(flat, items)) for head, items in row.tables.items()}
    return json_line(
        {"id": row.id, **flat(row.cells), "_sources": sources, "_tables": tables} | {"id": row.id}
    )
