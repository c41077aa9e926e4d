"""The audit trail, its checkpoint, the access log, the replay check and the auditor's package."""

from datetime import date
from typing import Any, Literal

from ninja import Field, File, Query, Router, Schema, UploadedFile

from reviewapp.api.operations import MAY_START, OperationStarted, key_of, reply_of
from reviewapp.audit import export
from reviewapp.exports.evidence import packages, trail_files
from reviewapp.exports.evidence.findings import Origin, examine
from reviewapp.exports.evidence.trail_filters import Filters
from reviewapp.exports.sheet.files import site_of
from reviewapp.operations.lifecycle import start
from reviewapp.projects.access import AUDIT, Request, project_for

router = Router()
_FILE: dict[str, Any] = {"responses": {200: {"content": {"application/x-ndjson": {}, "text/csv": {}}}}}
_ZIP: dict[str, Any] = {"responses": {200: {"content": {"application/zip": {}}}}}


class AccessQuery(Schema):
    format: Literal["jsonl", "csv"] = "jsonl"
    person: str = Field("", description="A user name, or `(system)`.")
    document: str = Field("", description="Your own id, or `#12` for the number that the trail uses.")
    since: date | None = None
    until: date | None = Field(None, description="Inclusive, in UTC.")

    def filters(self) -> Filters:
        return Filters(**self.model_dump(exclude={"format"}))


class TrailQuery(AccessQuery):
    action: str = Field("", description="Such as `decision.accept`, or `decision` for all of that kind.")


class Checkpoint(Schema):
    format: str
    project: str
    sequence: int
    hash: str
    at: str
    public_key: str
    signature: str


class ReplayDifference(Schema):
    span: int | None
    document: int | None
    event: int | None
    message: str


class ReplayResult(Schema):
    matches: bool
    events: int
    broken: str | None = Field(description="Why the chain does not verify. Then nothing is replayed.")
    spans: int
    records: int
    difference_count: int
    differences: list[ReplayDifference] = Field(description="The first ones.")


class Verification(Schema):
    trusted: bool = Field(description="It is whole, and is this project's own.")
    whole: bool = Field(description="Nothing in it was changed since it was signed, by whatever key.")
    origin: Origin | None = Field(description="Where it comes from, if it is whole.")
    headline: str
    details: list[str]
    checkpoint: Checkpoint | None = Field(description="The one that closes it, if it is whole.")


@router.get("/projects/{slug}/exports/package", openapi_extra=_ZIP)
def export_package(request: Request, slug: str, originals: bool = False) -> Any:
    """A zip with a report, the sheet, the records, and the signed trail that vouches for them."""
    project = project_for(request.user, AUDIT, slug=slug)
    return packages.download(project=project, user=request.user, site=site_of(request), originals=originals)


@router.post("/projects/{slug}/verifications", response=Verification)
def verify_file(request: Request, slug: str, file: File[UploadedFile]) -> Any:
    """Check a package or a trail as `spanreview verify-audit` does, and say whether it is this project's."""
    return examine(project_for(request.user, AUDIT, slug=slug), file)


@router.get("/projects/{slug}/exports/audit", openapi_extra=_FILE)
def export_audit(request: Request, slug: str, query: Query[TrailQuery]) -> Any:
    """One event a line, then the signed checkpoint. A filtered export has none, and cannot be verified."""
    project = project_for(request.user, AUDIT, slug=slug)
    return trail_files.trail(project=project, user=request.user, format=query.format, filters=query.filters())


@router.get("/projects/{slug}/exports/access", openapi_extra=_FILE)
def export_access(request: Request, slug: str, query: Query[AccessQuery]) -> Any:
    """Who opened which document, and when."""
    project = project_for(request.user, AUDIT, slug=slug)
    filters = query.filters()
    return trail_files.access_log(project=project, user=request.user, format=query.format, filters=filters)


@router.get("/projects/{slug}/checkpoint", response=Checkpoint)
def get_checkpoint(request: Request, slug: str) -> Any:
    """The signed head of the trail. Keep it elsewhere, for `spanreview verify-audit --checkpoint`."""
    return export.checkpoint(project_for(request.user, AUDIT, slug=slug))


@router.get(
    "/projects/{slug}/replay", response={200: ReplayResult, 202: OperationStarted}, openapi_extra=MAY_START
)
def replay_audit(request: Request, slug: str) -> Any:
    """Verify the stored trail, replay it, and compare the outcome with the stored spans and texts."""
    project = project_for(request.user, AUDIT, slug=slug)
    return reply_of(request, start("trail.replay", project=project, user=request.user, key=key_of(request)))
