"""Drawing answers and documents at random, and putting them before reviewers."""

import random
from collections import defaultdict
from collections.abc import Callable

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from extraction.errors import InputError
from extraction.records.names import field_of
from extraction.scoring.sample.bounds import NO_LOT
from extraction.scoring.sample.planning import MOST_CHECKS, Plan, checks_to_add, in_line
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.rows import query
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.projects.models import Project
from reviewapp.quality.snapshot import BAND, IN_PLAY, Snapshot
from reviewapp.review import checks
from reviewapp.review.lots import Key, check_of, hold_lots, open_lots
from reviewapp.review.models import WHOLE_DOCUMENT, Answer, Check, Draw, Item, Lot

Planner = Callable[[Snapshot], Plan | None]

# One that is being changed is left for the next draw, since waiting for it could deadlock.
_STRAYS = f"""
SELECT source, {BAND}, label, array_agg(id) FROM (
    SELECT * FROM review_answer WHERE project_id = %s AND lot_id IS NULL AND {IN_PLAY}
    FOR NO KEY UPDATE SKIP LOCKED
) strays GROUP BY 1, 2, 3
"""
_MEMBERS = f"""
SELECT array_agg(id ORDER BY id) FROM review_answer
WHERE project_id = %s AND lot_id = ANY(%s::bigint[]) AND {IN_PLAY}
"""


def draw(seen: Snapshot, planner: Planner, purpose: str, user: User | None = None) -> int:
    """Have the checks that the planner wants wait at the front of the queue, and give how many were not
    there.

    Call it outside a transaction. The planner is asked again once nothing can change, so asking twice adds
    none.
    """
    project, plan, made = seen.project, planner(seen), None
    if plan is None or not plan.checks:
        return 0
    if plan.new:
        with transaction.atomic():
            seen = _settled(project)
            plan = planner(seen)
            made = _carry_out(project, plan, purpose) if plan and plan.new else None
    if plan is None:
        return 0
    in_series = [draw for draw in (0, *seen.draws) if seen.series_of(draw) == plan.series]
    owed = Check.objects.filter(project=project, outcome="").exclude(kind=Check.Kind.CORRECTED)
    owed = owed.filter(draw_id__among=[*in_series, *([made.id] if made else [])]).order_by("id")
    with transaction.atomic():
        dealt = checks.deal(project, list(owed.values_list("answer", flat=True)))
        if made:
            drawn = list(owed.filter(draw_id=made.id, kind=Check.Kind.DRAWN).values_list("answer", flat=True))
            data = {
                "draw": made.id,
                "series": made.series,
                "purpose": purpose,
                "checks": len(drawn),
                "drawn": drawn,
            }
            chain.append(project, "sample.queued", actor=user.username if user else "", data=data)
    return dealt


@transaction.atomic
def close_lots(project: Project, purpose: str) -> Draw:
    """A draw of nothing. Every unseen answer is then in a lot that no later one can enter."""
    return Draw.objects.create(project=project, series=_settled(project).sample.series, purpose=purpose)


def _settled(project: Project) -> Snapshot:
    """Hold the lots still, with every unseen answer in one."""
    after = hold_lots(project, to_draw=True)
    strays: dict[Key, list[int]] = defaultdict(list)
    for source, band, label, ids in query(_STRAYS, project.id, prepared=False):
        strays[source, band, field_of(label), 0.0] += ids
    lots = open_lots(project, after, strays)
    for key, ids in strays.items():
        Answer.objects.filter(id__among=ids).update(lot_id=lots[key])
    return Snapshot.of(project)


def _carry_out(project: Project, plan: Plan, purpose: str) -> Draw:
    if plan.new > MOST_CHECKS:
        raise InputError(f"That would take over {MOST_CHECKS:,} checks. Ask for a higher limit.")
    groups: list[tuple[list[int], int, float]] = []
    drawn = []
    for named, _, exposure in plan.groups:
        lots = sorted(set(named) - {NO_LOT})
        if members := query(_MEMBERS, project.id, lots, prepared=False)[0][0]:
            drawn.append(random.sample(members, checks_to_add(exposure, len(members))))
            groups.append((lots, len(members), exposure))
    made = Draw.objects.create(project=project, series=plan.series, purpose=purpose, groups=groups)
    answers = Answer.objects.in_bulk([id for own in drawn for id in own])
    # An undo may have taken an answer out of its lot just now. It was drawn from that group all the same.
    new = (
        check_of(answers[id], Check.Kind.DRAWN, made.id, answers[id].lot_id or groups[at][0][0])
        for id, at in in_line(drawn)
    )
    Check.objects.bulk_create(new, batch_size=1000)
    Lot.objects.filter(id__among=[lot for lots, *_ in groups for lot in lots]).update(is_sampled=True)
    return made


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
