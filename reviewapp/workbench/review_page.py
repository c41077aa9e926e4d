"""The review page, and the JSON calls that its scripts make."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from extraction.errors import InputError
from extraction.labels import TABLE
from reviewapp.audit.chain import log_access
from reviewapp.documents.texts import document_numbered, excerpt
from reviewapp.projects.access import DECIDE, READ, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.review.definitions import Definitions
from reviewapp.review.filters import filtered_items, open_items, read_filter
from reviewapp.review.models import Answer, Decision, Item, Span
from reviewapp.review.queue import bring_back_skipped, lease, renew, show
from reviewapp.runs.layouts.rereading import alike_among, read_before_dealing
from reviewapp.workbench import leases
from reviewapp.workbench.answers import reply_to, save
from reviewapp.workbench.cards import render_cards
from reviewapp.workbench.drafts import read_draft
from reviewapp.workbench.leases import Hand
from reviewapp.workbench.passages import passage, placed
from reviewapp.workbench.payloads import Decided, Draft, Place, Released, Stretch, Wanted, parse
from reviewapp.workbench.records.card import render_record
from reviewapp.workbench.records.views import open_record

_LONGEST_PASSAGE = 200_000
_DEALS = 4
_MOST_TOLD = 200  # Spans in a reply, and characters of a quotation.


@require_safe
@never_cache
@project_view(READ)
def review(request: Request, project: Project) -> HttpResponse:
    if not project.can_decide:
        return render(request, "workbench/read_only.html", {"project": project})
    hand = Hand(project, request.user)
    dealt = _opened(request, hand) or _deal(request, hand, Wanted())
    labels = [label for label in hand.definitions.labels.values() if label.value_type != TABLE]
    setup = {
        "slug": project.slug,
        "user": request.user.id,
        "lease": settings.LEASE_SECONDS,
        "until": dealt["until"],
        "left": dealt["left"],
    }
    context = {"project": project, "labels": labels, "setup": setup, "query": request.GET.urlencode()}
    context |= {"has_fields": bool(hand.definitions.fields), "sheet": _sheet_before(request, project)}
    context["has_only_fields"] = context["has_fields"] and hand.definitions.has_only_fields
    context["scripts"] = _scripts(hand.definitions)
    return render(request, "workbench/review.html", context | dealt)


@require_POST
@project_view(DECIDE)
def more(request: Request, project: Project) -> JsonResponse:
    return JsonResponse(_deal(request, Hand(project, request.user), parse(Wanted, request.body)))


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
    hand = Hand(project, request.user)
    if made.action == "undo":
        items = Item.objects.filter(id__in=batch.values("item")[: leases.AHEAD]).select_related("answer")
        if made.document.decisions.filter(undone_by__batch=made.batch, action="approve").exists() or any(
            map(hand.is_of_a_record, items)
        ):
            hand.renew([-made.document_id])
            reply["cards"] = [
                render_record(open_record(project, request.user, made.document_id), is_kept=True)
            ]
        else:
            own = renew(project=project, user=request.user, item_ids=[item.id for item in items])
            reply["cards"] = render_cards(project, request.user, show(project, request.user, sorted(own)))
    if sent.item >= 0 and _reaches_others(made):
        among = filtered_items(project, request.GET)
        others = (open_items(project) if among is None else among).filter(document=made.document_id)
        others = others.exclude(id__in=hand.items_of([-made.document_id]).values("id"))
        showings = lease(project=project, user=request.user, count=leases.AHEAD, among=others)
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
    document = document_numbered(project, place.document)
    log_access(project, request.user.username, [document.id], "queue")
    pieces = (excerpt(document.id, start, min(end, start + _MOST_TOLD)) for start, end in place.parts or ())
    return JsonResponse({"words": " ".join(pieces) or document.name})


@require_POST
@project_view(DECIDE)
def read(request: Request, project: Project) -> JsonResponse:
    draft = parse(Draft, request.body)
    document = document_numbered(project, draft.document)
    return JsonResponse(read_draft(project, document, draft))


@require_POST
@project_view(DECIDE)
def context(request: Request, project: Project) -> JsonResponse:
    stretch = parse(Stretch, request.body)
    if not 0 < stretch.end - stretch.start <= _LONGEST_PASSAGE:
        raise InputError(
            f"A passage has 1 to {_LONGEST_PASSAGE:,} characters. Open the document to see more."
        )
    document = document_numbered(project, stretch.document)
    log_access(project, request.user.username, [document.id], "queue")
    text = excerpt(document.id, stretch.start, stretch.end)
    return JsonResponse(passage(text, stretch.start, document.length))


@require_POST
@project_view(DECIDE)
def release(request: Request, project: Project) -> JsonResponse:
    released = parse(Released, request.body)
    Hand(project, request.user).give_back(released.held, released.until)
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


def _deal(request: Request, hand: Hand, wanted: Wanted, tries: int = _DEALS) -> dict[str, Any]:
    project, among = hand.project, filtered_items(hand.project, request.GET)
    summary, lost = counts(project.id).summary, hand.renew(wanted.held)
    held = [card for card in wanted.held if card not in lost]
    besides = [*wanted.unsaved, *(card for card in lost if card < 0)]
    showings = hand.top_up(held=held, unsaved=besides, among=among, open_items=summary["open_items"])
    plain = [showing for showing in showings if not hand.is_of_a_record(showing.item)]
    records = [showing.item.document_id for showing in showings if hand.is_of_a_record(showing.item)]
    if read_before_dealing(project, hand.user, records) and tries > 1:
        # What waits in them has changed, and in some nothing may wait any more.
        return _deal(request, hand, wanted, tries - 1)
    of_items, cards = iter(render_cards(project, hand.user, plain)), []
    for item in (showing.item for showing in showings):
        if hand.is_of_a_record(item):
            chosen = item.answer.label if item.answer and among is not None else ""
            alike = alike_among([-card for card in held if card < 0], item.document_id)
            record = open_record(project, hand.user, item.document_id)
            cards.append(render_record(record, chosen=chosen, alike=alike))
        else:
            cards.append(next(of_items))
        held.append(hand.card_of(item))
    is_of_one = {"is_of_one_document": bool(request.GET.get("document"))}
    idle = None if held else hand.why_idle(summary, among is not None) | is_of_one
    until = hand.leased_until(held)
    return {
        "cards": cards,
        "lost": lost,
        "left": summary["open_items"],
        "until": until and until.isoformat(),
        "filtered": among is not None,
        "idle": idle and render_to_string("workbench/idle.html", idle),
    }


def _opened(request: Request, hand: Hand) -> dict[str, Any] | None:
    """A record that the address names is shown whether or not anything in it waits."""
    project, document_id = hand.project, read_filter(hand.project, request.GET).get("document")
    if document_id is None or not hand.definitions.fields:
        return None
    if "field" not in request.GET and not hand.definitions.has_only_fields:
        return None
    record = open_record(project, hand.user, document_id)
    log_access(project, hand.user.username, [document_id], "queue")
    hand.renew([-document_id])
    until = hand.leased_until([-document_id])
    return {
        "cards": [render_record(record, chosen=request.GET.get("field", ""), is_kept=True)],
        "left": counts(project.id).summary["open_items"],
        "until": until and until.isoformat(),
        "is_opened": True,
    }


def _scripts(definitions: Definitions) -> list[str]:
    """Only those for the kinds of card that the project can have."""
    scripts = ["workbench/review/main.js", *(["workbench/record/main.js"] if definitions.fields else [])]
    if definitions.link_types or definitions.attributes:
        scripts.append("workbench/review/question-card.js")
    if not (definitions.fields and definitions.has_only_fields):
        scripts += ["workbench/review/span-card.js", "workbench/review/document-card.js", "originals/crop.js"]
    return scripts


def _sheet_before(request: Request, project: Project) -> str:
    """The address of the sheet, with its filter, if that is where the person came from."""
    before = urlsplit(request.headers.get("Referer", ""))
    return f"{before.path}?{before.query}" if before.path == reverse("sheet", args=[project.slug]) else ""
