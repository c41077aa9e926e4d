"""Batches: finished rows of the sheet, each handed over once."""

from datetime import datetime
from typing import Any, Literal

from django.http import StreamingHttpResponse
from ninja import Field, Query, Router, Schema, Status

from reviewapp.api.list_schemas import Paged, Paging
from reviewapp.api.operations import key_of
from reviewapp.api.schemas import Id
from reviewapp.audit.chain import log_access
from reviewapp.exports.models import Batch
from reviewapp.exports.sheet import batches, corrections, files
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for

router = Router()

_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "Repeating a key returns the batch that it first made.",
    "schema": {"type": "string"},
}


class BatchOut(Schema):
    number: int
    rows: int = Field(description="How many it had when it was made.")
    unreviewed: dict[str, Any] = Field(description="The project's statement of error when it was made.")
    created_by: str
    created_at: datetime
    taken_back_at: datetime | None


class BatchPage(Paged):
    results: list[BatchOut]


class ChangeOut(Schema):
    field: str
    was: str
    now: str = Field(description="As the sheet's CSV has it, with `(?)` if it waits for review.")


class CorrectionOut(Schema):
    document_id: str
    changes: list[ChangeOut]


class BatchDetail(BatchOut):
    corrected: list[CorrectionOut]
    removed: list[str] = Field(description="The ids of its documents that have been removed since.")
    erased: int = Field(description="How many of its documents have been erased since.")


def _describe(batch: Batch) -> dict[str, Any]:
    return vars(batch) | {"rows": batch.size, "created_by": batch.created_by.username}


@router.post("/projects/{slug}/batches", response={201: BatchOut}, openapi_extra={"parameters": [_KEY]})
def make_batch(request: Request, slug: str) -> Any:
    """Makes the next batch, of the finished rows that were not yet exported. With none, it gives 409."""
    project = project_for(request.user, MANAGE, slug=slug)
    return Status(201, _describe(batches.make_batch(project=project, user=request.user, key=key_of(request))))


@router.get("/projects/{slug}/batches", response=BatchPage)
def list_batches(request: Request, slug: str, query: Query[Paging]) -> Any:
    project = project_for(request.user, AUDIT, slug=slug)
    query.check(request)
    rows, after = query.page(batches.batches_of(project))
    return {"results": list(map(_describe, rows)), "next": after}


@router.get("/projects/{slug}/batches/{number}", response=BatchDetail)
def get_batch(request: Request, slug: str, number: Id) -> Any:
    """With the rows that were corrected, removed or erased since it was made."""
    batch = batches.find_batch(project_for(request.user, AUDIT, slug=slug), number)
    found = list(corrections.corrections(batch))
    log_access(batch.project, request.user.username, [one.document for one in found], "api")
    corrected = [
        {
            "document_id": one.name,
            "changes": [{"field": x.cell, "was": x.was, "now": x.now} for x in one.changes],
        }
        for one in found
    ]
    removed = [document.name for document in corrections.removed_since(batch)]
    since = {"corrected": corrected, "removed": removed, "erased": corrections.erased_since(batch)}
    return _describe(batch) | since


@router.delete("/projects/{slug}/batches/{number}", response=BatchOut)
def take_batch_back(request: Request, slug: str, number: Id) -> Any:
    """Its rows then count as not yet exported. It keeps its number, and can still be fetched."""
    project = project_for(request.user, MANAGE, slug=slug)
    return _describe(batches.take_back(project=project, user=request.user, number=number))


@router.get("/projects/{slug}/batches/{number}/export", response={200: None})
def export_batch(
    request: Request,
    slug: str,
    number: Id,
    format: Literal["xlsx", "csv", "jsonl"] = "xlsx",
    corrected: bool = False,
) -> StreamingHttpResponse:
    """Its rows as they were when it was made. With `corrected`, those that have changed, as they are now."""
    batch = batches.find_batch(project_for(request.user, AUDIT, slug=slug), number)
    download = corrections.download if corrected else batches.download
    return download(batch, request.user, format, files.site_of(request))
