"""Putting the sample's answers before reviewers, and noting what they make of them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from extraction.records.names import rows_of, table_of
from reviewapp.documents.texts import lock_documents
from reviewapp.projects.models import Project
from reviewapp.review.lots import check_of, latest_draw
from reviewapp.review.models import RANDOM_CHECKS, WHOLE_DOCUMENT, Answer, Check, Decision, Item

# A drawn check's priority is FIRST plus its place in line, so a sample is dealt in the order drawn.
FIRST, NEXT = -32_000, -1
_EVERY = 3  # Of the decisions on the backlog, one in so many calls up a spot check.
_VERIFIED = Answer.Status.VERIFIED.value


def in_front(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(project=project, state=Item.State.OPEN, priority__lt=NEXT)


def still_coming(project: Project) -> QuerySet[Item]:
    """The checks at the front that nobody has passed over."""
    return in_front(project).filter(skipped_by=[]).exclude(stage=Item.Stage.REFERRED)


def deal(project: Project, answer_ids: Sequence[int]) -> int:
    """Have these answers wait at the front of the queue, where no bulk action takes them, in this order and
    behind those that are there. Call it in a transaction. Gives how many were not there yet."""
    front = dict(in_front(project).values_list("answer", "priority"))
    wanted = [id for id in dict.fromkeys(answer_ids) if id not in front]
    behind = max(front.values(), default=FIRST) + 1
    priorities = {id: min(behind + place, NEXT - 1) for place, id in enumerate(wanted)}
    named = Answer.objects.filter(id__among=wanted).exclude(status=Answer.Status.RETIRED)
    documents = lock_documents(project, set(named.values_list("document", flat=True)))
    # A decision may have come between the draw and this lock.
    judge(list(Check.objects.filter(answer__among=wanted, outcome="")))
    owed = Check.objects.filter(answer__among=wanted, outcome="").values("answer")
    answers = list(named.filter(document__among=documents, id__in=owed))
    items = Item.objects.filter(document__among=documents, answer__among=wanted)
    own = {item.answer_id: item for item in items.exclude(state=Item.State.WITHDRAWN).order_by("id")}
    new = []
    for answer in answers:
        marks = {"sampled": True, "priority": priorities[answer.id]}
        if (item := own.get(answer.id)) is None:
            position = WHOLE_DOCUMENT - 1 if answer.start is None else answer.start
            place = {"document_id": answer.document_id, "answer": answer, "position": position}
            new.append(Item(project=project, reason=Item.Reason.SPOT_CHECK, **place, **marks))
        elif item.state == Item.State.DONE:
            # It is opened again, so that undoing the decision that closed it still finds it.
            afresh = {"state": Item.State.OPEN, "answered_by": [], "skipped_by": [], "stage": Item.Stage.ONLY}
            Item.objects.filter(id=item.id).update(**afresh, **marks)
        else:
            Item.objects.filter(id=item.id).update(**marks)
    Item.objects.bulk_create(new, batch_size=1000)
    return len(answers)


def withdraw(project: Project, *, since: datetime) -> None:
    """Nobody wants the checks at the front any more. Those that were made for it go, and the others go back.

    One that a reviewer holds stays, since their page may be showing it. Call it in a transaction.
    """
    items = in_front(project)
    lock_documents(project, set(items.values_list("document", flat=True)))
    free = items.filter(holder=None).exclude(stage=Item.Stage.REFERRED)
    free.filter(answer__status=Answer.Status.VERIFIED, created_at__lt=since).update(state=Item.State.DONE)
    own = free.filter(created_at__gte=since, reason=Item.Reason.SPOT_CHECK)
    own.exclude(answer__status=Answer.Status.NEEDS_REVIEW).update(state=Item.State.WITHDRAWN)
    items.update(priority=0)


def call_up_spot_check(decision: Decision) -> None:
    """Now and then, move the newest spot check to the front. Else it would wait for all older documents."""
    item = decision.item
    if item is None or item.sampled or decision.id % _EVERY:
        return
    waiting = Item.objects.filter(RANDOM_CHECKS, project=item.project_id).order_by("-id")
    newest = waiting.select_for_update(skip_locked=True, no_key=True).values("id")[:1]
    Item.objects.filter(id__in=list(newest.values_list("id", flat=True))).update(priority=NEXT)


def found_wrong(decision: Decision) -> bool:
    """Whether a decision says that the answer was wrong as it stood. For a cell, any mention will do."""
    before, after, remark = decision.before["span"], decision.after or {}, getattr(decision, "remark", None)
    if after["status"] != _VERIFIED or after["label"] != before["label"]:
        return True
    if remark and remark.value != remark.value_before:
        return True
    has_value = decision.answer is not None and decision.answer.value is not None
    is_moved = any(after[name] != before[name] for name in ("start", "end", "parts"))
    return is_moved and not (decision.before.get("kind") == Answer.Kind.CELL and has_value)


def note_outcomes(project: Project, decisions: Sequence[Decision]) -> bool:
    """Bring the checks in line with these decisions, which are stored. Gives whether that calls for more
    checks or a new look at a source: something was not right, or the last check at the front is dealt
    with."""
    if bearing := [own for own in decisions if own.resolves and own.answer and not _is_routine(own)]:
        answers = {decision.answer_id for decision in bearing}
        blanks = Q(document_id__among={decision.document_id for decision in bearing}, is_blank=True)
        checks = list(
            Check.objects.filter(Q(answer__among=answers) | blanks).exclude(outcome=Check.Outcome.LOST)
        )
        checks += _corrections(project, bearing, checked={check.answer_id for check in checks})
        if any(outcome != Check.Outcome.RIGHT for outcome in judge(checks)):
            return True
    was_in_front = any(decision.item and decision.item.priority < NEXT for decision in decisions)
    return was_in_front and not still_coming(project).exists()


def judge(checks: Collection[Check]) -> list[str]:
    """Work out their outcomes from the decisions that stand, and give those that changed.

    An answer is right only if a person was dealt it as a check and kept it. Any change makes it wrong.
    """
    if not checks:
        return []
    stands = Decision.objects.filter(resolves=True, undone_by=None).exclude(action="undo")
    blanks = {check.document_id for check in checks if check.is_blank}
    about = Q(answer__among={check.answer_id for check in checks}) | Q(document__among=blanks)
    by_answer, by_document = defaultdict(list), defaultdict(list)
    for decision in stands.filter(about).select_related("answer", "item", "remark"):
        by_answer[decision.answer_id].append(decision)
        by_document[decision.document_id].append(decision)
    changed = defaultdict(list)
    for check in checks:
        own = by_answer[check.answer_id]
        others = by_document[check.document_id] if check.is_blank else ()
        if any(map(found_wrong, own)) or any(_fills(check, decision) for decision in others):
            outcome = Check.Outcome.WRONG
        else:
            outcome = Check.Outcome.RIGHT if any(map(_was_dealt, own)) else Check.Outcome.NONE
        if outcome != check.outcome:
            changed[outcome].append(check.id)
    for outcome, ids in changed.items():
        Check.objects.filter(id__among=ids).update(
            outcome=outcome, answered_at=timezone.now() if outcome else None
        )
    return list(changed)


def _is_routine(decision: Decision) -> bool:
    """A verdict on a span that simply waited. Most are, and they pay nothing for the sample."""
    item = decision.item
    is_span = "kind" not in decision.before and decision.answer is not None and decision.answer.kind == "span"
    return is_span and item is not None and not item.sampled


def _was_dealt(decision: Decision) -> bool:
    return decision.source != Decision.Source.BULK and decision.item is not None and decision.item.sampled


def _fills(check: Check, decision: Decision) -> bool:
    """Whether a person gave the blank's field a value that it did not have."""
    before, after = decision.before["span"], decision.after or {}
    is_new = before["status"] == Answer.Status.RETIRED or before["label"] != after["label"]
    if not (is_new and after["status"] == _VERIFIED and decision.created_at > check.created_at):
        return False
    answer, blank = decision.answer, check.answer
    assert answer
    names = (answer.label, *map(table_of, rows_of(answer.label)))
    return not answer.is_blank and blank.label in names and answer.owner_id == blank.owner_id


def _corrections(project: Project, decisions: Sequence[Decision], checked: set[int]) -> list[Check]:
    """Note the accepted answers that people changed unasked."""
    answers = {
        own.answer_id: own.answer
        for own in decisions
        if own.before["span"]["status"] == Answer.Status.AUTO_ACCEPTED and own.answer_id not in checked
        if own.action not in ("accept", "undo")
    }
    members = [answer for answer in answers.values() if answer and answer.lot_id]
    after = latest_draw(project) if members else 0
    new = [check_of(answer, Check.Kind.CORRECTED, after, answer.lot_id or 0) for answer in members]
    return Check.objects.bulk_create(new, batch_size=1000)
