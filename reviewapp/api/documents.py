"""Documents in as JSON, and the lists of what a project holds."""

import json
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, F, OuterRef, QuerySet
from ninja import Query, Router, Status

from extraction.errors import InputError
from extraction.formats import span_to_json
from extraction.spans import Status as SpanStatus
from extraction.spans import page_at
from reviewapp.api import imports, review
from reviewapp.api.answers import by_kind
from reviewapp.api.document_schemas import (
    DecisionPage,
    DecisionQuery,
    DocumentPage,
    DocumentQuery,
    ImportPage,
    ItemPage,
    ItemQuery,
    NewDocuments,
    SpanPage,
    SpanQuery,
    WholeDocument,
)
from reviewapp.api.list_schemas import Paging
from reviewapp.api.schemas import without_scores
from reviewapp.audit.chain import log_access
from reviewapp.documents.doubtful_ranges import loaded_doubts
from reviewapp.documents.excerpts import Excerpt, excerpts
from reviewapp.documents.models import BY_API, Document
from reviewapp.documents.originals.boxes import span_boxes
from reviewapp.documents.readers import by_old_readers
from reviewapp.documents.texts import document_named, documents_of
from reviewapp.imports.uploads import import_lines, progress
from reviewapp.projects.access import AUDIT, MANAGE, READ, Request, project_for
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.attributes import attributes_in
from reviewapp.review.filters import has_attribute, has_label
from reviewapp.review.issues import standing_issues
from reviewapp.review.models import GONE, Answer, Decision, Item, Span
from reviewapp.review.record_checks import for_a_reader
from reviewapp.review.records import record_as_it_stands
from reviewapp.review.shapes import current

router = Router()

STATUSES = tuple(status.value for status in SpanStatus)
_ROUTED = (SpanStatus.AUTO_ACCEPTED, SpanStatus.NEEDS_REVIEW)


@router.post("/projects/{slug}/documents", response={202: imports.Started})
def add_documents(request: Request, slug: str, body: NewDocuments) -> Any:
    """Starts an import of up to 64 MiB. In its errors, `line` is a document's place in the list, from 1."""
    project = project_for(request.user, MANAGE, slug=slug)
    for place, document in enumerate(body.documents, 1):
        if not isinstance(document, dict):
            raise InputError(f'documents: number {place} must be an object, such as {{"text": "..."}}.')
    lines = [json.dumps(document).encode() for document in body.documents]
    options = body.model_dump(exclude={"documents"})
    return Status(202, import_lines(project=project, user=request.user, lines=lines, name=BY_API, **options))


@router.get("/projects/{slug}/documents", response=DocumentPage)
def list_documents(request: Request, slug: str, query: Query[DocumentQuery]) -> Any:
    project = _project(request, slug, query)
    wanted = query.given("state", "complete", "escalated", import_id="upload")
    documents = documents_of(project).defer("pages").filter(**wanted)
    rows, after = query.page(documents.filter(by_old_readers()) if query.old_reader else documents)
    return {"results": [_document(row) for row in rows], "next": after}


@router.get("/projects/{slug}/documents/{text:id}", response=WholeDocument)
def get_document(request: Request, slug: str, id: str) -> Any:
    """By your own id, with its text, and its spans of every status."""
    project = project_for(request.user, READ, slug=slug)
    document = document_named(project, id)
    spans = list(
        _spans(project).filter(document=document, status__in=STATUSES).order_by("start", "end", "id")
    )
    window = Excerpt(document.name, "", 0, document.text)
    log_access(project, request.user.username, [document.id], "api")
    described = _described(project, spans, {document.id: window}, {document.id: document.pages})
    return _document(document) | {
        "text": window.text,
        "meta": json.loads(document.meta),
        "pages": document.pages,
        "doubts": loaded_doubts(document.doubts),
        "spans": described,
        **_beyond_spans(project, document, described),
        **_record(project, document),
        "issues": [
            {name: getattr(issue, name) for name in ("kind", "message", "line", "label", "candidates")}
            for issue in for_a_reader(standing_issues([document.id]))
        ],
    }


@review.router.get("/projects/{slug}/spans", response=SpanPage, tags=["documents"])
def list_spans(request: Request, slug: str, query: Query[SpanQuery]) -> Any:
    """To follow the records as they change, use the change feed instead."""
    project = _project(request, slug, query)
    scored = query.given(min_confidence="confidence__gte", max_confidence="confidence__lte")
    _require_scores(project, bool(scored) or query.status in _ROUTED)
    spans = _within(project, _spans(project), query.document_id).filter(**scored)
    spans = spans.filter(has_label(query.label)) if query.label else spans
    spans = spans.filter(has_attribute(query.attribute)) if query.attribute else spans
    rows, after = query.page(*(spans.filter(status=s) for s in STATUSES if query.status in (None, s)))
    texts = excerpts(
        (span.document_id, place["start"], place["end"])
        for span in rows
        for place in (vars(span), *(span.prediction.alternatives if span.prediction else ()))
    )
    log_access(project, request.user.username, texts, "api")
    pages = dict(Document.objects.filter(id__in=texts).values_list("id", "pages"))
    shown = [span for span in rows if span.document_id in texts]
    return {"results": _described(project, shown, texts, pages), "next": after}


@router.get("/projects/{slug}/items", response=ItemPage)
def list_items(request: Request, slug: str, query: Query[ItemQuery]) -> Any:
    """It leases nothing."""
    project = _project(request, slug, query)
    _require_scores(project, query.reason is not None)
    items = _within(
        project, Item.objects.select_related("answer").annotate(name=F("document__name")), query.document_id
    )
    rows, after = query.page(items.filter(**query.given("state", "reason", "stage", label="answer__label")))
    hidden = {} if project.shows_scores else {"reason": None}
    found = [
        vars(item)
        | {"kind": item.kind, "document_id": item.name or None, "span_id": item.span and item.answer_id}
        | hidden
        for item in rows
    ]
    return {"results": found, "next": after}


