"""Frozen datasets."""

from datetime import datetime
from typing import Any, Literal

from ninja import Field, Router, Schema, Status

from extraction.formats import WRITERS
from reviewapp.api.operations import (
    MAY_START,
    STARTS,
    OperationStarted,
    accepted,
    key_of,
    reply_of,
)
from reviewapp.api.schemas import Body, Id
from reviewapp.exports.datasets import files, versions, withdrawals
from reviewapp.exports.models import Dataset
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for

router = Router()


def _file(*media_types: str) -> dict[str, Any]:
    return {"responses": {200: {"content": {media.partition(";")[0]: {} for media in media_types}}}}


class NewDataset(Body):
    name: str = Field(description="Using a name again makes its next version.")
    description: str = ""
    complete_only: bool = Field(False, description="Only the documents that were read in full.")


class DatasetCounts(Schema):
    documents: int
    complete: int
    spans: int
    rejected: int


class DatasetOut(Schema):
    id: int
    name: str
    version: int
    description: str
    content_hash: str | None
    total: DatasetCounts
    splits: dict[str, DatasetCounts]
    labels: dict[str, dict[str, int]] = Field(description="Each label's spans in each split.")
    settled: dict[str, int] = Field(description="Spans by how they were verified: person, bulk or import.")
    replaces: int | None = Field(description="The version that an erasure withdrew in favour of this one.")
    replaced_by: int | None
    withdrawn_at: datetime | None
    created_by: str
    created_at: datetime


def _find(request: Request, slug: str, name: str, version: int) -> Dataset:
    return files.find_dataset(project_for(request.user, AUDIT, slug=slug), name, version)


@router.get("/projects/{slug}/datasets", response=list[DatasetOut])
def list_datasets(request: Request, slug: str) -> Any:
    return [versions.describe(row) for row in files.datasets_of(project_for(request.user, AUDIT, slug=slug))]


@router.post(
    "/projects/{slug}/datasets", response={201: DatasetOut, 202: OperationStarted}, openapi_extra=MAY_START
)
def freeze_dataset(request: Request, slug: str, body: NewDataset) -> Any:
    """Stores the eval set as a version that no later decision changes."""
    asked: dict[str, Any] = {"project": project_for(request.user, MANAGE, slug=slug), "user": request.user}
    started = versions.start_freezing(**asked, key=key_of(request), **body.model_dump())
    return reply_of(request, started, lambda frozen: Status(201, frozen))


@router.get("/projects/{slug}/datasets/{name}/{version}", response=DatasetOut)
def get_dataset(request: Request, slug: str, name: str, version: Id) -> Any:
    return versions.describe(_find(request, slug, name, version))


@router.delete(
    "/projects/{slug}/datasets/{name}/{version}", response={202: OperationStarted}, openapi_extra=STARTS
)
def withdraw_dataset(request: Request, slug: str, name: str, version: Id) -> Any:
    """It can no longer be downloaded or scored against. Its contents are kept."""
    return _set_withdrawn(request, slug, name, version, withdrawn=True)


@router.post(
    "/projects/{slug}/datasets/{name}/{version}/reinstate",
    response={202: OperationStarted},
    openapi_extra=STARTS,
)
def reinstate_dataset(request: Request, slug: str, name: str, version: Id) -> Any:
    return _set_withdrawn(request, slug, name, version, withdrawn=False)


def _set_withdrawn(request: Request, slug: str, name: str, version: int, *, withdrawn: bool) -> Any:
    project = project_for(request.user, MANAGE, slug=slug)
    dataset, key = files.find_dataset(project, name, version), key_of(request)
    return accepted(
        withdrawals.start(project=project, user=request.user, dataset=dataset, withdrawn=withdrawn, key=key)
    )


@router.get(
    "/projects/{slug}/datasets/{name}/{version}/export",
    openapi_extra=_file(*(writer.media_type for writer in WRITERS.values())),
)
def export_dataset(
    request: Request,
    slug: str,
    name: str,
    version: Id,
    split: Literal["train", "dev", "test"] | None = None,
    format: str = "jsonl",
) -> Any:
    """One split, or all of them. A version that an erasure withdrew gives 409."""
    return files.download_dataset(_find(request, slug, name, version), request.user, split or "", format)


@router.get("/projects/{slug}/datasets/{name}/{version}/card", openapi_extra=_file("text/markdown"))
def get_data_card(request: Request, slug: str, name: str, version: Id) -> Any:
    return files.download_card(_find(request, slug, name, version))
