"""The queue and decisions. These routes are hot, so they write their JSON themselves."""

from dataclasses import replace
from typing import Any, Literal

import orjson
from django.http import HttpResponse
from ninja import Field, Router, Schema

from extraction.checks.routing import doubtful_edges, reasons
from extraction.formats import span_to_json
from reviewapp.accounts.models import User
from reviewapp.api.operations import MAY_START, STARTS, OperationStarted, accepted, key_of, prefers_async
from reviewapp.api.schemas import Body, Id, Offset, SpanOut, without_scores
from reviewapp.documents.originals.boxes import span_boxes
from reviewapp.documents.texts import document_named
from reviewapp.projects.access import DECIDE, Request, project_for, project_owning
from reviewapp.projects.models import Project
from reviewapp.review import decisions, new_spans, operations, queue
from reviewapp.review.journal import Context
from reviewapp.review.models import Decision, Item, Span
from reviewapp.review.shapes import State
from reviewapp.review.undo import undo as undo_decision
from reviewapp.review.verdicts import Verdict

router = Router()

_KEY = {"parameters": [{"in": "header", "name": "Idempotency-Key", "schema": {"type": "string"}}]}


class Sentence(Schema):
    start: int
    end: int
    text: str


class ItemOut(Schema):
    id: int
    kind: Literal["span", "document"]
    document_id: str
    span: SpanOut | None
    sentence: Sentence
    doubtful_edges: list[str]
    reasons: list[str]


class Remarks(Body):
    comment: str = ""
    time_spent_ms: Offset | None = None


class VerdictIn(Remarks):
    action: Literal["accept", "adjust", "choose", "reject", "skip", "refer", "comment"]
    start: Offset | None = None
    end: Offset | None = None
    parts: list[tuple[Offset, Offset]] | None = None
    label: str | None = None
    value: str | None = None
    alternative: Offset | None = None
    version: Offset | None = None

    def verdict(self) -> Verdict:
        parts = None if self.parts is None else tuple(self.parts)
        return Verdict(
            self.action, self.start, self.end, parts, self.label, self.value, self.alternative, self.version
        )


class ItemVerdictIn(VerdictIn):
    next: bool = Field(False, description="Also lease your next item, which saves a request.")


class SpanIn(Remarks):
    document_id: str
    start: Offset
    end: Offset
    label: str
    parts: list[tuple[Offset, Offset]] = []
    value: str | None = None


class ReadingIn(Body):
    document_id: str


class SpanState(Schema):
    id: int
    version: int
    start: int
    end: int
    parts: list[tuple[int, int]]
    label: str
    value: str | None
    status: str


class DecisionOut(Schema):
    id: int
    action: str
    span: SpanState | None


class ItemDecisionOut(DecisionOut):
    next: ItemOut | None = Field(None, description="If it was asked for: null when no item is left.")


def _json(body: dict[str, Any]) -> HttpResponse:
    return HttpResponse(orjson.dumps(body), content_type="application/json")


def _context(request: Request, body: Remarks | None = None) -> Context:
    body = body or Remarks()
    return Context(request.headers.get("Idempotency-Key"), body.comment, body.time_spent_ms)


def _decided(decision: Decision, **more: Any) -> HttpResponse:
    span = decision.span
    state = span and State.of(span).as_json() | {"id": span.id, "version": span.version, "value": span.value}
    return _json({"id": decision.id, "action": decision.action, "span": state, **more})


def _lease(project: Project, user: User) -> dict[str, Any] | None:
    return next((_item(project, shown) for shown in queue.lease(project=project, user=user)), None)


def _item(project: Project, shown: queue.Showing) -> dict[str, Any]:
    item, found, (start, end) = shown.item, shown.span, shown.sentence
    span, edges, why = None, (), [item.reason]
    if item.span and found:
        if shown.paged:
            found = replace(found, boxes=span_boxes([(item.document_id, found)])[0])
        span = span_to_json(found)
        span.update(id=item.span.id, version=item.span.version)
        edges = doubtful_edges(found.start_confidence, found.end_confidence, found.flags)  # type: ignore[assignment]
        if item.reason == Item.Reason.DOUBT:
            why = reasons(found.confidence, found.flags, project.policy.threshold) or why
        if not project.shows_scores:
            span, why = without_scores(span) | {"status": "needs_review"}, []
    return {
        "id": item.id,
        "kind": item.kind,
        "document_id": shown.document_name,
        "span": span,
        "sentence": {"start": start, "end": end, "text": shown.slice(start, end)},
        "doubtful_edges": edges,
        "reasons": why,
    }