@router.get("/projects/{slug}/decisions", response=DecisionPage)
def list_decisions(request: Request, slug: str, query: Query[DecisionQuery]) -> Any:
    """A reviewer gets only their own, so that a second review stays blind."""
    project = _project(request, slug, query)
    decisions = Decision.objects.all() if project.can_audit else Decision.objects.filter(user=request.user)
    decisions = _within(project, decisions, query.document_id).annotate(
        name=F("document__name"), username=F("user__username"), comment=F("remark__comment")
    )
    rows, after = query.page(
        decisions.filter(**query.given("action", "source", span_id="answer", user="username"))
    )
    found = [
        vars(row)
        | {"user": row.username, "document_id": row.name or None}
        | {"comment": row.comment or ""}
        | _said(row)
        for row in rows
    ]
    return {"results": found, "next": after}


@imports.router.get("/projects/{slug}/imports", response=ImportPage, tags=["imports"])
def list_imports(request: Request, slug: str, query: Query[Paging]) -> Any:
    project = project_for(request.user, AUDIT, slug=slug)
    query.check(request)
    rows, after = query.page(project.imports.all())
    return {"results": [{"state": progress(upload).state} | vars(upload) for upload in rows], "next": after}


def _said(decision: Decision) -> dict[str, Any]:
    state = decision.after or decision.before.get("span") or {}
    has_place = state.get("start") is not None
    return {
        "span_id": decision.answer_id if has_place else None,
        "answer": decision.after if has_place else None,
        "status": decision.after and decision.after["status"],
    }


def _project(request: Request, slug: str, query: Paging) -> Project:
    project = project_for(request.user, READ, slug=slug)
    query.check(request)
    return project


def _require_scores(project: Project, needed: bool) -> None:
    if needed and not project.shows_scores:
        raise PermissionDenied("This project hides scores from reviewers, and this filter would reveal them.")


def _within(project: Project, rows: QuerySet[Any], document_id: str | None) -> QuerySet[Any]:
    if document_id is None:
        return rows.filter(project=project)
    return rows.filter(document=document_named(project, document_id))


def _document(document: Document) -> dict[str, Any]:
    names = {"id": document.name, "number": document.id, "import_id": document.upload_id}
    return vars(document) | names | {"split": document.split}


def _record(project: Project, document: Document) -> dict[str, Any]:
    if (schema := schema_of(project)) is None:
        return {}
    record = record_as_it_stands(schema, document, with_scores=project.shows_scores)
    return {"record": record.data, "evidence": record.evidence}


def _beyond_spans(project: Project, document: Document, spans: list[dict[str, Any]]) -> dict[str, Any]:
    """Its `fields`, `cells` and `relations`."""
    answers = document.answers.exclude(kind=Answer.Kind.SPAN).exclude(status=Answer.Status.RETIRED)
    waiting = document.items.filter(state=Item.State.OPEN).values_list("answer", flat=True)
    disguised, quotes = (
        set(() if project.shows_scores else waiting),
        {span["id"]: span["text"] for span in spans},
    )
    found: dict[str, Any] = {
        "fields": {label.name: [] for label in project.fields},
        "cells": [],
        "relations": [],
    }
    for answer in answers.order_by("start", "end", "owner__start", "target__start", "id"):
        [(kind, own)] = by_kind(answer, disguised=answer.id in disguised).items()
        own["confidence"] = answer.confidence if project.shows_scores else None
        found["cells" if kind == "cell" else "relations"].append(own)
        if not (answer.owner_id or answer.is_blank or answer.status in GONE):
            value = {"value": answer.value or quotes.get(answer.id), "span": answer.span and answer.id}
            said = value | {"status": own["status"], "confidence": own["confidence"]}
            found["fields"].setdefault(answer.label, []).append(said)
    return found


def _spans(project: Project) -> QuerySet[Span]:
    spans = Span.objects.select_related("prediction").defer("prediction__sketch")
    if project.shows_scores:
        return spans
    return spans.annotate(queued=Exists(Item.objects.filter(answer=OuterRef("id"), state=Item.State.OPEN)))


def _described(
    project: Project, spans: list[Span], texts: dict[int, Excerpt], pages: dict[int, list[int]]
) -> list[dict[str, Any]]:
    boxes = span_boxes([(span.document_id, span) for span in spans])
    attributes = attributes_in(
        project, Answer.objects.filter(owner__among=[span.id for span in spans]).exclude(status__in=GONE)
    )
    return [
        _span(project, span, texts[span.document_id], pages[span.document_id])
        | {"boxes": [box._asdict() for box in own], "attributes": attributes.get(span.id, {})}
        for span, own in zip(spans, boxes, strict=True)
    ]


def _span(project: Project, span: Span, window: Excerpt, pages: list[int]) -> dict[str, Any]:
    found = span_to_json(current(span, window.text, window.offset))
    settled = span.settled if span.settled and span.status not in (*_ROUTED, Span.Status.RETIRED) else None
    found |= {"id": span.id, "version": span.version, "document_id": window.name, "settled": settled}
    found["page"] = page_at(pages, span.start) if pages else None
    if not project.shows_scores:
        found = without_scores(found)
        if span.queued:  # type: ignore[attr-defined]
            found["status"] = "needs_review"  # A spot check looks like any other item.
    return found
