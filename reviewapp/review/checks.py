"""Putting answers that were drawn at random before reviewers: first, or among the backlog."""

from collections.abc import Collection, Mapping
from datetime import datetime

from reviewapp.documents.texts import lock_documents
from reviewapp.projects.models import Project
from reviewapp.review.models import RANDOM_CHECKS, Answer, Decision, Item

# An item's priority is one of these plus its place in the draw, so a sample is dealt in the order drawn.
INSPECTION_FIRST = -32_000
CERTIFICATE_FIRST = -11_000
NEXT = -1
INSPECTIONS = range(INSPECTION_FIRST, CERTIFICATE_FIRST)
AT_THE_FRONT = range(INSPECTION_FIRST, 0)
_EVERY = 3  # Of the decisions on the backlog, one in so many calls up a spot check.


def deal(project: Project, priorities: Mapping[int, int], chance: float) -> list[int]:
    """Give each of these answers an open item that no bulk action takes. Call it in a transaction.

    Returns the answers that were not already waiting as checks with that priority or an earlier one.
    """
    named = Answer.objects.filter(id__among=priorities).exclude(status=Answer.Status.RETIRED)
    documents = lock_documents(project, set(named.values_list("document", flat=True)))
    answers = list(named.filter(document__among=documents))
    items = Item.objects.filter(document__among=documents, answer__among=priorities)
    own = {item.answer_id: item for item in items.exclude(state=Item.State.WITHDRAWN).order_by("id")}
    dealt, new = [], []
    for answer in answers:
        marks = {"sampled": True, "priority": priorities[answer.id], "chance": chance}
        item = own.get(answer.id)
        if item is None:
            place = {"document_id": answer.document_id, "answer": answer, "position": answer.start or 0}
            new.append(Item(project=project, reason=Item.Reason.SPOT_CHECK, **place, **marks))
        elif item.state == Item.State.DONE:
            # It is opened again, so that undoing the decision that closed it still finds it.
            afresh = {"state": Item.State.OPEN, "answered_by": [], "skipped_by": [], "stage": Item.Stage.ONLY}
            Item.objects.filter(id=item.id).update(**afresh, **marks)
        elif item.priority > priorities[answer.id]:
            Item.objects.filter(id=item.id).update(**marks)
        else:
            continue
        dealt.append(answer.id)
    Item.objects.bulk_create(new, batch_size=1000)
    return dealt


def waiting(project: Project, priorities: range) -> set[int]:
    """The answers whose open items have one of these priorities."""
    items = Item.objects.filter(project=project, state=Item.State.OPEN)
    within = items.filter(priority__gte=priorities.start, priority__lt=priorities.stop)
    return set(within.values_list("answer", flat=True))


def withdraw(project: Project, answer_ids: Collection[int], *, since: datetime) -> None:
    """An inspection has ended. Its unanswered checks go, and items that it had only moved up go back.

    One that a reviewer holds stays, since their page may be showing it. Call it in a transaction.
    """
    items = Item.objects.filter(
        project=project, state=Item.State.OPEN, priority__lt=CERTIFICATE_FIRST, answer__among=answer_ids
    )
    lock_documents(project, set(items.values_list("document", flat=True)))
    free = items.filter(holder=None).exclude(stage=Item.Stage.REFERRED)
    free.filter(answer__status=Answer.Status.VERIFIED, created_at__lt=since).update(state=Item.State.DONE)
    own = free.filter(created_at__gte=since).exclude(answer__status=Answer.Status.NEEDS_REVIEW)
    own.update(state=Item.State.WITHDRAWN)
    items.update(priority=0)


def call_up_spot_check(decision: Decision) -> None:
    """Now and then, move the newest spot check to the front. Else it would wait for all older documents."""
    item = decision.item
    if item is None or item.sampled or decision.id % _EVERY:
        return
    waiting = Item.objects.filter(RANDOM_CHECKS, project=item.project_id).order_by("-id")
    newest = waiting.select_for_update(skip_locked=True, no_key=True).values("id")[:1]
    Item.objects.filter(id__in=list(newest.values_list("id", flat=True))).update(priority=NEXT)
