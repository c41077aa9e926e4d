"""What the page of a document is told of its links and attributes, and the call that changes them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

from django.http import JsonResponse
from django.views.decorators.http import require_POST
from pydantic import BaseModel, StrictBool

from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.projects.access import DECIDE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.review.connections import decide_link, describe_span
from reviewapp.review.definitions import Definitions
from reviewapp.review.journal import Context
from reviewapp.review.models import GONE, Item, Span
from reviewapp.workbench.payloads import Id, Words, parse

BLIND = (Item.Stage.FIRST, Item.Stage.SECOND)  # The stages at which one answer does not settle an item.


class Decided(BaseModel):
    action: Literal["link", "describe"]
    source: Id  # Or the span that is described.
    target: Id = 0
    kind: Words = ""
    joined: bool = True
    instead_of: Id | None = None
    values: dict[str, StrictBool | str | None] = {}


def connections_of(
    definitions: Definitions, user: User, document: Document, spans: Sequence[Span]
) -> dict[str, Any] | None:
    """Those that start from these spans. None if the project has neither links nor attributes."""
    if not (definitions.link_types or definitions.attributes):
        return None
    labels = {span.id: span.label for span in spans}
    live = document.answers.filter(owner__among=labels).exclude(status__in=GONE)
    items = {item.answer_id: item for item in document.items.filter(state=Item.State.OPEN, answer__in=live)}
    stored = []
    for one in live.order_by("owner__start", "target__start", "label"):
        attribute, item = (
            definitions.attributes.get((labels[one.owner_id or 0], one.label)),
            items.get(one.id),
        )
        value = attribute.read(one.value) if attribute and one.value is not None else None
        if one.target_id or value is not None:
            stored.append(
                {
                    "id": one.id,
                    "source": one.owner_id,
                    "target": one.target_id,
                    "kind": one.label,
                    "value": value,
                    "status": one.own_status,
                    "needsTwo": item is not None and item.stage in BLIND,
                    "answered": item is not None and user.id in item.answered_by,
                }
            )
    return {
        "stored": stored,
        "kinds": [asdict(kind.spec) for kind in definitions.link_types.values()],
        "attributes": [asdict(attribute.spec) for attribute in definitions.attributes.values()],
    }


@require_POST
@project_view(DECIDE)
def decision(request: Request, project: Project, document_id: int) -> JsonResponse:
    sent, context = parse(Decided, request.body), Context(request.headers.get("Idempotency-Key"))
    who: dict[str, Any] = {"project": project, "user": request.user, "context": context}
    if sent.action == "describe":
        describe_span(span_id=sent.source, values=sent.values, **who)
    else:
        decide_link(
            label=sent.kind, **sent.model_dump(include={"source", "target", "joined", "instead_of"}), **who
        )
    return JsonResponse({})
