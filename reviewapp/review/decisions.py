"""Deciding an item or an answer of any kind, alone or as one of a team."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils import timezone

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_document, lock_document_of
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.answers import HANDLERS, settle
from reviewapp.review.answers.reading import complete, decide_reading, open_reading
from reviewapp.review.answers.span import Settlement
from reviewapp.review.checks import call_up_spot_check
from reviewapp.review.guards import check_open, conflict, open_item, standing
from reviewapp.review.items import lock_item
from reviewapp.review.journal import DONE, Context, Journal, said_in
from reviewapp.review.models import Answer, Decision, Item
from reviewapp.review.rulings import ruled_items
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import ANSWERS, Verdict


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
    if item.answer:
        apply_verdict(journal, document, item.answer, item, verdict)
    elif verdict.action in ANSWERS:
        decide_reading(journal, document, item, verdict.action)
    else:
        hand_on(journal, document, None, item, verdict.action)
    call_up_spot_check(journal.decisions[0])
    journal.close()
    return journal.decisions[0]


@transaction.atomic
def decide_answer(
    *, project: Project, user: User, answer_id: int, verdict: Verdict, context: Context
) -> Decision:
    """The same for any answer, queued or not. It settles the answer's open item, whoever holds that."""
    document = lock_document_of(project, Answer, answer_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier(verdict.action, answer_id=answer_id):
        return earlier
    answer = Answer.objects.select_related("prediction").get(id=answer_id)
    apply_verdict(journal, document, answer, open_item(answer), verdict)
    journal.close()
    return journal.decisions[0]


@transaction.atomic
def mark_read(*, project: Project, user: User, document_id: int, context: Context) -> Decision:
    """A person has read the whole document, and so vouches for what was accepted in it automatically."""
    document = lock_document(project, document_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier("complete", document_id=document.id):
        return earlier
    complete(journal, document, open_reading(document))
    journal.close()
    return journal.decisions[0]


def apply_verdict(
    journal: Journal, document: Document, answer: Answer, item: Item | None, verdict: Verdict
) -> None:
    if verdict.action not in ANSWERS:
        hand_on(journal, document, answer, item, verdict.action)
        return
    check_open(journal, answer, item, verdict.version)
    state = verdict.state or HANDLERS[answer.kind].outcome(journal, document, answer, item, verdict)
    action = _named(verdict.action, answer, state)
    changes = _after_answer(journal.user, answer, item, state) if item else DONE
    if changes.get("state") != Item.State.DONE:
        journal.record(action, document, answer, item, state=state, resolves=False, item_changes=changes)
        return
    settle(
        Settlement(
            journal, action, document, answer, item, state, changes, verdict.as_text, verdict.for_the_record
        )
    )
    if state.owner and state.status == Answer.Status.VERIFIED and not state.is_blank:
        verify_ends(journal, document, state)


def verify_ends(journal: Journal, document: Document, state: State) -> None:
    """Whoever verifies a link or an attribute has its spans before them, and it is ground truth only with
    them. They count as decided in bulk, since nobody was asked about their edges."""
    unseen = document.answers.filter(id__in=[state.owner, state.target], status=Answer.Status.AUTO_ACCEPTED)
    for span in unseen.exclude(items__state=Item.State.OPEN).order_by("id"):
        verified = replace(State.of(span), status=Answer.Status.VERIFIED.value)
        journal.record(
            "accept", document, span, state=verified, answer_changes={"settled": Answer.Settled.BULK}
        )


def _named(action: str, answer: Answer, state: State) -> str:
    """Accepting with another value is a correction, unless it only says which way the text is to be read."""
    is_reading = answer.value is None and answer.start is not None and not state.typed
    return "adjust" if action == "accept" and state.value != answer.value and not is_reading else action


def _after_answer(user: User, answer: Answer, item: Item, state: State) -> dict[str, Any]:
    answered = {"answered_by": [*item.answered_by, user.id]}
    if item.stage == Item.Stage.FIRST:
        return answered | {"stage": Item.Stage.SECOND}
    if item.stage == Item.Stage.SECOND:
        first = standing(answer.decisions.filter(item=item)).first()
        if first and not HANDLERS[answer.kind].agree(said_in(first, answer), state):
            return answered | {"stage": Item.Stage.DISPUTED}
    return answered | DONE


def hand_on(
    journal: Journal, document: Document, answer: Answer | None, item: Item | None, action: str
) -> None:
    """Record a skip, a referral or a comment."""
    changes: dict[str, Any] = {}
    if action == "comment":
        if not journal.context.comment.strip():
            raise InputError("The comment is empty.")
    elif action == "refer" and answer and item is None and (ruled := ruled_items(document.id, [answer.id])):
        if not journal.context.comment.strip():
            raise InputError("To reopen a ruling, say why in a comment.")
        item, changes = ruled[answer.id], {"state": Item.State.OPEN, "stage": Item.Stage.REFERRED}
    elif item is None:
        raise InputError(f"Only what is in the queue can take the action {action}. Leave a comment instead.")
    elif action == "skip":
        changes = {"skipped_by": sorted({*item.skipped_by, journal.user.id})}
    else:
        changes = {"stage": Item.Stage.REFERRED}
    journal.record(action, document, answer, item, item_changes=changes)
