"""The review page, and the JSON calls that its scripts make."""

from typing import Any

from django.conf import settings
from django.http import Http404, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from extraction.errors import InputError
from extraction.labels import TABLE
from reviewapp.audit.chain import log_access
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of, excerpt
from reviewapp.projects.access import DECIDE, READ, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.review.filters import filtered_items, open_items
from reviewapp.review.models import Answer, Decision, Span
from reviewapp.review.queue import bring_back_skipped, lease, renew, show
from reviewapp.workbench import leases
from reviewapp.workbench.answers import reply_to, save
from reviewapp.workbench.cards import render_cards
from reviewapp.workbench.drafts import read_draft
from reviewapp.workbench.passages import passage, placed
from reviewapp.workbench.payloads import Decided, Draft, Place, Released, Stretch, Wanted, parse

_LONGEST_PASSAGE = 200_000
_MOST_TOLD = 200  # Spans in a reply, and characters of a quotation.


@require_safe
@never_cache
@project_view(READ)
def review(request: Request, project: Project) -> HttpResponse:
    if not project.can_decide:
        return render(request, "workbench/read_only.html", {"project": project})
    dealt = _deal(request, project, Wanted())
    labels = list(project.labels.exclude(value_type=TABLE))
    setup = {
        "slug": project.slug,
        "user": request.user.id,
        "lease": settings.LEASE_SECONDS,
        "until": dealt["until"],
        "left": dealt["left"],
    }
    context = {"project": project, "labels": labels, "setup": setup, "query": request.GET.urlencode()}
    return render(request, "workbench/review.html", context | dealt)


@require_POST
@project_view(DECIDE)
def more(request: Request, project: Project) -> JsonResponse:
    return JsonResponse(_deal(request, project, parse(Wanted, request.body)))


@require_POST
@project_view(DECIDE)
def decision(request: Request, project: Project) -> JsonResponse:
    sent, key = parse(Decided, request.body), request.headers.get("Idempotency-Key")
    made = save(project=project, user=request.user, sent=sent, key=key)
    batch, reply = made.document.decisions.filter(batch=made.batch), reply_to(project, made)
    reply["spans"] = [
        placed(span) for span in Span.objects.filter(id__in=batch.values("answer")[:_MOST_TOLD])
    ]
    reply["left"] = counts(project.id).summary["open_items"]
    if made.action == "undo":
        reopened = list(batch.exclude(item=None).values_list("item", flat=True)[: leases.AHEAD])
        own = renew(project=project, user=request.user, item_ids=reopened)
        reply["cards"] = render_cards(project, request.user, show(project, request.user, sorted(own)))
    if _reaches_others(made):
        among = filtered_items(project, request.GET)
        items = (open_items(project) if among is None else among).filter(document=made.document_id)
        showings = lease(project=project, user=request.user, count=leases.AHEAD, among=items)
        showings.sort(key=lambda showing: showing.item.id != made.item_id)
        reply["affected"] = render_cards(project, request.user, showings)
    return JsonResponse(reply)


def _reaches_others(made: Decision) -> bool:
    """Whether the other cards of its document may no longer be right, or there may be new ones."""
    is_plain = (
        made.action == "accept"
        and not hasattr(made, "remark")
        and made.answer
        and made.answer.status == "verified"
    )
    if is_plain or not made.resolves:
        return False
    return "currency" in made.before or made.document.answers.exclude(kind=Answer.Kind.SPAN).exists()


@require_POST
@project_view(DECIDE)
def words(request: Request, project: Project) -> JsonResponse:
    """What a decision was about. The browser keeps only its offsets, so after a reload it must ask."""
    place = parse(Place, request.body)
    document = _document(project, place.document)
    log_access(project, request.user.username, [document.id], "queue")
    pieces = (excerpt(document.id, start, min(end, start + _MOST_TOLD)) for start, end in place.parts or ())
    return JsonResponse({"words": " ".join(pieces) or document.name})


@require_POST
@project_view(DECIDE)
def read(request: Request, project: Project) -> JsonResponse:
    draft = parse(Draft, request.body)
    document = _document(project, draft.document)
    return JsonResponse(read_draft(project, document, draft))


@require_POST
@project_view(DECIDE)
def context(request: Request, project: Project) -> JsonResponse:
    stretch = parse(Stretch, request.body)
    if not 0 < stretch.end - stretch.start <= _LONGEST_PASSAGE:
        raise InputError(
            f"A passage has 1 to {_LONGEST_PASSAGE:,} characters. Open the document to see more."
        )
    document = _document(project, stretch.document)
    log_access(project, request.user.username, [document.id], "queue")
    text = excerpt(document.id, stretch.start, stretch.end)
    return JsonResponse(passage(text, stretch.start, document.length))


@require_POST
@project_view(DECIDE)
def release(request: Request, project: Project) -> JsonResponse:
    released = parse(Released, request.body)
    leases.give_back(project=project, user=request.user, held=released.held, until=released.until)
    return JsonResponse({})


@require_POST
@project_view(DECIDE)
def bring_back(request: Request, project: Project) -> JsonResponse:
    return JsonResponse({"count": bring_back_skipped(project=project, user=request.user)})


@require_safe
@never_cache
@project_view(READ)
def session(request: Request, project: Project) -> JsonResponse:
    """Who is signed in now, and their token: a page asks before it retries a save."""
    return JsonResponse({"user": request.user.id, "csrf": get_token(request)})


def _deal(request: Request, project: Project, wanted: Wanted) -> dict[str, Any]:
    user, among = request.user, filtered_items(project, request.GET)
    summary = counts(project.id).summary
    lost = leases.renew(project=project, user=user, held=wanted.held)
    held = [item_id for item_id in wanted.held if item_id not in lost]
    showings = leases.top_up(
        project=project,
        user=user,
        held=held,
        unsaved=wanted.unsaved,
        among=among,
        open_items=summary["open_items"],
    )
    held += [showing.item.id for showing in showings]
    idle = None if held else leases.why_idle(project, user, summary, among is not None)
    until = leases.leased_until(project, user, held)
    return {
        "cards": render_cards(project, user, showings),
        "lost": lost,
        "left": summary["open_items"],
        "until": until and until.isoformat(),
        "filtered": among is not None,
        "idle": idle and render_to_string("workbench/idle.html", idle),
    }


def _document(project: Project, document_id: int) -> Document:
    if document := documents_of(project).filter(id=document_id).first():
        return document
    raise Http404("The document has been removed or erased, or never existed.")
