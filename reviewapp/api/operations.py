"""Operations, and the reply of every route that starts one."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponse, JsonResponse
from ninja import Field, Query, Router, Schema

from reviewapp.api.list_schemas import Paged, Paging
from reviewapp.api.schemas import Id
from reviewapp.operations import lifecycle
from reviewapp.operations.kinds import kind_named
from reviewapp.operations.models import Operation
from reviewapp.projects.access import READ, Request, project_for

router = Router()


def _header(name: str, description: str) -> dict[str, Any]:
    return {"in": "header", "name": name, "description": description, "schema": {"type": "string"}}


_KEY = _header("Idempotency-Key", "Repeating a key returns the operation that it first started.")
_PREFER = _header(
    "Prefer", "With `respond-async`, the reply is 202 with the operation, and does not wait for it."
)
# For a route's `openapi_extra`.
STARTS = {"parameters": [_KEY]}
MAY_START = {"parameters": [_PREFER, _KEY]}


class OperationStarted(Schema):
    operation: int = Field(description="Ask `GET /operations/{id}` until its state is no longer `running`.")


class OperationOut(Schema):
    id: int
    kind: str
    title: str
    state: Literal["running", "done", "failed", "cancelled"]
    done: int
    total: int | None = Field(description="Null until it is known.")
    result: dict[str, Any] | None = Field(description="Once it is done.")
    error: str | None = Field(description="The cause, if it failed.")
    owner: str | None
    created_at: datetime
    ended_at: datetime | None


class OperationPage(Paged):
    results: list[OperationOut]


class OperationFilter(Paging):
    state: Literal["running", "done", "failed", "cancelled"] | None = None


def prefers_async(request: Request) -> bool:
    """See RFC 7240."""
    return bool(re.search(r"(?:^|,)\s*respond-async\s*(?:[,;]|$)", request.headers.get("Prefer", ""), re.I))


def key_of(request: Request) -> str | None:
    return request.headers.get("Idempotency-Key")


def accepted(operation: Operation) -> HttpResponse:
    """The reply of a route that declares `202: OperationStarted`."""
    location = {"Location": f"/api/v1/operations/{operation.id}"}
    return JsonResponse({"operation": operation.id}, status=202, headers=location)


def reply_of(request: Request, operation: Operation, reply: Callable[[dict[str, Any]], Any] = dict) -> Any:
    """Wait for it and make the `reply` from its result, unless the request prefers not to wait."""
    return accepted(operation) if prefers_async(request) else reply(lifecycle.wait(operation))


def _describe(operation: Operation) -> dict[str, Any]:
    return vars(operation) | {
        "title": kind_named(operation.kind).title_of(operation),
        "result": operation.result if operation.state == Operation.State.DONE else None,
        "error": operation.error or None,
        "owner": operation.owner and operation.owner.username,
    }


@router.get("/operations/{operation_id}", response=OperationOut)
def get_operation(request: Request, operation_id: Id) -> Any:
    """For its owner, even after its project is erased, and for the project's admins and auditors."""
    return _describe(lifecycle.find_operation(request.user, operation_id))


@router.delete("/operations/{operation_id}", response=OperationOut)
def cancel_operation(request: Request, operation_id: Id) -> Any:
    """Cancels it. One that has ended, or that cannot be left half done, gives 409."""
    operation = lifecycle.find_operation(request.user, operation_id)
    lifecycle.cancel(user=request.user, operation=operation)
    return _describe(operation)


@router.get("/projects/{slug}/operations", response=OperationPage)
def list_operations(request: Request, slug: str, query: Query[OperationFilter]) -> Any:
    """A reviewer gets their own."""
    project = project_for(request.user, READ, slug=slug)
    query.check(request)
    rows, after = query.page(lifecycle.operations_of(project, request.user).filter(**query.given("state")))
    return {"results": [_describe(row) for row in rows], "next": after}
