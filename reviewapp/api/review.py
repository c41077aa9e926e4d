"""The queue and decisions. These routes are hot, so they write their JSON themselves."""

from dataclasses import replace
from typing import Any, Literal

import orjson
from django.http import HttpResponse
from ninja import Field, Router, Schema

from extraction.checks.routing import doubtful_edges, reasons
from extraction.formats import span_to_json
from reviewapp.accounts.models import User
from reviewapp.api.answers import CellOut, LinkOut, by_kind
from reviewapp.api.operations import (
    MAY_START,
    STARTS,
    OperationStarted,
    accepted,
    key_of,
    prefers_async,
    reply_of,
)
from reviewapp.api.schemas import Body, Id, Offset, SpanOut, without_scores
from reviewapp.audit.chain import log_access
from reviewapp.documents.originals.boxes import span_boxes
from reviewapp.documents.texts import document_named
from reviewapp.projects.access import DECIDE, MANAGE, Request, project_for, project_owning
from reviewapp.projects.models import Project
from reviewapp.review import approvals, decisions, default_currency, new_spans, operations, queue
from reviewapp.review.connections import set_aside
from reviewapp.review.journal import Context
from reviewapp.review.models import Answer, Decision, Item
from reviewapp.review.shapes import State
from reviewapp.review.undo import undo as undo_decision
from reviewapp.review.undo import undoable
from reviewapp.review.verdicts import Verdict

router = Router()

_KEY = {"parameters": [{"in": "header", "name": "Idempotency-Key", "schema": {"type": "string"}}]}


class Sentence(Schema):
    start: int
    end: int
    text: str


class OptionOut(Schema):
    start: int | None
    end: int | None
    text: str | None
    value: str | None = None
    span_id: int | None = Field(None, description="For a link, the span that it would lead from instead.")


class ItemOut(Schema):
    id: int
    kind: Literal["span", "cell", "link", "document"]
    document_id: str
    span: SpanOut | None = Field(description="Of a cell, its evidence, if it has any.")
    cell: CellOut | None = None
    link: LinkOut | None = None
    options: list[OptionOut] = Field([], description="For a cell or a link: what `choose` picks among.")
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
            self.action,
            self.start,
            self.end,
            parts,
            self.label,
            self.value,
            self.alternative,
            self.version,
            as_text=self.action == "accept",
        )


class ItemVerdictIn(VerdictIn):
    next: bool = Field(False, description="Also lease your next item, which saves a request.")


class PieceIn(Body):
    start: Offset
    end: Offset
    label: str
    parts: list[tuple[Offset, Offset]] = []
    value: str | None = None

    def new_span(self) -> new_spans.NewSpan:
        return new_spans.NewSpan(self.start, self.end, self.label, tuple(self.parts), self.value)


class SpanIn(PieceIn, Remarks):
    document_id: str


class SplitIn(Remarks):
    pieces: list[PieceIn]
    version: Offset | None = None


class MergeIn(PieceIn, Remarks):
    others: list[Id] = Field(max_length=20)
    version: Offset | None = None


class ReadingIn(Body):
    document_id: str


class ApprovalIn(Remarks):
    document_id: str
    record: dict[str, Any] | None = Field(None, description="Without it, the record as it stands.")
    despite: str = Field("", description="Why the record is right although a check fails.")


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
    cell: CellOut | None = None
    link: LinkOut | None = None
    notice: str = Field("", description="What else it changed that you may not expect.")


class ItemDecisionOut(DecisionOut):
    next: ItemOut | None = Field(None, description="If it was asked for: null when no item is left.")


class MendsIn(Body):
    currency: str = Field("", description="For documents that name none. Without it, a reviewer is asked.")


class Mends(Schema):
    count: int
    mends: list[dict[str, Any]] = Field(
        description="The first 200. `after` is null where a reviewer will be asked."
    )


def _json(body: dict[str, Any]) -> HttpResponse:
    return HttpResponse(orjson.dumps(body), content_type="application/json")


def _context(request: Request, body: Remarks | None = None) -> Context:
    body = body or Remarks()
    return Context(request.headers.get("Idempotency-Key"), body.comment, body.time_spent_ms)


def _decided(decision: Decision, **more: Any) -> HttpResponse:
    span = decision.span
    state = span and State.shown(span).as_json() | {
        "id": span.id,
        "version": span.version,
        "value": span.value,
    }
    if notice := set_aside(decision):
        more["notice"] = notice
    return _json(
        {"id": decision.id, "action": decision.action, "span": state, **by_kind(decision.answer), **more}
    )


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
    elif item.answer:
        why = _reasons(project, item, item.answer) if project.shows_scores else []
    own = by_kind(item.answer, disguised=not project.shows_scores)
    if own:
        own["options"] = [_option(shown, row) for row in shown.options]
    return own | {
        "id": item.id,
        "kind": item.kind,
        "document_id": shown.document_name,
        "span": span,
        "sentence": {"start": start, "end": end, "text": shown.slice(start, end)},
        "doubtful_edges": edges,
        "reasons": why,
    }


