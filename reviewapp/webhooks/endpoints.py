"""Managing endpoints and their deliveries. The trail gets an endpoint's origin, and never its secret."""

import base64
import secrets
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.http import Http404
from django.utils import timezone

from extraction.errors import InputError
from reviewapp import addresses
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.webhooks import changes
from reviewapp.webhooks.models import Delivery, Endpoint

PING = "ping"
MAX_ENDPOINTS = 20


def find_endpoint(project: Project, endpoint_id: int) -> Endpoint:
    if endpoint := project.endpoints.filter(id=endpoint_id).first():
        return endpoint
    raise Http404("The project has no such webhook.")


def shown_url(project: Project, endpoint: Endpoint) -> str:
    return endpoint.url if project.can_manage else endpoint.origin


def add_endpoint(
    *, project: Project, user: User, url: str, types: Sequence[str] = changes.TYPES, backfill: bool = False
) -> Endpoint:
    """With `backfill` it gets the project's earlier changes too."""
    if project.endpoints.count() >= MAX_ENDPOINTS:
        raise InputError(f"A project can have {MAX_ENDPOINTS} webhooks. Remove one first.")
    fields = {"types": _checked_types(types), "url": _checked_url(url), "secret": _new_secret()}
    with transaction.atomic():
        start = 0 if backfill else changes.head(project.id).sequence
        endpoint = project.endpoints.create(sequence=start, **fields)
        _note(endpoint, user, "added", types=endpoint.types, backfill=backfill)
    return endpoint


def change_endpoint(
    *,
    endpoint: Endpoint,
    user: User,
    url: str | None = None,
    types: Sequence[str] | None = None,
    active: bool | None = None,
) -> None:
    """A paused endpoint keeps its place, and gets what it missed when it is resumed."""
    fields: dict[str, Any] = {} if active is None else {"active": active}
    if types is not None:
        fields["types"] = _checked_types(types)
    if url not in (None, endpoint.url):
        fields["url"] = _checked_url(url or "")
    with transaction.atomic():
        _update(endpoint, **fields)
        _note(endpoint, user, "changed", types=endpoint.types, active=endpoint.active)


@transaction.atomic
def rotate_secret(*, endpoint: Endpoint, user: User) -> None:
    _update(endpoint, old_secret=F("secret"), secret=_new_secret(), rotated_at=Now())
    _note(endpoint, user, "secret_rotated")


@transaction.atomic
def remove_endpoint(*, endpoint: Endpoint, user: User) -> None:
    _update(endpoint)  # Locks the row, so that no sender adds a delivery meanwhile.
    Endpoint.objects.filter(id=endpoint.id).delete()
    _note(endpoint, user, "removed")


@transaction.atomic
def ping(*, endpoint: Endpoint, user: User) -> Delivery:
    """Queue a message that says nothing, to try the receiver."""
    _wake(endpoint)
    at = timezone.now().isoformat().replace("+00:00", "Z")
    message = {"type": PING, "timestamp": at, "data": {"project": endpoint.project.slug}}
    delivery = endpoint.deliveries.create(type=PING, change=message)
    _note(endpoint, user, "pinged")
    return delivery


@transaction.atomic
def replay(*, endpoint: Endpoint, user: User, delivery_id: int | None = None) -> int:
    """Send one delivery again now, or else all that failed or are waiting for a retry. Give how many."""
    _wake(endpoint)
    if delivery_id is None:
        rows = endpoint.deliveries.filter(state__in=["failed", "pending"], tries__gt=0)
    else:
        rows = endpoint.deliveries.filter(id=delivery_id)
        if not rows.exists():
            raise Http404("The webhook has no such delivery.")
        if rows.filter(state=Delivery.State.CANCELLED).exists():
            raise ConflictError("This delivery's document has been erased.")
    count = rows.update(state=Delivery.State.PENDING, tries=0, due_at=Now())
    _note(endpoint, user, "replayed", delivery=delivery_id, deliveries=count)
    return count


def _wake(endpoint: Endpoint) -> None:
    """End a rest, but not a sender's lease."""
    Endpoint.objects.filter(id=endpoint.id, token=None).update(free_at=Now())


def _update(endpoint: Endpoint, **fields: Any) -> None:
    """Without its token, a sender that is at work stops after the message in hand."""
    if not Endpoint.objects.filter(id=endpoint.id).update(token=None, free_at=Now(), **fields):
        raise Http404("The webhook has been removed.")
    endpoint.refresh_from_db()


def _checked_url(url: str) -> str:
    addresses.checked_addresses(addresses.parse(url.strip()))
    return url.strip()


def _checked_types(types: Sequence[str]) -> list[str]:
    if not types or not set(types) <= set(changes.TYPES):
        raise InputError(f"Choose one or more of {', '.join(changes.TYPES)}.")
    return [kind for kind in changes.TYPES if kind in types]


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _note(endpoint: Endpoint, user: User, what: str, **data: Any) -> None:
    data |= {"webhook": endpoint.id, "origin": endpoint.origin}
    chain.append(endpoint.project, f"webhook.{what}", actor=user.username, data=data)
