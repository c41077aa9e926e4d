"""Reading and exporting the log of model calls."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import orjson
from django.db.models import F, QuerySet
from django.http import StreamingHttpResponse

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.projects.models import Project
from reviewapp.runs.models import Call

# The raw reply quotes the document, so it is shown one call at a time and is in no export.
COLUMNS = (
    *("id", "created_at", "run_id", "document_name", "model", "prompt_version", "input_length", "span_count"),
    *("mean_confidence", "fuzzy_count", "below_threshold", "validation", "retries", "transport_retries"),
    *("latency_ms", "prompt_tokens", "completion_tokens", "cached"),
)
_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}


def calls(
    project: Project, validation: str = "", before: int | None = None
) -> QuerySet[Call, dict[str, Any]]:
    """The latest first."""
    found = Call.objects.filter(project=project).annotate(document_name=F("document__name")).order_by("-id")
    if validation:
        found = found.filter(validation=validation.replace("\0", ""))
    if before is not None:
        found = found.filter(id__lt=before)
    return found.values(*COLUMNS)


def export(project: Project, user: User, format: str, validation: str = "") -> StreamingHttpResponse:
    if format not in _TYPES:
        raise InputError(f"The call log is exported as jsonl or csv, not {format!r}.")
    chain.append(project, "calls.exported", actor=user.username, data={"format": format})
    response = StreamingHttpResponse(_lines(project, format, validation), content_type=_TYPES[format])
    response["Content-Disposition"] = f'attachment; filename="{project.slug}-calls.{format}"'
    return response


def _lines(project: Project, format: str, validation: str) -> Iterator[bytes]:
    if format == "csv":
        yield ",".join(COLUMNS).encode() + b"\r\n"
    before = None
    while rows := list(calls(project, validation, before)[:2000]):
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
