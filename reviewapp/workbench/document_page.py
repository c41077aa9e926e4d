"""The page of one document, and the JSON calls that its scripts make."""

import re
from typing import Any, Literal

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel, Field

from extraction.errors import InputError
from extraction.labels import TABLE
from extraction.spans import page_at
from reviewapp.accounts.models import User
from reviewapp.audit.chain import log_access
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.access import DECIDE, READ, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.review.confirmations import confirm_document
from reviewapp.review.decisions import decide_answer, mark_read
from reviewapp.review.journal import Context
from reviewapp.review.models import Decision, Item, Span
from reviewapp.review.new_spans import NewSpan, add_span
from reviewapp.review.verdicts import Verdict
from reviewapp.workbench import windows
from reviewapp.workbench.answers import reply_to, undo_by_key
from reviewapp.workbench.listings import STATUSES
from reviewapp.workbench.payloads import Id, Places, Words, parse


class Shown(BaseModel):
    parts: Places
    label: Words


class Decided(BaseModel):
    action: Literal[
        "accept", "adjust", "choose", "reject", "comment", "refer", "add", "read", "confirm", "undo"
    ]
    span: Id = 0
    version: int | None = None
    parts: Places | None = None
    label: Words | None = None
    value: Words | None = None
    alternative: int | None = None
    shown: list[Shown] = Field(default=[], max_length=5_000)  # For confirm: every span on the screen.
    of: Words = ""  # The key of the decision to undo.
    comment: str = ""
    time_spent_ms: int | None = None
    keystrokes: int | None = None


@require_safe
@never_cache
@project_view(READ)
def document_page(request: Request, project: Project, document_id: int) -> HttpResponse:
    return render(request, "workbench/document.html", page_context(request, project, document_id))


def page_context(request: Request, project: Project, document_id: int) -> dict[str, Any]:
    document, words = _document(project, document_id, text=True), request.GET.get("q", "").strip()
    at, focus, hit, notice = _number(request, "at"), None, None, ""
    if "span" in request.GET:
        answer = document.answers.filter(id=_number(request, "span")).first()
        if answer is None:
            raise Http404("The document has no such highlight.")
        if span := (answer.owner or answer).span:
            at, focus = span.start, span.id
            if span.status == Span.Status.RETIRED:
                notice = "That highlight was split, merged or withdrawn. This is where it stood."
    elif words:
        pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
        if found := pattern.search(document.text, at) or pattern.search(document.text):
            at, hit = found.start(), found.span()
        else:
            notice = f"“{words}” is not in this document."
    elif "page" in request.GET and document.pages:
        at = document.pages[min(max(_number(request, "page"), 1), len(document.pages)) - 1]
    window = windows.Window.around(document, at)
    item = document.items.filter(id=_number(request, "item"), answer=None, state=Item.State.OPEN).first()
    setup = {
        "slug": project.slug,
        "user": request.user.id,
        "document": document.id,
        "name": document.name,
        "editable": project.can_decide,
        "item": item and item.id,
        "start": window.start,
        "at": at,
        "focus": focus,
        "hit": hit,
        "contents": windows.contents(project, request.user, document, window),
    }
    log_access(project, request.user.username, [document.id], "document")
    context = {
        "project": project,
        "document": document,
        "item": item,
        "setup": setup,
        "statuses": STATUSES,
        "notice": notice,
        "words": words,
        "find_from": hit[0] + 1 if hit else window.start,
        "page_number": page_at(document.pages, at),
        "window": window,
        "previous": window.start - window.size,
        "outline": windows.outline(document, window) if window.count > 1 else [],
        "issues": windows.issues(project, document, window),
        "replies": windows.replies(project, document),
        "labels": list(project.labels.exclude(value_type=TABLE)),
    }
    return context


@require_safe
@never_cache
@project_view(READ)
def window_contents(request: Request, project: Project, document_id: int) -> JsonResponse:
    document = _document(project, document_id, text=True)
    window = windows.Window.around(document, _number(request, "at"))
    log_access(project, request.user.username, [document.id], "document")
    return JsonResponse(windows.contents(project, request.user, document, window))


@require_POST
@project_view(DECIDE)
def decision(request: Request, project: Project, document_id: int) -> JsonResponse:
    sent = parse(Decided, request.body)
    context = Context(
        request.headers.get("Idempotency-Key"), sent.comment, sent.time_spent_ms, sent.keystrokes
    )
    made = _decide(project, request.user, _document(project, document_id), sent, context)
    return JsonResponse(reply_to(project, made))


def _decide(project: Project, user: User, document: Document, sent: Decided, context: Context) -> Decision:
    who: dict[str, Any] = {"project": project, "user": user, "context": context}
    if sent.action == "read":
        return mark_read(document_id=document.id, **who)
    if sent.action == "confirm":
        shown = [
            NewSpan(s.parts[0][0], s.parts[-1][1], s.label, s.parts * (len(s.parts) > 1)) for s in sent.shown
        ]
        return confirm_document(document_id=document.id, shown=shown, **who)
    if sent.action == "undo":
        return undo_by_key(project, user, sent.of, context)
    start, end = (sent.parts[0][0], sent.parts[-1][1]) if sent.parts else (None, None)
    parts = sent.parts and sent.parts * (len(sent.parts) > 1)
    if sent.action == "add":
        if start is None or end is None or sent.label is None:
            raise InputError("To add a span, give its parts and its label.")
        new = NewSpan(start, end, sent.label, parts or (), sent.value)
        return add_span(document_id=document.id, new=new, or_accept=True, **who)
    if not document.answers.filter(id=sent.span).exists():
        raise Http404("The document has no such highlight.")
    verdict = Verdict(sent.action, start, end, parts, sent.label, sent.value, sent.alternative, sent.version)
    return decide_answer(answer_id=sent.span, verdict=verdict, **who)


def _document(project: Project, document_id: int, *, text: bool = False) -> Document:
    documents = documents_of(project).filter(id=document_id)
    if document := (documents.defer(None).defer("meta") if text else documents).first():
        return document
    raise Http404("The document has been removed or erased, or never existed.")


def _number(request: Request, name: str) -> int:
    given = request.GET.get(name) or "0"
    if not re.fullmatch(r"[0-9]{1,18}", given):
        raise InputError(f"In the address, {name} must be a whole number from 0.")
    return int(given)
