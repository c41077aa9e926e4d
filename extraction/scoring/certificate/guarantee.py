"""Finds the lowest threshold whose error rate can be certified: Learn then Test, by document."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from extraction.errors import InputError
from extraction.scoring.certificate.error_bounds import Tally
from extraction.scoring.weights import Case, Evidence

_THRESHOLDS = 100
_STARTS = (1.5, 4.0, 12.0)  # Sample sizes to start testing at, in multiples of the least that can pass.
_ALERT_CONFIDENCE = 0.995  # Spot checks are looked at again and again, so each look must be strict.


@dataclass(frozen=True, slots=True)
class Point:
    """One choice in the trade between error and workload."""

    threshold: float
    coverage: float  # The share of the cases that it accepts.
    error: float | None
    upper: float  # For this threshold alone, so it is no certificate.
    decisions: int


@dataclass(frozen=True, slots=True)
class Certificate:
    threshold: float
    coverage: float
    decisions: int  # At or above the threshold.
    documents: int
    release: float | None  # Undecided spans are certified too, by themselves, from this score up.


@dataclass(frozen=True, slots=True)
class Shortfall:
    """Decide `sample` spans drawn at random from the undecided ones that score `floor` or more."""

    decisions_needed: int  # More than `sample` where it takes new documents too.
    sample: int
    floor: float
    promising: bool  # False: so far, even the best threshold errs more often than asked.


def check_target(max_error: float, confidence: float) -> None:
    if not 0.0001 <= max_error < 1:
        raise InputError(f"The error rate is a share from 0.0001 to under 1, such as 0.02, not {max_error}.")
    if not 0.5 <= confidence < 1:
        raise InputError(f"The confidence is a share from 0.5 to under 1, such as 0.95, not {confidence}.")


def certify(cases: Sequence[Case], max_error: float, confidence: float = 0.95) -> Certificate | None:
    """`cases` are the spans that a threshold could accept, from documents the score was not fitted on."""
    check_target(max_error, confidence)
    evidence = Evidence.of(cases)
    thresholds = _thresholds(evidence)
    tallies = [Tally.of(evidence, threshold) for threshold in thresholds]
    index = _last_to_pass(tallies, max_error, 1 - confidence)
    if index is None:
        return None
    # People may have decided the best spans and left the worst, which the rate over both would hide.
    left = [Tally.of(evidence, threshold, undecided_only=True) for threshold in thresholds[: index + 1]]
    release = _last_to_pass(left, max_error, 1 - confidence)
    return Certificate(
        threshold=thresholds[index],
        coverage=_coverage(evidence, thresholds[index]),
        decisions=tallies[index].decisions,
        documents=len(tallies[index].sizes),
        release=None if release is None else thresholds[release],
    )


def trade_off(cases: Sequence[Case], confidence: float = 0.95, points: int = 20) -> list[Point]:
    """Error against coverage, from the highest threshold to the lowest."""
    evidence = Evidence.of(cases)
    tallies = {threshold: Tally.of(evidence, threshold) for threshold in _thresholds(evidence, points)}
    return [
        Point(threshold, _coverage(evidence, threshold), tally.rate, tally.upper(confidence), tally.decisions)
        for threshold, tally in tallies.items()
    ]


def contradicted(spot_checks: Sequence[Case], max_error: float) -> bool:
    """Whether decided spot checks, each with its chance, show an error rate above the promised one."""
    documents: dict[object, list[float]] = {}
    for case in spot_checks:
        sums = documents.setdefault(case.document, [0.0, 0.0])
        sums[0] += bool(case.wrong) / case.chance
        sums[1] += 1 / case.chance
    if not documents:
        return False
    errors, sizes = np.array(list(documents.values())).T
    tally = Tally(errors, sizes, float((sizes**2).sum() / sizes.sum()), 0.0, len(spot_checks))
    return tally.lower(_ALERT_CONFIDENCE) > max_error


def shortfall(cases: Sequence[Case], max_error: float, confidence: float = 0.95) -> Shortfall:
    """An estimate of what it takes to certify, if the error rate stays as it looks now."""
    evidence = Evidence.of(cases)
    tallies = {threshold: Tally.of(evidence, threshold) for threshold in _thresholds(evidence, 20)}
    if not tallies:
        needed = _independent_decisions(0.0, max_error, confidence)
        return Shortfall(needed, 0, 0.0, True)
    # The highest thresholds rest on a handful of decisions, so each rate is drawn towards the overall one.
    overall = list(tallies.values())[-1].rate or 0.0
    rates = {t: ((x.rate or 0) * x.decisions + 5 * overall) / (x.decisions + 5) for t, x in tallies.items()}
    plans = {
        t: _plan(evidence, tallies[t], t, min(rate, 0.75 * max_error), max_error, confidence)
        for t, rate in rates.items()
    }
    good = [t for t, rate in rates.items() if rate < max_error]
    choices = good or [min(rates, key=rates.__getitem__)]
    # A lower threshold saves more work ever after, which is worth some more decisions now.
    cheapest = min(plans[t][0] for t in choices)
    floor = min(t for t in choices if plans[t][0] <= 1.5 * cheapest)
    return Shortfall(*plans[floor], floor, bool(good))


def _plan(
    evidence: Evidence, tally: Tally, floor: float, rate: float, max_error: float, confidence: float
) -> tuple[int, int]:
    """The decisions needed, and how many of them today's undecided spans can supply."""
    wanted = _independent_decisions(rate, max_error, confidence)
    above = evidence.score >= floor
    count, share = evidence.count[above], evidence.share[above]
    total, undecided = count.sum(), round(evidence.count[above & ~evidence.decided].sum())
    # How many other spans share a span's document. A sampled span hides its own siblings, so pairs count.
    sizes = np.bincount(evidence.document[above], count)
    siblings = ((sizes**2).sum() - (count**2).sum()) / total
    least = math.ceil(0.1 * wanted)  # A request that failed by a hair still needs a sample worth drawing.
    for sample in np.unique(np.geomspace(min(least, max(undecided, 1)), max(undecided, 1), 200).round()):
        weight = 1 / (share + (1 - share) * min(1.0, sample / max(undecided, 1)))
        worth = total / max(weight.max(), (weight * count).sum() / total + siblings)
        if undecided and worth >= max(wanted, 1.1 * tally.worth):
            return int(sample), int(sample)
    return undecided + max(least, math.ceil(wanted * (1 + siblings) - total)), undecided


