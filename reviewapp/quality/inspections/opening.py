"""Opening an inspection: closing the pile, and drawing its sample."""

import secrets
from typing import Any

from django.db import connection, transaction
from django.db.models import Q

from extraction.errors import InputError
from extraction.scoring.certificate import stopping
from extraction.scoring.certificate.stopping import StoppingRule
from extraction.scoring.certificate.targets import check_target
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.quality.inspections import progress
from reviewapp.quality.inspections.offers import offers_after
from reviewapp.quality.models import Inspection, Member, Pile

_MUCH_THE_SAME = 0.95

# One statement, so that the list is exactly what the trail says at that event.
_CLOSE = """
WITH listed AS (
    INSERT INTO inspections_member (pile_id, document_id, span_id, prediction_id, label, confidence)
    SELECT %(pile)s, document_id, id, prediction_id, label, confidence FROM review_answer
    WHERE project_id = %(project)s AND status = 'auto_accepted' RETURNING span_id
)
SELECT sequence, ARRAY(SELECT span_id FROM listed) FROM audit_head WHERE project_id = %(project)s
"""


def checks_if_flawless(population: int, max_error: float, confidence: float) -> int | None:
    """None if no sample of the size that an inspection allows could pass."""
    rule = StoppingRule.fresh(population, max_error, stopping.risk_of(confidence, 0) * stopping.WHOLE_PILE)
    return rule.passes_at[0] if rule.passes_at else None


@transaction.atomic
def open_inspection(*, project: Project, user: User, max_error: float, confidence: float) -> Inspection:
    """Asking again for the one that is open gives that one."""
    check_target(max_error, confidence)
    progress.lock(project)
    if current := project.inspections.filter(state=Inspection.State.OPEN).first():
        if (current.max_error, current.confidence) == (max_error, confidence):
            return current
        raise ConflictError(f"Inspection {current.id} is still open. Finish it, or cancel it first.")
    pile = project.piles.create(seed=secrets.token_hex(16))
    with connection.cursor() as cursor:
        cursor.execute(_CLOSE, {"pile": pile.id, "project": project.id})
        pile.sequence, spans = cursor.fetchone()
    pile.save(update_fields=["sequence"])
    if not spans:
        raise InputError("Nothing stands accepted without review, so there is nothing to inspect.")
    repeats = _repeats(project, pile, len(spans))
    rule = StoppingRule.fresh(
        len(spans), max_error, stopping.risk_of(confidence, repeats) * stopping.WHOLE_PILE
    )
    if not rule.passes_at:
        raise InputError(f"That would take over {stopping.MOST_CHECKS:,} checks. Ask for a higher limit.")
    return _begin(pile, user, rule, spans, confidence=confidence, repeats=repeats)


@transaction.atomic
def take_offer(*, failed: Inspection, user: User, key: str) -> Inspection:
    """Go on from a failed inspection with one of its offers. The checks already made still count."""
    progress.lock(failed.project)
    offer = next((offer for offer in offers_after(failed) if offer.key == key), None)
    if offer is None:
        raise ConflictError("The inspection does not make that offer. Look at its page again.")
    terms = {"min_confidence": offer.min_confidence, "without_label": offer.without_label}
    taken = failed.sequels.exclude(state=Inspection.State.CANCELLED)
    if earlier := taken.filter(max_error=offer.max_error, **terms).first():
        return earlier
    if failed.project.inspections.filter(state=Inspection.State.OPEN).exists():
        raise ConflictError("Another inspection is open. Finish it, or cancel it first.")
    spans = list(offer.members.values_list("span_id", flat=True))
    same = {"confidence": failed.confidence, "repeats": failed.repeats}
    return _begin(failed.pile, user, offer.rule, spans, parent=failed, **same, **terms)


def _begin(pile: Pile, user: User, rule: StoppingRule, spans: list[int], **terms: Any) -> Inspection:
    inspection = pile.inspections.create(
        project=pile.project,
        created_by=user,
        max_error=rule.max_error,
        population=rule.population,
        risk=rule.risk,
        tuned_for=rule.tuned_for,
        sample=stopping.drawn(pile.seed, spans, rule.most_checks),
        **terms,
    )
    progress.advance(inspection)
    names = "max_error confidence population risk tuned_for repeats min_confidence without_label"
    data = {name: getattr(inspection, name) for name in names.split()}
    data |= {"inspection": inspection.id, "after": inspection.parent_id, "most_checks": rule.most_checks}
    data |= {"pile_at": pile.sequence, "seed": pile.seed}
    if inspection.min_confidence is not None:  # The trail holds no scores from which to tell these.
        data["members"] = sorted(spans)
    chain.append(pile.project, "inspection.opened", actor=user.username, data=data)
    progress.record(inspection, was=Inspection.State.OPEN)
    return inspection


def _repeats(project: Project, pile: Pile, size: int) -> int:
    """Trying again on the same spans until a sample is kind would pass a bad pile in the end."""
    count = 0
    ended = (Inspection.State.FAILED, Inspection.State.CANCELLED)
    for earlier in project.inspections.filter(parent=None, state__in=ended).defer("sample"):
        same = Q(prediction_id__in=pile.members.values("prediction_id"))
        same |= Q(prediction_id=None, span_id__in=pile.members.values("span_id"))
        still = Member.objects.filter(same, pile=earlier.pile_id)
        checked = sum(
            other.checked for other in project.inspections.filter(id__gte=earlier.id).only("answers")
        )
        if earlier.wrong and still.count() >= _MUCH_THE_SAME * max(size, earlier.population - checked):
            count += 1
    return count
