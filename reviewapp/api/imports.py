from datetime import datetime
from typing import Any

import orjson
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile

from extraction.errors import InputError
from reviewapp.api.schemas import Id
from reviewapp.documents.models import Import
from reviewapp.imports.uploads import ImportOptions, progress, start_import, unread_count
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for, project_owning

router = Router()


class Options(Schema):
    format: str | None = None
    offsets: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    ignore_spans: bool = False
    truth: bool = False
    complete: bool = False
    add_truth: bool = False
    add_labels: bool = False
    label_map: str = "{}"  # JSON: {"THEIRS": "OURS", "UNWANTED": ""}
    model: str | None = None
    id_prefix: str | None = None
    replace: bool = Field(False, description="Replace documents whose files now read differently.")
    keep_emails: bool = Field(False, description="In a project of fields, keep covering emails as documents.")


class Started(Schema):
    id: int


class Problem(Schema):
    source: str
    line: int | None
    message: str


class ImportOut(Schema):
    id: int
    name: str
    created_at: datetime
    state: str
    imported: int
    duplicates: int
    refused: int
    escalated: int = Field(description="Its documents that a person must read, and has not yet.")
    scanned_pages: int = Field(description="The pages found so far that need OCR.")
    scanned_pages_read: int
    taken_back_at: datetime | None
    errors: list[Problem]
    notices: list[Problem]


def _label_map(text: str) -> dict[str, str]:
    try:
        names = orjson.loads(text)
    except orjson.JSONDecodeError:
        names = None
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError('label_map is a JSON object, such as {"PERSON": "PER", "MISC": ""}.')
    return names


@router.post("/projects/{slug}/imports", response={202: Started})
def create_import(request: Request, slug: str, file: File[UploadedFile], options: Form[Options]) -> Any:
    project = project_for(request.user, MANAGE, slug=slug)
    given = options.model_dump(exclude={"label_map"})
    chosen = ImportOptions(label_map=_label_map(options.label_map), **given)
    upload = start_import(project=project, user=request.user, file=file, name=file.name or "", options=chosen)
    return Status(202, upload)


@router.get("/imports/{import_id}", response=ImportOut)
def get_import(request: Request, import_id: Id) -> Any:
    """`done` means that every document has been processed, too."""
    upload = project_owning(request.user, AUDIT, Import, import_id).imports.get(id=import_id)
    now = progress(upload)
    problems = list(upload.problems.order_by("id").values("source", "line", "message", "refused"))
    errors = [problem for problem in problems if problem["refused"]]
    if now.failure:
        errors.append({"source": upload.name, "line": None, "message": now.failure, "refused": True})
    notices = [problem for problem in problems if not problem["refused"]]
    if now.delay:
        notices.append({"source": upload.name, "line": None, "message": now.delay, "refused": False})
    outcome = {"state": now.state, "escalated": unread_count(upload), "errors": errors, "notices": notices}
    return vars(upload) | outcome | {"scanned_pages_read": now.scanned_pages_read}
