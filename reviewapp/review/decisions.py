"""Deciding a span or an item, alone or as one of a team."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_document, lock_document_of
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.checks import call_up_spot_check
from reviewapp.review.items import lock_item
from reviewapp.review.journal import PASSIVE, Context, Journal, answer_of
from reviewapp.review.models import GONE, Decision, Item, Span
from reviewapp.review.rulings import ruled_items, rulers, why_bound
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import ANSWERS, Verdict, answer

DONE = {"state": Item.State.DONE}
_DID = {"accept": "accepted", "adjust": "adjusted", "choose": "adjusted", "reject": "rejected"}


@transaction.atomic
def decide(*, project: Project, user: User, item_id: int, verdict: Verdict, context: Context) -> Decision:
    """Record a reviewer's verdict on an item. Repeating a key returns the first result."""
    document = lock_document_of(project, Item, item_id)
    item = lock_item(item_id)
    journal = Journal(project, user, Decision.Source.QUEUE, context)
    if earlier := journal.earlier(verdict.action, item_id=item.id):
        return earlier
    if item.state != Item.State.OPEN:
        raise conflict(item.decisions.filter(document=document), "This item was withdrawn from the queue.")
    if item.holder_id != user.id and item.holder and item.lease_ends and item.lease_ends > timezone.now():
        raise ConflictError(f"{item.holder.username} holds this item.")
    if item.span:
        apply_verdict(journal, document, item.span, item, verdict)
    else:
        _decide_document(journal, document, item, verdict)
    call_up_spot_check(journal.decisions[0])
    journal.close()
    return journal.decisions[0]


