"""A project's schema, and the lists of its choices."""

from typing import Any, BinaryIO, cast

import orjson
from django.db import transaction
from django.http import Http404
from ninja import File, Router, Schema, UploadedFile
from pydantic import ConfigDict

from extraction.records import schema as library
from reviewapp.api.operations import OperationStarted, accepted
from reviewapp.operations import lifecycle
from reviewapp.projects import reshaping
from reviewapp.projects.access import MANAGE, READ, Request, project_for
from reviewapp.projects.schemas import schema_of
from reviewapp.runs.operations import REDEFINE

router = Router()


class JsonSchema(Schema):
    """A JSON Schema of an object. Its checks are in `x-checks`."""

    model_config = ConfigDict(extra="allow")


class ListSize(Schema):
    entries: int


@router.get("/projects/{slug}/schema", response=dict[str, Any])
def get_schema(request: Request, slug: str) -> Any:
    """The JSON Schema of its records. Every project of fields has one."""
    if schema := schema_of(project_for(request.user, READ, slug=slug)):
        return schema.as_json()
    raise Http404("The project has no fields, and so no schema.")


@router.put("/projects/{slug}/schema", response={202: OperationStarted})
def put_schema(request: Request, slug: str, body: JsonSchema) -> Any:
    """It keeps what was decided, and fills what is new. A field that it lacks goes out of sight."""
    project = project_for(request.user, MANAGE, slug=slug)
    schema = library.Schema.from_json(orjson.loads(request.body))
    with transaction.atomic():
        reshaping.change_schema(project=project, user=request.user, schema=schema)
        started = lifecycle.running(project, REDEFINE).order_by("id").last()
        return accepted(started or lifecycle.start(REDEFINE, project=project, user=request.user))


@router.post("/projects/{slug}/choices/{text:field}", response=ListSize)
def upload_choices(request: Request, slug: str, field: str, file: File[UploadedFile]) -> Any:
    """A table with a row of titles. The first column has the entries, and any others their spellings."""
    project, table = project_for(request.user, MANAGE, slug=slug), cast(BinaryIO, file.file)
    name = file.name or "list.csv"
    return {
        "entries": reshaping.save_list(project=project, user=request.user, field=field, file=table, name=name)
    }
