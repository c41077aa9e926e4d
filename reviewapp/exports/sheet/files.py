"""The sheet as a file."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse

from extraction.errors import InputError
from extraction.fields.sheet import Cells, SheetRow, title_of, written
from extraction.formats import WRITERS, Format
from extraction.formats.annotations import sheetcsv
from extraction.formats.annotations.jsonl import json_line
from extraction.spans import Status
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.exports.downloads import streamed
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.exports.sheet.selection import Selection
from reviewapp.projects.models import Project

FORMATS = {"xlsx": WRITERS["xlsx"], "csv": WRITERS["sheet"], "jsonl": WRITERS["jsonl"]}
_SOURCE = ("value", "typed", "quote", "page", "status", "confidence", "reviewer", "link")
_THIS_COMPUTER = ("localhost", "127.0.0.1", "::1")

Writer = Callable[[Counter[str]], Iterator[bytes]]  # It counts what the format cannot hold.


def site_of(request: HttpRequest) -> str:
    """The address for a file's links, which will be opened on other computers."""
    if urlsplit(settings.PUBLIC_URL).hostname in _THIS_COMPUTER:
        return request.build_absolute_uri("/").rstrip("/")
    return str(settings.PUBLIC_URL)


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(f"The sheet comes as {', '.join(FORMATS)}, not as {name[:60]!r}.")
    return FORMATS[name]


def check_table(sheet: Sheet, table: str) -> None:
    if table and table not in sheet.tables:
        raise InputError(
            f"The sheet has no table {table[:100]!r}. It has: {', '.join(sheet.tables) or 'none'}."
        )


def download(
    project: Project,
    user: User,
    format: str,
    site: str,
    *,
    waiting: bool,
    selection: Selection | None = None,
    table: str = "",
) -> StreamingHttpResponse:
    """Without `waiting`, a value that waits for review is not in its cell, so nobody takes it for checked.

    CSV has room for one table only. `table` names it, in place of the documents' own rows.
    """
    writer, sheet = format_named(format), Sheet(project, site)
    if not project.has_sheet:
        raise InputError("The project has no fields. Add one under Settings.")
    check_table(sheet, table)
    documents = selection.documents(project) if selection else None
    if table and format == "csv":
        chunks = _writer_of_table(sheet, table, documents, waiting=waiting)
    else:
        chunks = writer_of(sheet, format, documents, waiting=waiting)
    details = {"filtered": True} if selection and selection.is_filtered else {}
    return streamed(project, user, "sheet", format, writer, chunks, details)


def writer_of(sheet: Sheet, format: str, documents: QuerySet[Document] | None, *, waiting: bool) -> Writer:
    if format == "csv" and sheet.tables:
        sheet.spread_tables(None if documents is None else list(documents.values_list("id", flat=True)))
    return partial(write, format, sheet.all_rows(documents), sheet.columns, sheet.amounts, waiting=waiting)


def _writer_of_table(
    sheet: Sheet, table: str, documents: QuerySet[Document] | None, *, waiting: bool
) -> Writer:
    columns = sheet.tables[table]
    rows = (SheetRow(row.id, item) for row in sheet.all_rows(documents) for item in row.tables.get(table, ()))
    amounts = {title for title, label in columns.items() if sheet.type_of(label) == "money"}
    return partial(write, "csv", rows, list(columns), amounts, waiting=waiting)


def write(
    format: str,
    rows: Iterable[SheetRow],
    columns: Sequence[str],
    amounts: Collection[str],
    losses: Counter[str],
    *,
    waiting: bool,
) -> Iterator[bytes]:
    if format == "jsonl":
        return (_line(row, waiting) for row in rows)
    if format == "csv":
        return sheetcsv.write_rows(rows, columns, losses, waiting=waiting, amounts=amounts)
    from extraction.formats.annotations import workbook

    return workbook.write_rows(rows, columns, losses, waiting=waiting, amounts=amounts)


def _line(row: SheetRow, waiting: bool) -> bytes:
    """A cell is its value, null, or for several values one text, as in the other formats."""

    def flat(cells: Cells) -> dict[str, str | None]:
        return {
            name: written(e for e in own if waiting or not e.waits) or None for name, own in cells.items()
        }

    sources = {
        title_of(name): [
            {key: getattr(entry, key) for key in _SOURCE}
            for entry in own
            if entry.value or entry.status == Status.VERIFIED
        ]
        for name, own in row.cells.items()
    }
    values = {title_of(name): value for name, value in flat(row.cells).items()}
    tables = {head: list(map(flat, items)) for head, items in row.tables.items()}
    return json_line({"id": row.id, **values, "_sources": sources, "_tables": tables})
