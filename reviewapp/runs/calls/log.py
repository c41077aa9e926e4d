"""Reading and exporting the log of model calls."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import orjson
from django.db.models import F, QuerySet
from django.http import Http404, StreamingHttpResponse

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.runs.models import Call

# What was sent and received quotes the document, so it is shown one call at a time and is in no export.
_QUOTING = ("request", "response", "output")
COLUMNS = (
    *("id", "created_at", "run_id", "document_name", "model", "prompt_version", "input_length", "span_count"),
    *("mean_confidence", "fuzzy_count", "below_threshold", "validation", "retries", "transport_retries"),
    *("latency_ms", "prompt_tokens", "completion_tokens", "cached", "status", "finish_reason", "cost"),
)
_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}


def calls(
    project: Project, validation: str = "", before: int | None = None, document: str = ""
) -> QuerySet[Call, dict[str, Any]]:
    """The latest first."""
    found = Call.objects.filter(project=project).annotate(document_name=F("document__name")).order_by("-id")
    if validation:
        found = found.filter(validation=validation.replace("\0", ""))
    if document:
        named = documents_of(project).filter(name=document)
        found = found.filter(document__in=named.values("id"))
    if before is not None:
        found = found.filter(id__lt=before)
    return found.values(*COLUMNS)


def whole_call(project: Project, user: User, call_id: int) -> dict[str, Any]:
    """`document_number` is None once the document is erased."""
    found = (
        calls(project).filter(id=call_id).values(*COLUMNS, *_QUOTING, "document", "document__state").first()
    )
    if found is None:
        raise Http404("The project has no such call.")
    document, state = found.pop("document"), found.pop("document__state")
    chain.log_access(project, user.username, [document], "call")
    number = None if state == Document.State.ERASED else document
    return found | {"document_number": number, "document_removed": state == Document.State.REMOVED}


def export(
    project: Project, user: User, format: str, validation: str = "", document: str = ""
) -> StreamingHttpResponse:
    if format not in _TYPES:
        raise InputError(f"The call log is exported as jsonl or csv, not {format!r}.")
    chain.append(project, "calls.exported", actor=user.username, data={"format": format})
    response = StreamingHttpResponse(
        _lines(project, format, validation, document), content_type=_TYPES[format]
    )
    response["Content-Disposition"] = f'attachment; filename="{project.slug}-calls.{format}"'
    return response


def _lines(project: Project, format: str, validation: str, document: str) -> Iterator[bytes]:
    if format == "csv":
        yield ",".join(COLUMNS).encode() + b"\r\n"
    before = None
    while rows := list(calls(project, validation, before, document)[:2000]):
        before = rows[-1]["id"]
        if format == "jsonl":
            yield b"".join(orjson.dumps(row) + b"\n" for row in rows)
        else:
            buffer = io.StringIO()
            csv.writer(buffer).writerows([_cell(row[name]) for name in COLUMNS] for row in rows)
            yield buffer.getvalue().encode()


def _cell(value: object) -> object:
    """A spreadsheet would run a document's id as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
