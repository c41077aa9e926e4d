"""The JSON calls by which the page of a document shows and changes its links and attributes."""

from typing import Any, Literal

from django.http import Http404, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel, StrictBool

from reviewapp.documents.texts import documents_of
from reviewapp.projects.access import DECIDE, READ, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.review.attributes import attributes_in
from reviewapp.review.connections import decide_link, describe_span
from reviewapp.review.journal import Context
from reviewapp.review.models import GONE, Answer
from reviewapp.workbench.payloads import Id, Words, parse


class Decided(BaseModel):
    action: Literal["link", "describe"]
    source: Id  # Or the span that is described.
    target: Id = 0
    kind: Words = ""
    joined: bool = True
    instead_of: Id | None = None
    values: dict[str, StrictBool | str | None] = {}


@require_safe
@never_cache
@project_view(READ)
def contents(request: Request, project: Project, document_id: int) -> JsonResponse:
    if not documents_of(project).filter(id=document_id).exists():
        raise Http404("The document has been removed or erased, or never existed.")
    live = Answer.objects.filter(document=document_id).exclude(status__in=GONE)
    links = [
        {
            "id": one.id,
            "source": one.owner_id,
            "target": one.target_id,
            "kind": one.label,
            "status": one.own_status,
        }
        for one in live.filter(kind=Answer.Kind.LINK).order_by("owner__start", "target__start", "label")
    ]
    kinds = list(project.link_types.values("name", "sources", "targets"))
    defined = list(project.attributes.values("label", "name", "kind", "choices"))
    return JsonResponse(
        {
            "links": links,
            "kinds": kinds,
            "attributes": defined,
            "values": attributes_in(project, live),
        }
    )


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