@router.post("/projects/{slug}/queue/next", response={200: ItemOut, 204: None})
def next_item(request: Request, slug: str) -> HttpResponse:
    """Leases an item. Until you decide or skip it, you get the same one again."""
    item = _lease(project_for(request.user, DECIDE, slug=slug), request.user)
    return _json(item) if item else HttpResponse(status=204)


@router.post("/items/{item_id}/decision", response=ItemDecisionOut, openapi_extra=_KEY)
def decide_item(request: Request, item_id: Id, body: ItemVerdictIn) -> HttpResponse:
    """For a whole document, accept says that you read all of it, and reject closes the item without that."""
    project, context = project_owning(request.user, DECIDE, Item, item_id), _context(request, body)
    decision = decisions.decide(
        project=project, user=request.user, item_id=item_id, verdict=body.verdict(), context=context
    )
    return _decided(decision, next=_lease(project, request.user)) if body.next else _decided(decision)


@router.post("/spans/{span_id}/decision", response=DecisionOut, openapi_extra=_KEY)
def decide_span(request: Request, span_id: Id, body: VerdictIn) -> HttpResponse:
    """Decides any span, whether or not it is in the queue."""
    project, context = project_owning(request.user, DECIDE, Span, span_id), _context(request, body)
    return _decided(
        decisions.decide_span(
            project=project, user=request.user, span_id=span_id, verdict=body.verdict(), context=context
        )
    )


@router.post("/projects/{slug}/spans", response=DecisionOut, openapi_extra=_KEY)
def add_span(request: Request, slug: str, body: SpanIn) -> HttpResponse:
    """Adds a span that the engines missed."""
    project = project_for(request.user, DECIDE, slug=slug)
    document = document_named(project, body.document_id)
    new, context = (
        new_spans.NewSpan(body.start, body.end, body.label, tuple(body.parts), body.value),
        _context(request, body),
    )
    return _decided(
        new_spans.add_span(
            project=project, user=request.user, document_id=document.id, new=new, context=context
        )
    )


@router.post("/projects/{slug}/readings", response={202: OperationStarted}, openapi_extra=STARTS)
def mark_read(request: Request, slug: str, body: ReadingIn) -> HttpResponse:
    """Says that you have read a whole document, which verifies what was accepted in it automatically."""
    project = project_for(request.user, DECIDE, slug=slug)
    document = document_named(project, body.document_id)
    return accepted(
        operations.start_reading(
            project=project, user=request.user, document_id=document.id, key=key_of(request)
        )
    )


@router.post("/decisions/{decision_id}/everywhere", response={202: OperationStarted}, openapi_extra=STARTS)
def apply_everywhere(request: Request, decision_id: Id) -> HttpResponse:
    """Applies a correction or a rejection to every undecided span with the same label and words.

    The operation's result gives the number of `spans`, and a `decision` whose undo takes them all back.
    """
    project = project_owning(request.user, DECIDE, Decision, decision_id)
    return accepted(
        operations.start_everywhere(
            project=project, user=request.user, decision_id=decision_id, key=key_of(request)
        )
    )


@router.post(
    "/decisions/{decision_id}/undo",
    response={200: DecisionOut, 202: OperationStarted},
    openapi_extra=MAY_START,
)
def undo(request: Request, decision_id: Id) -> HttpResponse:
    project = project_owning(request.user, DECIDE, Decision, decision_id)
    if prefers_async(request):
        return accepted(
            operations.start_undo(
                project=project, user=request.user, decision_id=decision_id, key=key_of(request)
            )
        )
    return _decided(
        undo_decision(project=project, user=request.user, decision_id=decision_id, context=_context(request))
    )
