"""Webhooks, their delivery log, and replay."""

from datetime import datetime
from typing import Any, Literal

from ninja import Field, Query, Router, Schema, Status

from reviewapp.api.changes import ChangeType
from reviewapp.api.list_schemas import Paged, Paging
from reviewapp.api.schemas import Body, Id
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for
from reviewapp.webhooks import changes, endpoints
from reviewapp.webhooks.models import Delivery, Endpoint

router = Router()


class NewWebhook(Body):
    url: str
    types: list[ChangeType] = list(changes.TYPES)  # type: ignore[arg-type]
    backfill: bool = Field(False, description="Send the project's earlier changes too.")


class WebhookChange(Body):
    url: str | None = None
    types: list[ChangeType] | None = None
    active: bool | None = Field(None, description="A paused webhook gets what it missed when it is resumed.")


class Webhook(Schema):
    id: int
    url: str = Field(description="An auditor gets it without its path and query.")
    types: list[str]
    active: bool
    failures: int = Field(description="Attempts that failed since the last that did not.")
    created_at: datetime


class WebhookWithSecret(Webhook):
    secret: str = Field(description="It is not shown again.")


class Attempt(Schema):
    at: datetime
    status: int | None
    error: str
    duration_ms: int


class DeliveryOut(Schema):
    id: int
    webhook_id: str = Field(description="The `webhook-id` header, which every retry and replay keeps.")
    type: str
    state: str
    document_number: int | None
    span_id: int | None
    attempts: list[Attempt]
    next_attempt_at: datetime | None
    created_at: datetime


class DeliveryQuery(Paging):
    state: Literal["pending", "delivered", "failed", "cancelled"] | None = None


class DeliveryPage(Paged):
    results: list[DeliveryOut]


class Replayed(Schema):
    deliveries: int


def _managed(request: Request, slug: str, endpoint_id: int) -> Endpoint:
    return endpoints.find_endpoint(project_for(request.user, MANAGE, slug=slug), endpoint_id)


def _delivery(delivery: Delivery) -> dict[str, Any]:
    return vars(delivery) | {
        "webhook_id": delivery.webhook_id,
        "document_number": delivery.document,
        "span_id": (delivery.change.get("span") or {}).get("id"),
        "next_attempt_at": delivery.due_at if delivery.state == Delivery.State.PENDING else None,
    }


@router.get("/projects/{slug}/webhooks", response=list[Webhook])
def list_webhooks(request: Request, slug: str) -> Any:
    project = project_for(request.user, AUDIT, slug=slug)
    return [
        vars(row) | {"url": endpoints.shown_url(project, row)} for row in project.endpoints.order_by("id")
    ]


@router.post("/projects/{slug}/webhooks", response={201: WebhookWithSecret})
def create_webhook(request: Request, slug: str, body: NewWebhook) -> Any:
    """It gets the changes of the change feed, signed to the Standard Webhooks specification."""
    project = project_for(request.user, MANAGE, slug=slug)
    return Status(201, endpoints.add_endpoint(project=project, user=request.user, **body.model_dump()))


@router.patch("/projects/{slug}/webhooks/{id}", response=Webhook)
def change_webhook(request: Request, slug: str, id: Id, body: WebhookChange) -> Any:
    endpoint = _managed(request, slug, id)
    endpoints.change_endpoint(endpoint=endpoint, user=request.user, **body.model_dump())
    return endpoint


@router.delete("/projects/{slug}/webhooks/{id}", response={204: None})
def remove_webhook(request: Request, slug: str, id: Id) -> Any:
    """Its delivery log goes too."""
    endpoints.remove_endpoint(endpoint=_managed(request, slug, id), user=request.user)
    return Status(204, None)


@router.post("/projects/{slug}/webhooks/{id}/secret", response=WebhookWithSecret)
def rotate_webhook_secret(request: Request, slug: str, id: Id) -> Any:
    """For a day, each message is signed with the old secret as well."""
    endpoint = _managed(request, slug, id)
    endpoints.rotate_secret(endpoint=endpoint, user=request.user)
    return endpoint


@router.post("/projects/{slug}/webhooks/{id}/ping", response={202: DeliveryOut})
def ping_webhook(request: Request, slug: str, id: Id) -> Any:
    """Queues a message of the type `ping`."""
    return Status(202, _delivery(endpoints.ping(endpoint=_managed(request, slug, id), user=request.user)))


@router.get("/projects/{slug}/webhooks/{id}/deliveries", response=DeliveryPage)
def list_deliveries(request: Request, slug: str, id: Id, query: Query[DeliveryQuery]) -> Any:
    endpoint = endpoints.find_endpoint(project_for(request.user, AUDIT, slug=slug), id)
    query.check(request)
    rows, after = query.page(endpoint.deliveries.filter(**query.given("state")))
    return {"results": [_delivery(row) for row in rows], "next": after}


@router.post("/projects/{slug}/webhooks/{id}/replay", response={202: Replayed})
def replay_failed_deliveries(request: Request, slug: str, id: Id) -> Any:
    """Sends now all that failed, or that are waiting for a retry."""
    count = endpoints.replay(endpoint=_managed(request, slug, id), user=request.user)
    return Status(202, {"deliveries": count})


@router.post("/projects/{slug}/webhooks/{id}/deliveries/{delivery_id}/replay", response={202: Replayed})
def replay_delivery(request: Request, slug: str, id: Id, delivery_id: Id) -> Any:
    """Sends one again, even if it was delivered."""
    count = endpoints.replay(endpoint=_managed(request, slug, id), user=request.user, delivery_id=delivery_id)
    return Status(202, {"deliveries": count})
