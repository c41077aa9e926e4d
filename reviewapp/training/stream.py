"""Choosing the next document to annotate: mostly the one that would teach the most, and some at random."""

import math
import random
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, Max, Min, OuterRef, QuerySet, Sum
from django.db.models.functions import Least
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.review.models import Span
from reviewapp.training.models import Pick
from reviewapp.workbench.windows import SIZE

_AT_RANDOM = 5  # One in so many is a random document of the dev or test split, on which models are scored.
_LOOKED_OVER = 300


def annotatable(project: Project) -> QuerySet[Document]:
    """Those that nobody has read in full, and that fit on one page."""
    return documents_of(project).filter(complete=False, state=Document.State.DONE, length__lte=SIZE)


@transaction.atomic
def next_document(*, project: Project, user: User, besides: list[int]) -> int | None:
    """Documents that the user was dealt and has not finished come again, unless they are in `besides`."""
    Project.objects.select_for_update(no_key=True).only("id").get(id=project.id)
    now = timezone.now()
    held = Pick.objects.filter(project=project, dealt_at__gt=now - timedelta(seconds=settings.LEASE_SECONDS))
    unread = annotatable(project).exclude(id__in=besides)
    own = held.filter(user=user, document__in=unread).order_by("dealt_at").values_list("document", flat=True)
    if (again := own.first()) is not None:
        return again
    free = _some_of(unread.exclude(Exists(held.filter(document=OuterRef("id")))))
    if not free:
        return None
    document, for_doubt = _choose(project, free)
    dealt = {"project": project, "user": user, "for_doubt": for_doubt, "dealt_at": now}
    Pick.objects.update_or_create(document=document, defaults=dealt)
    return document.id


def _some_of(documents: QuerySet[Document]) -> list[Document]:
    """A run of them from a random place, so that choosing costs the same in a large project."""
    ends = documents.aggregate(first=Min("id"), last=Max("id"))
    if ends["first"] is None:
        return []
    ordered, start = documents.only("digest", "length").order_by("id"), random.randint(*ends.values())
    found = list(ordered.filter(id__gte=start)[:_LOOKED_OVER])
    return found + list(ordered.filter(id__lt=start)[: _LOOKED_OVER - len(found)])


def _choose(project: Project, free: list[Document]) -> tuple[Document, bool]:
    for_training = [document for document in free if document.split == "train"]
    for_scoring = [document for document in free if document.split != "train"]
    if for_scoring and (not for_training or random.randrange(_AT_RANDOM) == 0):
        return random.choice(for_scoring), False
    if not project.versions.filter(active=True).exists():
        return random.choice(for_training), False
    waiting = Span.objects.filter(document__among=[d.id for d in for_training], settled="").exclude(
        status="retired"
    )
    mistakes = dict(
        waiting.values_list("document").annotate(sum=Sum(Least("confidence", 1 - F("confidence"))))
    )
    best = max(for_training, key=lambda d: (mistakes.get(d.id) or 0) / math.sqrt(d.length + 100))
    return best, True
