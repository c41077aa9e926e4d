"""Drawing spans and documents at random, and putting them at the front of the queue."""

import random

from django.db import transaction
from django.db.models import BooleanField, Exists, OuterRef, Q
from django.db.models.expressions import RawSQL

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.projects.models import Project
from reviewapp.quality.population import IN_PART
from reviewapp.review.models import WHOLE_DOCUMENT, Item, Span

MAX_SAMPLE = 5_000
FIRST = -1  # The priority of a drawn item.
_UNDECIDED = (Q(status__in=["auto_accepted", "needs_review"]) | Q(settled=Span.Settled.BULK)) & ~Q(
    status="retired"
)


@transaction.atomic
def queue_spans(*, project: Project, user: User, size: int, floor: float, runs: set[int], part: int) -> int:
    """Fill the queue's front up to `size` spans that a threshold at `floor` would accept. Gives how many
    were added, so asking twice adds nothing."""
    candidates = Span.objects.filter(
        _UNDECIDED,
        RawSQL(IN_PART.format("review_span.document_id", "%s"), [part], output_field=BooleanField()),
        project=project,
        prediction__run__in=runs,
        prediction__flags=[],
        prediction__confidence__gte=floor,
    )
    waiting = Item.objects.filter(project=project, state=Item.State.OPEN, priority=FIRST).exclude(span=None)
    pool = list(candidates.exclude(id__in=waiting.values("span")).values_list("id", flat=True))
    missing = min(size, MAX_SAMPLE) - candidates.filter(id__in=waiting.values("span")).count()
    drawn = random.sample(pool, max(0, min(missing, len(pool))))
    if not drawn:
        return 0
    documents = lock_documents(
        project, set(Span.objects.filter(id__in=drawn).values_list("document", flat=True))
    )
    spans = list(Span.objects.filter(_UNDECIDED, id__in=drawn, document__in=documents))
    items = Item.objects.filter(document__in=documents, span__in=spans).exclude(state=Item.State.WITHDRAWN)
    # An item that a bulk decision closed is opened again, so that undoing that decision still finds it.
    own = dict(items.order_by("id").values_list("span", "id"))
    marks = {"sampled": True, "priority": FIRST, "chance": len(drawn) / len(pool) / part}
    Item.objects.filter(id__in=own.values(), state=Item.State.DONE).update(
        answered_by=[], stage=Item.Stage.ONLY
    )
    Item.objects.filter(id__in=own.values()).update(state=Item.State.OPEN, **marks)
    Item.objects.bulk_create(
        Item(
            project=project, document_id=s.document_id, span=s, position=s.start, reason="spot_check", **marks
        )
        for s in spans
        if s.id not in own
    )
    data = {"spans": len(spans), "among": len(pool), "floor": floor}
    chain.append(project, "sample.queued", actor=user.username, data=data, documents=list(documents))
    return len(spans)


@transaction.atomic
def queue_documents(*, project: Project, user: User, size: int) -> int:
    """Ask for random documents to be read in full, which is the only way to learn the recall."""
    if not 1 <= size <= 1000:
        raise InputError(f"Draw 1 to 1,000 documents, not {size}.")
    own = Item.objects.filter(document=OuterRef("id"), span=None)
    taken = own.filter(Q(state=Item.State.OPEN) | Q(reason=Item.Reason.DOCUMENT_CHECK))
    candidates = documents_of(project).filter(~Exists(taken), state=Document.State.DONE)
    pool = list(candidates.values_list("id", flat=True))
    locked = lock_documents(project, random.sample(pool, min(size, len(pool))))
    drawn = list(candidates.filter(id__in=locked).values_list("id", flat=True))
    Item.objects.bulk_create(
        Item(
            project=project,
            document_id=document,
            reason=Item.Reason.DOCUMENT_CHECK,
            position=WHOLE_DOCUMENT,
            sampled=True,
            chance=len(locked) / len(pool),
        )
        for document in drawn
    )
    if drawn:
        data = {"documents": len(drawn), "among": len(pool)}
        chain.append(project, "sample.queued", actor=user.username, data=data, documents=drawn)
    return len(drawn)
