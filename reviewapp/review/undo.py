"""Undo. It is a new decision, which puts back what an earlier one found."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_documents
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Label, Project
from reviewapp.review.answers.span import twin_of
from reviewapp.review.guards import conflict, standing
from reviewapp.review.journal import Context, Journal, renamed
from reviewapp.review.lots import hold_lots
from reviewapp.review.models import Answer, Decision, Draw, Item
from reviewapp.review.shapes import State
from reviewapp.review.signals import decisions_undone

_FEW = 10  # Decisions. Of more, all are written at once.
_BEFORE_ANSWERS = ("link", "describe")  # Actions on tables that links and attributes no longer have.
NOTHING_LEFT = "Nothing is left to undo: it was undone, decided again, or erased."


@transaction.atomic
def undo(*, project: Project, user: User, decision_id: int, context: Context) -> Decision:
    """Undo a decision with the rest of its batch: one's own or, for an admin, anyone's.

    Nothing that was decided later is overwritten. That is a conflict, except in a bulk decision, where those
    spans are left as they are and the others are put back.
    """
    target = undoable(project, user, decision_id)
    batch = Decision.objects.filter(batch=target.batch)
    documents = lock_documents(project, set(batch.values_list("document", flat=True)))
    journal = Journal(project, user, target.source, context)
    if earlier := journal.earlier("undo"):
        return earlier
    undo_in(journal, target, documents)
    if not journal.decisions:
        raise ConflictError(NOTHING_LEFT)
    return journal.decisions[0]


def undoable(project: Project, user: User, decision_id: int) -> Decision:
    target = Decision.objects.filter(project=project, id=decision_id).first()
    if target is None:
        raise Http404("The project has no such decision.")
    if target.user_id != user.id and not project.can_manage:
        raise PermissionDenied("Only an admin undoes someone else's decision.")
    if target.action in ("undo", "comment"):
        raise InputError(f"The action {target.action} cannot be undone.")
    if target.action in _BEFORE_ANSWERS:
        raise InputError(
            "That decision is from before an upgrade, and cannot be undone. Decide it again instead."
        )
    return target


def undo_in(journal: Journal, target: Decision, documents: dict[int, Document]) -> None:
    """Undo what the target's batch did to these locked documents, and close the journal."""
    batch = Decision.objects.filter(batch=target.batch, undone_by=None, document__among=documents)
    waiting = list(batch.select_related("answer", "item", "remark").order_by("-id"))
    answers = {decision.answer_id: decision.answer for decision in waiting}
    for decision in waiting:  # Two decisions on one answer must see each other's changes.
        decision.answer = answers[decision.answer_id]
    others = Decision.objects.filter(document__among=documents).exclude(batch=target.batch)
    later = standing(others.filter(id__gt=waiting[-1].id) if waiting else others.none())
    latest: dict[tuple[int, int | None], int] = {
        (document, answer): id
        for id, document, answer in later.reverse().values_list("id", "document", "answer")
    }
    # The spans of a split or a merge make way for each other, so each must be written before the next.
    is_long = target.source == Decision.Source.BULK or len(waiting) > _FEW
    if is_long and not any(decision.action in ("split", "merge") for decision in waiting):
        journal.expect(len(waiting))
    drawn_at = Draw.objects.filter(id=hold_lots(journal.project)).values_list("created_at", flat=True).first()
    for decision in waiting:
        try:
            _check_latest(decision, latest.get((decision.document_id, decision.answer_id), 0))
        except ConflictError:
            if target.source != Decision.Source.BULK:
                raise
        else:
            _put_back(journal, documents[decision.document_id], decision, drawn_at)
    journal.close()
    changed = {undone.document_id: undone.document for undone in journal.decisions if undone.resolves}
    decisions_undone.send(Journal, project=journal.project, user=journal.user, documents=changed)


def _check_latest(decision: Decision, latest: int) -> None:
    """`latest` is the id of the last decision about the same thing."""
    answer = decision.answer
    if latest > decision.id:
        raise conflict(Decision.objects.filter(id=latest), "")
    if decision.item and decision.item.state == Item.State.WITHDRAWN:
        raise ConflictError("The item was withdrawn from the queue since.")
    if not (answer and decision.after):
        return
    is_retired = answer.own_status == Answer.Status.RETIRED
    if answer.removal_id or (is_retired and decision.after["status"] != Answer.Status.RETIRED):
        raise ConflictError(
            f"The {answer.kind} has since been removed with its label, or merged with another."
        )
    if not decision.resolves:
        return
    before = renamed(State.from_json(decision.before["span"], None), decision, answer)
    if not before.label or (is_retired and not before.owner and not _has_label(decision, before.label)):
        raise ConflictError(f"The label that the {answer.kind} had has since been removed.")
    if twin_of(answer, before):
        raise ConflictError("Another span now has the edges and the label that this one had.")


def _has_label(decision: Decision, name: str) -> bool:
    return Label.objects.filter(project=decision.project_id, name=name).exists()


def _put_back(journal: Journal, document: Document, decision: Decision, drawn_at: datetime | None) -> None:
    """An answer goes back into its lot if it has missed no draw. The latest was `drawn_at`."""
    answer, before = decision.answer, decision.before
    restored = {"settled": before.get("settled", Answer.Settled.NO), "successors": []}
    if answer and (drawn_at is None or drawn_at < decision.created_at):
        restored["lot_id"] = answer.lot_id
    state = None
    if answer and decision.after:
        remark = getattr(decision, "remark", None)
        state = State.from_json(before["span"], remark.value_before if remark else answer.value)
        state = renamed(state, decision, answer)
    changed = [name for name in ("complete", "currency", "excused", "row_order") if name in before]
    if decision.action not in ("complete", "approve"):
        changed.remove("complete")
    if answer and decision.item:  # A check that the decision broke may have asked about the answer again.
        again = answer.items.filter(state=Item.State.OPEN, id__gt=decision.item.id, decisions=None)
        Item.objects.filter(id__in=again.values("id")).update(state=Item.State.WITHDRAWN)
    journal.record(
        "undo",
        document,
        answer,
        decision.item,
        state=state,
        resolves=decision.resolves,
        answer_changes=restored,
        item_changes=_reopened(journal, decision),
        document_changes={name: before[name] for name in changed},
        undoes=decision,
    )


def _reopened(journal: Journal, decision: Decision) -> dict[str, Any] | None:
    """What others did with the item meanwhile stays: their skips, their referral and their lease."""
    item, now = decision.item, timezone.now()
    if item is None:
        return None
    if decision.action == "skip":
        changes: dict[str, Any] = {"skipped_by": [one for one in item.skipped_by if one != decision.user_id]}
    else:
        changes = decision.before["item"] | {"skipped_by": item.skipped_by}
        if item.stage == Item.Stage.REFERRED and decision.action != "refer":
            changes["stage"] = item.stage
    if item.holder_id and item.lease_ends and item.lease_ends > now:
        return changes | {"holder_id": item.holder_id, "lease_ends": item.lease_ends}
    if decision.user_id == journal.user.id and decision.source != Decision.Source.BULK:
        changes |= {
            "holder_id": journal.user.id,
            "lease_ends": now + timedelta(seconds=settings.LEASE_SECONDS),
        }
    return changes
