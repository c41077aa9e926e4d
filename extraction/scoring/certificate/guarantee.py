"""Finds the lowest threshold whose error rate can be certified, or else the sample that it would take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from extraction.scoring.certificate.reach import Reach
from extraction.scoring.certificate.stock import NO_SCORE, Stock
from extraction.scoring.certificate.wagers import Draw, Errand, Wager, flawless_documents

# Where testing starts, as the share of spans that a threshold accepts, and the share of the risk there.
Starts = tuple[tuple[float, float], ...]
MOSTLY_AT_FULL_COVERAGE: Starts = ((0.25, 0.1), (0.5, 0.1), (0.75, 0.1), (1.0, 0.7))
EVENLY: Starts = ((0.25, 0.3), (0.5, 0.3), (0.75, 0.3), (1.0, 0.1))
_STEPS = 100


@dataclass(frozen=True, slots=True)
class Certificate:
    threshold: float
    coverage: float  # The share of the stock that it accepts.
    decisions: int  # In its evidence.
    documents: tuple[int, ...]
    release: float | None  # The threshold again, if spans that are waiting may be accepted too.
    reach: Reach


@dataclass(frozen=True, slots=True)
class Shortfall:
    decisions_needed: int  # More than `checks` where it takes new documents too.
    checks: Sequence[int] = ()  # Keys of spans, in the order in which they should be dealt.
    draw: Draw | None = None  # To be recorded when they are.
    promising: bool = True  # False: so far, even the best threshold errs more often than asked.
    decisions: int = 0  # That count so far.


def reach_for(stock: Stock, max_error: float, risk: float) -> Reach:
    """That of the imports which were decided in full, if they are large enough to certify by themselves."""
    decided = stock.decided_in_full()
    enough = len(decided.documents()[0]) >= flawless_documents(max_error, risk)
    return (decided if enough else stock).reach()


def certify(
    stock: Stock,
    max_error: float,
    risk: float,
    *,
    reach: Reach | None = None,
    draws: Sequence[Draw] = (),
    starts: Starts = MOSTLY_AT_FULL_COVERAGE,
) -> Certificate | None:
    """Thresholds are tested from the highest down. If one passes, the next is tested at the same risk. If it
    fails, that risk is spent, and testing resumes at the next start (Wiens's fallback procedure)."""
    reach = reach or reach_for(stock, max_error, risk)
    covered = stock.within(reach)
    shares = _shares(covered, starts)
    if not shares:
        return None
    wager = Wager(covered, reach.accepted, draws, max_error)
    lowest, level = None, 0.0
    for threshold, share in shares.items():
        level += share * risk
        if level and wager.passes(threshold, level):
            lowest = threshold
        else:
            level = 0.0
    if lowest is None:
        return None
    evidence = covered.where(wager.evidence(lowest))
    # However long the other documents are, it covers none much longer than those that were looked at.
    reach = replace(reach, characters=min(reach.characters, max(2 * int(evidence.length.max()), 100)))
    return Certificate(
        threshold=lowest,
        coverage=float((stock.within(reach).score >= lowest).sum() / len(stock)),
        decisions=len(evidence),
        documents=tuple(np.unique(evidence.document).tolist()),
        release=lowest if wager.vouches_for_the_rest(lowest, risk) else None,
        reach=reach,
    )


def shortfall(
    stock: Stock, max_error: float, risk: float, *, reach: Reach | None = None, draws: Sequence[Draw] = ()
) -> Shortfall:
    """An estimate of what it takes to certify, if the error rate stays as it looks now."""
    reach = reach or reach_for(stock, max_error, risk)
    covered = stock.within(reach)
    starts = {t: share for t, share in _shares(covered, MOSTLY_AT_FULL_COVERAGE).items() if share}
    if not starts:
        return Shortfall(flawless_documents(max_error, risk * MOSTLY_AT_FULL_COVERAGE[-1][1]))
    wager = Wager(covered, reach.accepted, draws, max_error)
    rates = {threshold: _rate_so_far(covered, threshold) for threshold in starts}
    good = [threshold for threshold, rate in rates.items() if rate < max_error]
    errands: dict[float, Errand] = {
        threshold: wager.errand(threshold, risk * starts[threshold], min(rates[threshold], max_error / 2))
        for threshold in good or [min(rates, key=rates.__getitem__)]
    }
    costs = {t: max(len(errand.checks) + errand.more_documents, 1) for t, errand in errands.items()}
    # A lower threshold saves more work ever after, which is worth some more decisions now.
    chosen = min(threshold for threshold, cost in costs.items() if cost <= 1.5 * min(costs.values()))
    errand, decisions = errands[chosen], int(wager.evidence(chosen).sum())
    return Shortfall(costs[chosen], errand.checks.tolist(), errand.draw, bool(good), decisions)


def _rate_so_far(stock: Stock, threshold: float) -> float:
    """A guess, to size a sample by. A few decisions say little, so it leans towards none wrong."""
    above = stock.score >= threshold
    return float((above & stock.wrong).sum() / ((above & stock.answered).sum() + 10))


def _shares(stock: Stock, starts: Starts) -> dict[float, float]:
    """Thresholds at even steps of coverage, the highest first, each with the share of the risk that starts
    there. They owe nothing to the answers."""
    scores = np.sort(stock.score[stock.score > NO_SCORE])[::-1]
    if not len(scores):
        return {}
    steps = np.ceil(np.arange(1, _STEPS + 1) * len(scores) / _STEPS).astype(int) - 1
    thresholds = scores[steps].tolist()
    shares = dict.fromkeys(thresholds, 0.0)
    for coverage, share in starts:
        shares[thresholds[round(coverage * _STEPS) - 1]] += share
    return shares
