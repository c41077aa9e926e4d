"""Drawing spans and documents at random, and putting them at the front of the queue."""

import random
from dataclasses import asdict
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.projects.models import Project
from reviewapp.quality.models import Sample
from reviewapp.review import checks
from reviewapp.review.models import WHOLE_DOCUMENT, Item, Span

if TYPE_CHECKING:  # They need SciPy, which an idle server does without.
    from extraction.scoring.certificate.guarantee import Shortfall
    from reviewapp.quality.stocktaking import Stocktaking

MAX_SAMPLE = 5_000
MIN_CHECKS = 20  # With fewer, no estimate is shown.


@transaction.atomic
def queue_spans(project: Project, user: User, taken: "Stocktaking", shortfall: "Shortfall") -> int:
    """Deal the checks that a certificate lacks. Gives how many were added: asking twice adds nothing."""
    spans = [span for key in shortfall.checks[:MAX_SAMPLE] if (span := taken.entries[key].span)]
    if not spans or not shortfall.draw:
        return 0
    priorities = {span: checks.CERTIFICATE_FIRST + place for place, span in enumerate(spans)}
    waiting = Item.objects.filter(answer__among=spans, state=Item.State.OPEN, sampled=True, priority__lt=-1)
    already = set(waiting.values_list("answer", flat=True))
    among = len(taken.stock) * taken.part
    dealt = set(checks.deal(project, priorities, len(spans) / among)) - already
    if dealt:
        Sample.objects.create(project=project, **asdict(shortfall.draw))
        documents = sorted({entry.document for entry in taken.entries.values() if entry.span in dealt})
        data = {"spans": len(dealt), "among": among} | asdict(shortfall.draw)
        chain.append(project, "sample.queued", actor=user.username, data=data, documents=documents)
    return len(dealt)


@transaction.atomic
def queue_checks(*, project: Project, user: User, wanted: dict[str, int]) -> int:
    """Have so many random checks of each label's accepted spans wait at the front. Gives how many are new."""
    Project.objects.select_for_update(no_key=True).only("id").get(id=project.id)
    front = checks.waiting(project, checks.AT_THE_FRONT)
    accepted = Span.objects.filter(project=project, status=Span.Status.AUTO_ACCEPTED)
    drawn: dict[str, int] = {}
    for label, count in wanted.items():
        pool = set(accepted.filter(label=label).values_list("id", flat=True)) if count else set()
        if (new := min(count, len(pool)) - len(pool & front)) > 0:
            spans = random.sample(sorted(pool - front), new)
            drawn[label] = len(checks.deal(project, dict.fromkeys(spans, checks.NEXT), new / len(pool)))
    if drawn:
        chain.append(project, "sample.queued", actor=user.username, data={"checks": drawn})
    return sum(drawn.values())


@transaction.atomic
def queue_documents(*, project: Project, user: User, size: int) -> int:
    """Ask for random documents to be read in full, which is the only way to learn the recall."""
    if not 1 <= size <= 1000:
        raise InputError(f"Draw 1 to 1,000 documents, not {size}.")
    own = Item.objects.filter(document=OuterRef("id"), answer=None)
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
