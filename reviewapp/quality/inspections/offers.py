"""What the sample of a failed inspection does support, or soon could.

A looser limit is tested by the same evidence at the same risk, as the bounds of a confidence sequence are.
The narrower piles are fixed by the pile alone, before any answer is known, and share a risk of their own.
"""

from dataclasses import dataclass, replace

from django.db.models import Count, QuerySet

from extraction.scoring.certificate import stopping
from extraction.scoring.certificate.stopping import Answer, StoppingRule
from reviewapp.quality.models import Inspection, Member, part_of

_USUAL_LIMITS = (0.01, 0.02, 0.05, 0.1, 0.2)
_KEPT_SHARES = (0.9, 0.75, 0.5, 0.25)  # Of the pile, from its most confident span down.
_MOST_LABELS = 6  # The commonest.


@dataclass(frozen=True)
class Offer:
    pile_id: int
    rule: StoppingRule
    checks_left: int  # If no more are wrong.
    min_confidence: float | None = None
    without_label: str = ""

    @property
    def max_error(self) -> float:
        return self.rule.max_error

    @property
    def population(self) -> int:
        return self.rule.population

    @property
    def key(self) -> str:
        if self.min_confidence is not None:
            return f"threshold:{self.min_confidence!r}"
        return f"without:{self.without_label}" if self.without_label else f"limit:{self.max_error!r}"

    @property
    def members(self) -> QuerySet[Member]:
        return part_of(self.pile_id, self.min_confidence, self.without_label)


def offers_after(failed: Inspection) -> list[Offer]:
    if failed.state != Inspection.State.FAILED or failed.cause:
        return []
    answers = [Answer(answer) for answer in failed.answers]
    return [*_looser(failed, answers), *([] if failed.parent_id else _narrower(failed, answers))]


def _checks_left(rule: StoppingRule, answers: list[Answer]) -> int | None:
    standing = rule.standing(answers)
    if standing.state == "failed":
        return None
    answered = sum(answer != Answer.WAITING for answer in answers[: standing.through])
    return 0 if standing.state == "passed" else standing.through - answered


def _looser(failed: Inspection, answers: list[Answer]) -> list[Offer]:
    """The tightest limit that holds already, and the tightest usual one that looks within reach."""
    counted = answers[: failed.through]
    at_worst = sum(answer != Answer.RIGHT for answer in counted)
    now = failed.rule.supported(len(counted), at_worst)
    hopeful = max(1.5 * failed.wrong / max(failed.checked, 1), failed.max_error)
    usual = next((limit for limit in _USUAL_LIMITS if hopeful < limit < (now or 1)), None)
    offers = []
    for limit in filter(None, (now, usual)):
        rule = replace(failed.rule, max_error=limit)
        if (left := _checks_left(rule, answers)) is not None:
            offers.append(Offer(failed.pile_id, rule, left, failed.min_confidence, failed.without_label))
    return offers


def _narrower(failed: Inspection, answers: list[Answer]) -> list[Offer]:
    """The widest of each sort in which the errors found so far are within the limit."""
    parts = _parts(failed)
    risk = round(failed.risk / stopping.WHOLE_PILE * stopping.NARROWER_PILES / max(len(parts), 1), 12)
    best: dict[bool, Offer] = {}
    for lowest, label in parts:
        members = part_of(failed.pile_id, lowest, label)
        inside = set(
            members.filter(span_id__among=failed.sample[: len(answers)]).values_list("span_id", flat=True)
        )
        own = [answer for span, answer in zip(failed.sample, answers, strict=False) if span in inside]
        checked = [answer for answer in own if answer != Answer.WAITING]
        if sum(answer != Answer.RIGHT for answer in checked) > failed.max_error * len(checked):
            continue
        rule = StoppingRule.fresh(members.count(), failed.max_error, risk)
        rival = best.get(bool(label))
        if (left := _checks_left(rule, own)) is not None and (
            not rival or rule.population > rival.population
        ):
            best[bool(label)] = Offer(failed.pile_id, rule, left, lowest, label)
    return list(best.values())


def _parts(failed: Inspection) -> list[tuple[float | None, str]]:
    members = failed.members
    scores = members.exclude(confidence=None).order_by("-confidence").values_list("confidence", flat=True)
    cuts = {score for share in _KEPT_SHARES for score in scores[int(failed.population * share) :][:1]}
    cuts.discard(scores.last())
    labels = list(members.values_list("label").annotate(count=Count("*")).order_by("-count", "label"))
    left_out = labels[:_MOST_LABELS] if len(labels) > 1 else []
    return [
        *((cut, "") for cut in sorted(cut for cut in cuts if cut is not None)),
        *((None, label) for label, _ in left_out),
    ]