def _independent_decisions(rate: float, max_error: float, confidence: float) -> int:
    """With room for the share of the risk that one start gets, and for a sample a little unlucky."""
    size = math.log((1 - confidence) / (len(_STARTS) + 1)) / math.log1p(-max_error)
    while betainc(size * (1 - rate), size * rate + 1, 1 - max_error) > (1 - confidence) / (len(_STARTS) + 1):
        size *= 1.03
    return math.ceil(1.1 * size)


def _thresholds(evidence: Evidence, count: int = _THRESHOLDS) -> list[float]:
    """Scores at even steps of coverage, the highest first. They owe nothing to the outcomes."""
    if not len(evidence.score):
        return []
    steps = np.linspace(0, 1, count, endpoint=False)
    found = np.quantile(evidence.score, steps, weights=evidence.count, method="inverted_cdf")
    return [float(threshold) for threshold in np.unique(found)[::-1]]


def _coverage(evidence: Evidence, threshold: float) -> float:
    return float(evidence.count[evidence.score >= threshold].sum() / evidence.count.sum())


def _last_to_pass(tallies: list[Tally], max_error: float, risk: float) -> int | None:
    """Tests in a fixed order, so that the chance of any false pass is at most `risk`.

    The risk is shared among a few starting places, chosen by sample size alone. A test that passes hands
    its share on to the next threshold, and one that fails loses it (Wiens's fallback procedure).
    """
    hopes = [tally.cleared().p_value(max_error) for tally in tallies]
    starts = {next((i for i, hope in enumerate(hopes) if hope <= risk**size), None) for size in _STARTS}
    if starts == {None}:
        starts = {next((i for i, hope in enumerate(hopes) if hope <= risk), None)}
    else:
        starts.add(max(range(len(tallies)), key=lambda i: (tallies[i].unknown == 0, tallies[i].worth, i)))
    starts.discard(None)
    last, level = None, 0.0
    for index, tally in enumerate(tallies):
        level += risk / len(starts) if index in starts else 0.0
        if hopes[index] > risk:
            continue  # It could not pass whatever the outcomes, so it is not tested and nothing is spent.
        if level and tally.p_value(max_error) <= level:
            last = index
        else:
            level = 0.0
    return last
