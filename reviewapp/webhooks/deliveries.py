"""Turning an endpoint's unread changes into deliveries, and attempting those that are due."""

import random
import time
import uuid
from contextlib import closing
from datetime import timedelta
from typing import Any

import orjson
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from standardwebhooks import Webhook

from reviewapp.audit import chain
from reviewapp.webhooks import changes
from reviewapp.webhooks.endpoints import PING
from reviewapp.webhooks.messages import messages
from reviewapp.webhooks.models import Delivery, Endpoint
from reviewapp.webhooks.transport import Line, Receipt

HOUR = 3600
BACKOFF = (5, 30, 120, 600, 1800, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR)
TURN_SECONDS = 10  # Then the endpoint gives way to those that have waited longer.
LEASE = timedelta(seconds=60)
KEPT = timedelta(days=30)
OLD_SECRET_LASTS = timedelta(days=1)
_PATIENCE = 3  # Failures in a row after which the whole endpoint rests, and not just the one message.
_LONGEST_REST = 300
_BATCH = 500
_LOGGED_ATTEMPTS = 20


def serve(endpoint_id: int) -> None:
    """One turn of an endpoint, unless another sender holds it."""
    token = uuid.uuid4()
    free = Endpoint.objects.filter(id=endpoint_id, active=True, free_at__lte=Now())
    if not free.update(token=token, free_at=Now() + LEASE):
        return
    mine, rest = Endpoint.objects.filter(id=endpoint_id, token=token), 0
    if endpoint := mine.select_related("project").first():
        rest = _turn(endpoint, mine)
        _prune(endpoint)
    mine.update(token=None, free_at=Now() + timedelta(seconds=rest))


def _turn(endpoint: Endpoint, mine: QuerySet[Endpoint]) -> int:
    """Give the seconds for which the endpoint should rest."""
    due = endpoint.deliveries.filter(state=Delivery.State.PENDING, due_at__lte=Now()).order_by("due_at", "id")
    ends, more = time.monotonic() + TURN_SECONDS, _collect(endpoint, mine)
    with closing(Line(endpoint.url)) as line:
        while time.monotonic() < ends:
            if (delivery := due.first()) is None:
                if not more:
                    break
                more = _collect(endpoint, mine)
            elif outcome := _attempt(endpoint, line, delivery):
                endpoint.failures = 0 if outcome.delivered else endpoint.failures + 1
                # A change to the endpoint takes the token away, so that it holds from the next message on.
                if not mine.update(failures=endpoint.failures):
                    break
                if outcome.status == 410:
                    _pause(endpoint, mine)
                    break
                if rest := _rest(endpoint, outcome):
                    return rest
    return 0


def _rest(endpoint: Endpoint, outcome: Receipt) -> int:
    if outcome.delivered:
        return 0
    rest = min(2 ** min(endpoint.failures, 10), _LONGEST_REST) if endpoint.failures >= _PATIENCE else 0
    return max(rest, min(outcome.retry_after, HOUR))


@transaction.atomic
def _collect(endpoint: Endpoint, mine: QuerySet[Endpoint]) -> bool:
    """The cursor moves in the transaction that stores the deliveries. Give whether more is unread."""
    page = changes.read(endpoint.project_id, changes.Cursor(endpoint.sequence, endpoint.offset), _BATCH)
    if not mine.update(**page.cursor._asdict()):
        return False
    endpoint.sequence, endpoint.offset = page.cursor
    Delivery.objects.bulk_create(
        Delivery(endpoint=endpoint, type=change["type"], document=change["document"], change=change)
        for change in page.changes
        if change["type"] in endpoint.types
    )
    return page.more


def _attempt(endpoint: Endpoint, line: Line, delivery: Delivery) -> Receipt | None:
    row = Delivery.objects.filter(id=delivery.id, state=Delivery.State.PENDING)
    message = delivery.change
    if delivery.type != PING:
        [message] = messages(endpoint.project.slug, [delivery.change])
        if message["data"]["document_id"] is None and delivery.type not in changes.WITHDRAWALS:
            row.update(state=Delivery.State.CANCELLED)
            return None
    body, at, began = orjson.dumps(message), timezone.now(), time.monotonic()
    outcome = line.post(body, _headers(endpoint, delivery.webhook_id, body))
    attempt = {"at": at.isoformat(), "status": outcome.status, "error": outcome.error}
    attempt["duration_ms"] = round(1000 * (time.monotonic() - began))
    log = [*delivery.attempts, attempt][-_LOGGED_ATTEMPTS:]
    row.update(attempts=log, tries=delivery.tries + 1, **_next_state(delivery, outcome))
    return outcome


def _next_state(delivery: Delivery, outcome: Receipt) -> dict[str, Any]:
    if outcome.delivered:
        return {"state": Delivery.State.DELIVERED}
    if delivery.tries >= len(BACKOFF):
        return {"state": Delivery.State.FAILED}
    return {"due_at": Now() + timedelta(seconds=BACKOFF[delivery.tries] * random.uniform(1, 1.2))}


def _headers(endpoint: Endpoint, webhook_id: str, body: bytes) -> dict[str, str]:
    now, secrets = timezone.now(), [endpoint.secret]
    if endpoint.rotated_at and now < endpoint.rotated_at + OLD_SECRET_LASTS:
        secrets.append(endpoint.old_secret)
    return {
        "Content-Type": "application/json",
        "User-Agent": "Spanreview",
        "webhook-id": webhook_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(key).sign(webhook_id, now, body.decode()) for key in secrets),
    }


@transaction.atomic
def _pause(endpoint: Endpoint, mine: QuerySet[Endpoint]) -> None:
    """By the specification, 410 Gone means that the receiver wants no more."""
    if mine.update(active=False):
        chain.append(endpoint.project, "webhook.paused", data={"webhook": endpoint.id, "status": 410})


def _prune(endpoint: Endpoint) -> None:
    """Only the oldest rows are looked at, so that the cost does not grow with the log."""
    for state in (Delivery.State.DELIVERED, Delivery.State.CANCELLED):
        rows = endpoint.deliveries.filter(state=state).order_by("id")
        if rows.filter(id__in=rows.values("id")[:1], created_at__lt=Now() - KEPT).exists():
            rows.filter(id__in=rows.values("id")[:10_000], created_at__lt=Now() - KEPT).delete()
