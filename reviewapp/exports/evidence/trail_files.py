"""The trail and the access log as files."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson
import rfc8785
from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from extraction.errors import InputError
from extraction.formats import safe_cell
from reviewapp.accounts.models import User
from reviewapp.audit import chain, export
from reviewapp.audit.checkpoints import Checkpoint
from reviewapp.audit.models import Access, Event
from reviewapp.exports.downloads import statement_for
from reviewapp.exports.evidence import trail_table
from reviewapp.exports.evidence.trail_filters import Filters, document_names
from reviewapp.exports.evidence.wording import Reader
from reviewapp.projects.models import Project

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}
_ACCESS_COLUMNS = ("at", "actor", "document", "document_id", "via")


def trail(*, project: Project, user: User, format: str, filters: Filters) -> StreamingHttpResponse:
    """The trail up to the event that records this export. Only a whole one ends with a checkpoint."""
    _record(project, user, "audit", format, filters)
    head = export.checkpoint(project)
    events = filters.events(project).filter(sequence__lte=head["sequence"])
    chunks = _table(project, user, events) if format == "csv" else lines(events, None if filters else head)
    return _download(chunks, f"{project.slug}-audit{'-filtered' if filters else ''}", format)


def access_log(*, project: Project, user: User, format: str, filters: Filters) -> StreamingHttpResponse:
    _record(project, user, "access", format, filters)
    return _download(
        _access_rows(project, filters.accesses(project), format), f"{project.slug}-access", format
    )


def describe_accesses(project: Project, rows: Sequence[Access]) -> list[dict[str, Any]]:
    names = document_names(project, (row.document_id for row in rows))
    return [
        {
            "at": row.at,
            "actor": row.actor,
            "document": row.document_id,
            "document_id": names.get(row.document_id),
            "via": row.via,
        }
        for row in rows
    ]


def _record(project: Project, user: User, kind: str, format: str, filters: Filters) -> None:
    if format not in MEDIA_TYPES:
        raise InputError("format must be jsonl or csv.")
    data = {"export": kind, "format": format, "filtered": bool(filters)}
    if (kind, format) == ("audit", "jsonl") and not filters:
        data |= statement_for(project, with_proof=True)
    chain.append(project, "export.started", actor=user.username, data=data)


def _download(chunks: Iterator[bytes], name: str, format: str) -> StreamingHttpResponse:
    disposition = f'attachment; filename="{name}.{format}"'
    return StreamingHttpResponse(
        chunks, content_type=MEDIA_TYPES[format], headers={"Content-Disposition": disposition}
    )


def lines(events: QuerySet[Event], closing: Checkpoint | None) -> Iterator[bytes]:
    for page in export.pages(events):
        yield b"".join(map(export.line, page))
    if closing:
        yield rfc8785.dumps(closing) + b"\n"


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([safe_cell(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def _table(project: Project, user: User, events: QuerySet[Event]) -> Iterator[bytes]:
    """Without the byte order mark, Excel misreads every letter that is not ASCII."""
    yield codecs.BOM_UTF8 + _csv([trail_table.COLUMNS])
    in_order = (event for page in export.pages(events) for event in page)
    yield from map(_csv, trail_table.rows(Reader(project, user), in_order))


def _access_rows(project: Project, rows: QuerySet[Access], format: str) -> Iterator[bytes]:
    if format == "csv":
        yield _csv([_ACCESS_COLUMNS])
    after = 0
    while page := list(rows.filter(id__gt=after).order_by("id")[:2000]):
        after = page[-1].id
        described = [row | {"at": row["at"].isoformat()} for row in describe_accesses(project, page)]
        if format == "csv":
            yield _csv(row.values() for row in described)
        else:
            yield b"".join(orjson.dumps(row) + b"\n" for row in described)
