"""What the checks of a failed inspection do support, or soon could: a looser limit, or a narrower pile."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reviewapp.accounts.models import User
from reviewapp.errors import ConflictError
from reviewapp.quality import inspections
from reviewapp.quality.inspections import CANCELLED, FAILED, Progress
from reviewapp.quality.models import Inspection
from reviewapp.quality.snapshot import Snapshot

_USUAL_LIMITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_MOST_LABELS = 6  # The commonest.


def offers_after(failed: Inspection, seen: Snapshot | None = None) -> list[Inspection]:
    """Each is an inspection that has not begun."""
    if failed.state != FAILED or failed.cause or failed.draw_id is None:
        return []
    whole = Progress(failed, seen or Snapshot.of(failed.project))
    offered = [*_looser(whole), *(() if failed.parent_id else _narrower(whole))]
    for progress in offered:
        progress.inspection.checks_left = progress.plan.checks
    return [progress.inspection for progress in offered if progress.outcome()[0] != FAILED]


def take_offer(*, failed: Inspection, user: User, key: str) -> Inspection:
    """The checks that were already made still count."""
    if earlier := next((own for own in failed.sequels.exclude(state=CANCELLED) if own.key == key), None):
        return earlier
    offer = next((offer for offer in offers_after(failed) if offer.key == key), None)
    if offer is None:
        raise ConflictError("The inspection does not make that offer. Look at its offers again.")
    return inspections.begin(offer, user)


def _sequel(whole: Progress, **terms: Any) -> Progress:
    failed = whole.inspection
    kept = (
        "project",
        "draw_id",
        "pile_at",
        "max_error",
        "confidence",
        "population",
        "min_confidence",
        "without_label",
    )
    sequel = Inspection(parent=failed, **{name: getattr(failed, name) for name in kept} | terms)
    progress = replace(whole, inspection=sequel)
    if "max_error" not in terms:
        sequel.population = progress.pile.total() + progress.checked + progress.found["corrected"]
    return progress


def _looser(whole: Progress) -> Iterator[Progress]:
    """The tightest limit that holds already, to two digits, and the tightest usual one that looks within
    reach."""
    share = max((whole.most_wrong + whole.wrong + whole.others_wrong) / whole.inspection.population, 0.0001)
    scale = 10 ** (1 - math.floor(math.log10(share)))
    now = math.ceil(share * scale) / scale
    hopeful = max(1.5 * whole.wrong / max(whole.checked, 1), whole.inspection.max_error)
    usual = next((limit for limit in _USUAL_LIMITS if hopeful < limit < now), None)
    return (_sequel(whole, max_error=limit) for limit in (now, usual) if limit and limit < 1)


def _narrower(whole: Progress) -> Iterator[Progress]:
    """The widest of each sort in which the errors found so far are within the limit."""
    lots, sizes = whole.seen.lots, Counter[str]()
    for lot, count in whole.pile.items():
        sizes[lots[lot].label] += count
    by_confidence = [
        _sequel(whole, min_confidence=band) for band in sorted({lots[lot].band for lot in whole.pile})[1:]
    ]
    by_label = [_sequel(whole, without_label=label) for label, _ in sizes.most_common(_MOST_LABELS)]
    for sort in (by_confidence, by_label):
        sound = [own for own in sort if own.pile and own.wrong <= own.inspection.max_error * own.checked]
        yield from sorted(sound, key=lambda own: -own.inspection.population)[:1]
