"""Weighted estimates of error against coverage. They are for a plot, and promise nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extraction.scoring.metrics.error_bounds import Tally
from extraction.scoring.weights import Case, Evidence


@dataclass(frozen=True, slots=True)
class Point:
    """One choice in the trade between error and workload."""

    threshold: float
    coverage: float  # The share of the cases that it accepts.
    error: float | None
    upper: float  # For this threshold alone.
    decisions: int


def trade_off(cases: Sequence[Case], confidence: float = 0.95, points: int = 20) -> list[Point]:
    """Error against coverage, from the highest threshold to the lowest."""
    evidence = Evidence.of(cases)
    tallies = {threshold: Tally.of(evidence, threshold) for threshold in _thresholds(evidence, points)}
    return [
        Point(threshold, _coverage(evidence, threshold), tally.rate, tally.upper(confidence), tally.decisions)
        for threshold, tally in tallies.items()
    ]


def _thresholds(evidence: Evidence, count: int) -> list[float]:
    """Scores at even steps of coverage, the highest first. They owe nothing to the outcomes."""
    if not len(evidence.score):
        return []
    steps = np.linspace(0, 1, count, endpoint=False)
    found = np.quantile(evidence.score, steps, weights=evidence.count, method="inverted_cdf")
    return [float(threshold) for threshold in np.unique(found)[::-1]]


def _coverage(evidence: Evidence, threshold: float) -> float:
    return float(evidence.count[evidence.score >= threshold].sum() / evidence.count.sum())
