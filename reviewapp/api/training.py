"""A project's learned models."""

from datetime import datetime
from typing import Annotated, Any

from ninja import Field, Router, Schema

from reviewapp.api.operations import STARTS, OperationStarted, accepted, key_of
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for
from reviewapp.training import operations, versions

router = Router()

Number = Annotated[int, Field(ge=0, lt=2**31)]
_ZIP = {"responses": {200: {"description": "OK", "content": {"application/zip": {}}}}}


class VersionOut(Schema):
    version: int
    active: bool
    documents: int = Field(description="Those that it learned from.")
    scores: dict[str, Any] = Field(description="Held out, as `spanreview evaluate --json` gives them.")
    labels: list[str]
    supported: list[str] = Field(description="The labels whose spans it may accept automatically.")
    size: int = Field(description="In bytes.")
    digest: str
    retired: bool = Field(description="It learned from a document that has since been erased.")
    held_back: str = Field(description="Why it did not go into use.")
    notes: list[str]
    created_at: datetime


class VersionList(Schema):
    results: list[VersionOut]


@router.post("/projects/{slug}/models", response={202: OperationStarted}, openapi_extra=STARTS)
def train_model(request: Request, slug: str) -> Any:
    """Trains now. Done once the version is scored and, if it is put to use, documents have its spans."""
    project = project_for(request.user, MANAGE, slug=slug)
    return accepted(operations.start_training(project=project, user=request.user, key=key_of(request)))


@router.get("/projects/{slug}/models", response=VersionList)
def list_models(request: Request, slug: str) -> Any:
    return {"results": list(versions.versions_of(project_for(request.user, AUDIT, slug=slug)))}


@router.post(
    "/projects/{slug}/models/{version}/activate", response={202: OperationStarted}, openapi_extra=STARTS
)
def activate_model(request: Request, slug: str, version: Number) -> Any:
    """Puts that version to use. It suspends a certificate, which belongs to the version that earned it."""
    project, key = project_for(request.user, MANAGE, slug=slug), key_of(request)
    return accepted(operations.start_activating(project=project, user=request.user, number=version, key=key))


@router.get("/projects/{slug}/models/{version}/export", openapi_extra=_ZIP)
def export_model(request: Request, slug: str, version: Number) -> Any:
    """A zip for `spanreview extract --engine learned --option learned.model=FILE`."""
    return versions.download(project_for(request.user, AUDIT, slug=slug), request.user, version)
