"""Tables of known values: taking one in, at once or after its preview."""

from typing import Any, BinaryIO, Literal, cast

from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from pydantic import ValidationError

from extraction.errors import InputError
from extraction.known.matching import Matching
from reviewapp.api.operations import STARTS, OperationStarted, accepted, key_of
from reviewapp.api.schemas import Body, Id
from reviewapp.errors import ConflictError
from reviewapp.imports.known_values import tables
from reviewapp.imports.known_values.operations import start_known
from reviewapp.projects.access import MANAGE, Request, project_for

router = Router()
_TABLE = "/projects/{slug}/known-values/{table_id}"


class TableMatching(Body):
    """What is left out is worked out from the table. A column goes by its `name` in the preview."""

    encoding: str | None = None
    worksheet: str | None = None
    header_row: int | None = Field(None, ge=1)
    id_column: str | None = None
    columns: dict[str, str | None] = Field({}, description="Each column's field, or null to leave it out.")
    currencies: dict[str, str | None] = Field(
        {}, description="For a field of amounts, its currency's column."
    )
    date_order: Literal["", "dmy", "mdy"] = ""
    decimal_mark: Literal["", ".", ","] = ""
    empty: Literal["none", "unknown"] = Field("none", description="What an empty cell says.")
    verify_agreeing: bool | None = Field(
        None, description="Verify an accepted value that the table repeats. Not for the project's own sheet."
    )


class TableOptions(Schema):
    preview: bool = Field(False, description="Change nothing until the preview is confirmed.")
    matching: str = Field("{}", description="A matching, as JSON.")


class TableConfirmation(Body):
    digest: str = Field(description="That of the preview which you looked at.")


class TablePreview(Schema):
    digest: str
    obstacle: str = Field(description="Why it cannot be confirmed as it is matched. Empty if it can.")
    matching: TableMatching
    worksheets: list[str]
    first_rows: list[dict[str, Any]]
    columns: list[dict[str, Any]]
    counts: dict[str, int]
    conflicts: list[dict[str, Any]]
    unreadable: list[dict[str, Any]]
    rows_left: list[dict[str, Any]]


@router.post("/projects/{slug}/known-values", response={202: OperationStarted}, openapi_extra=STARTS)
def add_known_values(
    request: Request, slug: str, file: File[UploadedFile], options: Form[TableOptions]
) -> Any:
    """Finds a table's values in their documents, and starts an import of them as ground truth.

    With `preview` it only reads the table, and the operation's result has its id, as `table`.
    """
    project = project_for(request.user, MANAGE, slug=slug)
    try:
        matching = TableMatching.model_validate_json(options.matching)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, ('matching', *fault['loc'])))}: {fault['msg']}.") from None
    started = start_known(
        project=project,
        user=request.user,
        file=cast(BinaryIO, file.file),
        name=file.name or "table.csv",
        matching=Matching(**matching.model_dump()),
        preview=options.preview,
        key=key_of(request),
    )
    return accepted(started)


@router.get(_TABLE, response=TablePreview)
def preview_known_values(request: Request, slug: str, table_id: Id) -> Any:
    """The table's latest preview."""
    table = tables.find_table(project_for(request.user, MANAGE, slug=slug), table_id)
    if table.preview is None:
        raise ConflictError("The table has not been read yet. Wait for its operation.")
    tables.log_shown(table, request.user, table.preview["conflicts"])
    return table.preview


@router.put(f"{_TABLE}/matching", response={202: OperationStarted}, openapi_extra=STARTS)
def match_known_values(request: Request, slug: str, table_id: Id, body: TableMatching) -> Any:
    """Makes the preview again, with this matching."""
    project, matching = project_for(request.user, MANAGE, slug=slug), Matching(**body.model_dump())
    return accepted(
        tables.rematch_table(
            project=project, user=request.user, table_id=table_id, matching=matching, key=key_of(request)
        )
    )


@router.post(f"{_TABLE}/confirm", response={202: OperationStarted}, openapi_extra=STARTS)
def confirm_known_values(request: Request, slug: str, table_id: Id, body: TableConfirmation) -> Any:
    """Takes it in as its preview shows. If that is no longer true, the operation fails and renews it."""
    project = project_for(request.user, MANAGE, slug=slug)
    return accepted(
        tables.confirm_table(
            project=project, user=request.user, table_id=table_id, digest=body.digest, key=key_of(request)
        )
    )


@router.delete(_TABLE, response={204: None})
def discard_known_values(request: Request, slug: str, table_id: Id) -> Any:
    """Deletes a table that has not been taken in, with its preview."""
    project = project_for(request.user, MANAGE, slug=slug)
    tables.discard_table(project=project, user=request.user, table_id=table_id)
    return Status(204, None)