@transaction.atomic
def decide_span(
    *, project: Project, user: User, span_id: int, verdict: Verdict, context: Context
) -> Decision:
    """The same for any span, queued or not. It settles the span's open item, whoever holds that."""
    document = lock_document_of(project, Span, span_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier(verdict.action, span_id=span_id):
        return earlier
    span = Span.objects.select_related("prediction").get(id=span_id)
    apply_verdict(journal, document, span, open_item(span), verdict)
    journal.close()
    return journal.decisions[0]


@transaction.atomic
def mark_read(*, project: Project, user: User, document_id: int, context: Context) -> Decision:
    """A person has read the whole document, and so vouches for what was accepted in it automatically."""
    document = lock_document(project, document_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier("complete", document_id=document.id):
        return earlier
    complete(journal, document, document.items.filter(span=None, state=Item.State.OPEN).first())
    journal.close()
    return journal.decisions[0]


def open_item(span: Span) -> Item | None:
    return span.items.filter(state=Item.State.OPEN).select_for_update(no_key=True).first()


def standing(decisions: QuerySet[Decision]) -> QuerySet[Decision]:
    """The decisions that gave an answer and were not undone, the latest first."""
    return decisions.exclude(action__in=PASSIVE).filter(undone_by=None).order_by("-id")


def conflict(decisions: QuerySet[Decision], otherwise: str) -> ConflictError:
    """Says who decided what."""
    last = standing(decisions).select_related("user").first()
    if last is None:
        return ConflictError(otherwise)
    what = f"decided this ({last.action})"
    if last.after and last.resolves and last.action in _DID:
        what = f"{_DID[last.action]} this as {last.after['label']} {last.after['start']}-{last.after['end']}"
    elif last.after and not last.resolves:
        what = "answered this"  # What they said stays hidden from the other reviewer.
    return ConflictError(f"{last.user.username} already {what} at {last.created_at:%Y-%m-%d %H:%M} UTC.")


def check_open(journal: Journal, span: Span, item: Item | None, version: int | None) -> None:
    """Raise ConflictError unless this person may answer for the span as they saw it."""
    if span.status == Span.Status.RETIRED or version not in (None, span.version):
        raise conflict(span.decisions.all(), "The span has changed since you saw it. Look at it again.")
    if item and item.stage == Item.Stage.REFERRED:
        if not journal.project.can_manage:
            raise ConflictError("This span was referred to an admin.")
    elif item and journal.user.id in item.answered_by:
        if not (item.stage == Item.Stage.DISPUTED and journal.project.can_manage):
            raise ConflictError("You have already answered this. It is waiting for another reviewer.")
    elif bound := _why_bound(journal, span):
        raise ConflictError(bound)


def _why_bound(journal: Journal, span: Span) -> str:
    if span.status not in (Span.Status.VERIFIED, Span.Status.REJECTED):
        return ""
    return why_bound(journal.project, journal.user, rulers(span.document_id, [span.id]).get(span.id))


def apply_verdict(
    journal: Journal, document: Document, span: Span, item: Item | None, verdict: Verdict
) -> None:
    if verdict.action not in ANSWERS:
        return _pass_on(journal, document, span, item, verdict.action)
    check_open(journal, span, item, verdict.version)
    state = answer(journal.project, document, span, item, verdict)
    changes = _after_answer(item, span, state, journal.user) if item else DONE
    resolves = changes.get("state") == Item.State.DONE
    if resolves and (twin := twin_of(span, state)):
        return _merge_into(journal, document, twin, span, item, state, changes, typed=bool(verdict.value))
    journal.record(
        verdict.action, document, span, item, answer=state, resolves=resolves, item_changes=changes
    )
    return None


def twin_of(span: Span, state: State) -> Span | None:
    """Another live span that this one would repeat, were it moved or revived to `state`."""
    before = State.of(span)
    if state.status in GONE or (state.place == before.place and before.status not in GONE):
        return None
    return span_at(span.document_id, state, besides=[span.id])


def span_at(document_id: int, state: State, besides: Collection[int]) -> Span | None:
    """A live span with the same edges and label."""
    there = Span.objects.filter(document=document_id, start=state.start, end=state.end)
    others = there.exclude(id__in=besides).exclude(status__in=GONE)
    return next((other for other in others if State.of(other).place == state.place), None)


def _merge_into(
    journal: Journal,
    document: Document,
    twin: Span,
    span: Span,
    item: Item | None,
    state: State,
    changes: dict[str, Any],
    *,
    typed: bool,
) -> None:
    """The records must not hold the same span twice, so the answer goes to the one that is already there."""
    retired, named = replace(State.of(span), status=Span.Status.RETIRED.value), {"successors": [twin.id]}
    journal.record("merge", document, span, item, answer=retired, span_changes=named, item_changes=changes)
    waiting = open_item(twin)
    is_news = twin.status != Span.Status.VERIFIED or (typed and state.value != twin.value)
    if is_news and (bound := _why_bound(journal, twin)):
        raise ConflictError(bound)
    if is_news and (waiting is None or waiting.stage == Item.Stage.ONLY):
        journal.record("accept", document, twin, waiting, answer=state, item_changes=DONE)


def _after_answer(item: Item, span: Span, state: State, user: User) -> dict[str, Any]:
    answered = {"answered_by": [*item.answered_by, user.id]}
    if item.stage == Item.Stage.FIRST:
        return answered | {"stage": Item.Stage.SECOND}
    if item.stage == Item.Stage.SECOND:
        first = standing(span.decisions.filter(item=item)).first()
        if first and answer_of(first, span) != state:
            return answered | {"stage": Item.Stage.DISPUTED}
    return answered | DONE


def _pass_on(journal: Journal, document: Document, span: Span | None, item: Item | None, action: str) -> None:
    changes: dict[str, Any] = {}
    if action == "comment":
        if not journal.context.comment.strip():
            raise InputError("The comment is empty.")
    elif action == "refer" and span and item is None and (ruled := ruled_items(document.id, [span.id])):
        if not journal.context.comment.strip():
            raise InputError("To reopen a ruling, say why in a comment.")
        item, changes = ruled[span.id], {"state": Item.State.OPEN, "stage": Item.Stage.REFERRED}
    elif item is None:
        raise InputError(f"Only a span in the queue can take the action {action}. Leave a comment instead.")
    elif action == "skip":
        changes = {"skipped_by": sorted({*item.skipped_by, journal.user.id})}
    else:
        changes = {"stage": Item.Stage.REFERRED}
    journal.record(action, document, span, item, item_changes=changes)


def _decide_document(journal: Journal, document: Document, item: Item, verdict: Verdict) -> None:
    if verdict.action == "accept":
        complete(journal, document, item)
    elif verdict.action == "reject":
        journal.record("dismiss", document, item=item, item_changes=DONE)
    elif verdict.action in ANSWERS:
        raise InputError("A whole document is accepted (read in full), rejected (not read), or skipped.")
    else:
        _pass_on(journal, document, None, item, verdict.action)


def complete(journal: Journal, document: Document, item: Item | None) -> None:
    if document.state == Document.State.PENDING:
        raise ConflictError("The document is still being processed. Try again when its spans are there.")
    # A spot check stays with the queue, where it gets a look of its own.
    checked = set(document.items.filter(state=Item.State.OPEN).values_list("span", flat=True))
    accepted = document.spans.filter(status=Span.Status.AUTO_ACCEPTED).order_by("start", "id")
    unchecked = [span for span in accepted if span.id not in checked]
    journal.expect(1 + len(unchecked))
    journal.record("complete", document, item=item, item_changes=DONE, complete=True)
    for span in unchecked:
        journal.record(
            "accept", document, span, answer=replace(State.of(span), status=Span.Status.VERIFIED.value)
        )