def _reasons(project: Project, item: Item, answer: Answer) -> list[str]:
    if item.reason != Item.Reason.DOUBT:
        return [item.reason]
    if answer.prediction is None:
        return list(answer.flags) or [item.reason]
    return reasons(answer.confidence, answer.flags, project.policy.threshold) or [item.reason]


def _option(shown: queue.Showing, row: dict[str, Any]) -> dict[str, Any]:
    text = None if row["start"] is None else shown.slice(row["start"], row["end"])
    return {
        "start": row["start"],
        "end": row["end"],
        "text": text,
        "value": row.get("value"),
        "span_id": row.get("span"),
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
    """Decides any span, whether or not it is in the queue. The id of a cell or of a link will do too."""
    project, context = project_owning(request.user, DECIDE, Answer, span_id), _context(request, body)
    return _decided(
        decisions.decide_answer(
            project=project, user=request.user, answer_id=span_id, verdict=body.verdict(), context=context
        )
    )


@router.post("/projects/{slug}/approvals", response=DecisionOut, openapi_extra=_KEY)
def approve_record(request: Request, slug: str, body: ApprovalIn) -> HttpResponse:
    """Verifies a document's whole record in one step that can be undone, and closes its items."""
    project = project_for(request.user, DECIDE, slug=slug)
    return _decided(
        approvals.approve(
            project=project,
            user=request.user,
            document_id=document_named(project, body.document_id).id,
            record=body.record,
            despite=body.despite,
            context=_context(request, body),
        )
    )


@router.post("/spans/{span_id}/split", response=DecisionOut, openapi_extra=_KEY)
def split_span(request: Request, span_id: Id, body: SplitIn) -> HttpResponse:
    """Puts two or more spans in its place. Each one's copy of its links and attributes waits for review."""
    project, context = project_owning(request.user, DECIDE, Answer, span_id), _context(request, body)
    pieces = [piece.new_span() for piece in body.pieces]
    return _decided(
        new_spans.split_span(
            project=project,
            user=request.user,
            span_id=span_id,
            version=body.version,
            pieces=pieces,
            context=context,
        )
    )


@router.post("/spans/{span_id}/merge", response=DecisionOut, openapi_extra=_KEY)
def merge_spans(request: Request, span_id: Id, body: MergeIn) -> HttpResponse:
    """Puts one span in the place of this one and the `others`, with the links and attributes of them all."""
    project, context = project_owning(request.user, DECIDE, Answer, span_id), _context(request, body)
    versions = dict.fromkeys(body.others) | {span_id: body.version}
    return _decided(
        new_spans.merge_spans(
            project=project, user=request.user, versions=versions, new=body.new_span(), context=context
        )
    )


@router.post("/projects/{slug}/spans", response=DecisionOut, openapi_extra=_KEY)
def add_span(request: Request, slug: str, body: SpanIn) -> HttpResponse:
    """Adds a span that the engines missed."""
    project = project_for(request.user, DECIDE, slug=slug)
    document = document_named(project, body.document_id)
    new, context = body.new_span(), _context(request, body)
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
    if prefers_async(request) or operations.is_long_to_undo(undoable(project, request.user, decision_id)):
        key = key_of(request)
        started = operations.start_undo(project=project, user=request.user, decision_id=decision_id, key=key)
        return reply_of(
            request, started, lambda result: _decided(Decision.objects.get(id=result["decision"]))
        )
    return _decided(
        undo_decision(project=project, user=request.user, decision_id=decision_id, context=_context(request))
    )


@router.post(
    "/projects/{slug}/currency-mends", response={200: Mends, 202: OperationStarted}, openapi_extra=STARTS
)
def mend_currencies(request: Request, slug: str, body: MendsIn, preview: bool = False) -> Any:
    """Reads again the amounts that stand in USD although their documents do not say so.

    The operation's result gives the number of `spans`, and a `decision` whose undo takes them all back.
    """
    project = project_for(request.user, MANAGE, slug=slug)
    if not preview:
        return accepted(
            operations.start_mending(
                project=project, user=request.user, currency=body.currency, key=key_of(request)
            )
        )
    first, count = default_currency.preview(project, body.currency)
    log_access(project, request.user.username, (one.span.document_id for one in first), "api")
    rows = [
        {
            "span_id": one.span.id,
            "document_id": one.document_name,
            "text": one.quote,
            "before": one.span.value,
            "after": one.value,
        }
        for one in first
    ]
    return {"count": count, "mends": rows}
