"""Choosing the next document to annotate: at random, so that each one can also score a model fairly.

Dealing the most doubtful documents first costs reviewers more keys, and shows no clear gain.
"""

import random
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.training.models import DealtDocument
from reviewapp.workbench.windows import SIZE

_LOOKED_OVER = 300


def annotatable(project: Project) -> QuerySet[Document]:
    """Those that nobody has read in full, and that fit on one page."""
    return documents_of(project).filter(complete=False, state=Document.State.DONE, length__lte=SIZE)


@transaction.atomic
def next_document(*, project: Project, user: User, besides: list[int]) -> int | None:
    """Documents that the user was dealt and has not finished come again, unless they are in `besides`.

    Those that were assigned to the user come before nobody's, and another person's never come.
    """
    Project.objects.select_for_update(no_key=True).only("id").get(id=project.id)
    now = timezone.now()
    held = DealtDocument.objects.filter(
        project=project, dealt_at__gt=now - timedelta(seconds=settings.LEASE_SECONDS)
    )
    unread = annotatable(project).exclude(id__in=besides)
    unread = unread.filter(Q(assignment=None) | Q(assignment__user=user))
    own = held.filter(user=user, document__in=unread).order_by("dealt_at").values_list("document", flat=True)
    if (again := own.first()) is not None:
        return again
    unheld = unread.exclude(Exists(held.filter(document=OuterRef("id"))))
    free = _some_of(unread.filter(assignment__user=user)) or _some_of(unheld)
    if not free:
        return None
    document = random.choice(free)
    dealt = {"project": project, "user": user, "dealt_at": now}
    DealtDocument.objects.update_or_create(document=document, defaults=dealt)
    return document.id


def _some_of(documents: QuerySet[Document]) -> list[Document]:
    """A run of them from a random place, so that choosing costs the same in a large project."""
    ends = documents.aggregate(first=Min("id"), last=Max("id"))
    if ends["first"] is None:
        return []
    ordered, start = documents.only("id").order_by("id"), random.randint(*ends.values())
    found = list(ordered.filter(id__gte=start)[:_LOOKED_OVER])
    return found + list(ordered.filter(id__lt=start)[: _LOOKED_OVER - len(found)])
