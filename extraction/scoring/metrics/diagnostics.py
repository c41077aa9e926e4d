"""How well scores tell right spans from wrong ones, and whether they mean what they say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import kolmogorov

from extraction.scoring.metrics.estimates import Estimate, weighted_share
from extraction.scoring.weights import Case, Evidence

_BINS = 10


@dataclass(frozen=True, slots=True)
class Band:
    """One bar of a reliability diagram."""

    low: float
    high: float
    score: float
    right: Estimate
    weight: float


def reliability(cases: Sequence[Case]) -> list[Band]:
    """The weighted share that is right in each tenth of the scale that has decisions."""
    evidence = Evidence.of(cases)
    bins, weights, bands = _bins(evidence.score), evidence.weight, []
    for index in np.unique(bins[evidence.decided]).tolist():
        rows = evidence.decided & (bins == index)
        right = weighted_share(
            zip(evidence.document[rows], ~evidence.wrong[rows], weights[rows], strict=True)
        )
        score = float(np.average(evidence.score[rows], weights=weights[rows]))
        bands.append(Band(index / _BINS, (index + 1) / _BINS, score, right, float(weights[rows].sum())))
    return bands


def calibration_error(scores: ArrayLike, right: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The mean gap between score and accuracy, over ten bins of equal width."""
    score = np.asarray(scores, dtype=float)
    weight = np.ones_like(score) if weights is None else np.asarray(weights, dtype=float)
    gaps = np.bincount(_bins(score), weight * (score - np.asarray(right, dtype=float)))
    return float(np.abs(gaps).sum() / weight.sum())


def best_in_hindsight(scores: ArrayLike, right: ArrayLike, max_error: float) -> tuple[float, float]:
    """The greatest coverage that a threshold gets within `max_error` on these very spans, and its error."""
    _, places = np.unique(-np.asarray(scores, dtype=float), return_inverse=True)
    accepted = np.bincount(places).cumsum()
    errors = np.bincount(places, ~np.asarray(right, dtype=bool)).cumsum() / accepted
    fitting = np.flatnonzero(errors <= max_error)
    return (
        (float(accepted[fitting[-1]] / accepted[-1]), float(errors[fitting[-1]]))
        if len(fitting)
        else (0.0, 0.0)
    )


def drift(earlier: Sequence[float], recent: Sequence[float]) -> float | None:
    """The largest gap between two distributions of scores, if it is both large and no accident."""
    if min(len(earlier), len(recent)) < 100:
        return None
    places = np.concatenate([earlier, recent])
    first, second = (np.searchsorted(np.sort(s), places, side="right") / len(s) for s in (earlier, recent))
    gap = float(np.abs(first - second).max())
    chance = kolmogorov(gap * np.sqrt(len(earlier) * len(recent) / len(places)))
    return gap if gap >= 0.2 and chance < 0.001 else None


def _bins(scores: np.ndarray) -> np.ndarray:
    return np.minimum((scores * _BINS + 1e-9).astype(int), _BINS - 1)
