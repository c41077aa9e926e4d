"""Tests and bounds on the error rate of the spans at or above a threshold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from extraction.scoring.weights import Evidence, Floats


@dataclass(frozen=True, slots=True)
class Tally:
    """Weighted decisions, summed by document."""

    errors: Floats
    sizes: Floats
    unseen: float  # The weight of one more document, wholly wrong, that the sample may have missed.
    unknown: float  # Spans of a kind that nobody decided. They count as wrong.
    decisions: int

    @classmethod
    def of(cls, evidence: Evidence, threshold: float) -> "Tally":
        above = evidence.score >= threshold
        weight = evidence.weight
        rows = above & evidence.decided & (weight > 0)
        sizes = np.bincount(evidence.document[rows], weight[rows]).astype(float)
        errors = np.bincount(evidence.document[rows], weight[rows] * evidence.wrong[rows]).astype(float)
        typical = (sizes**2).sum() / sizes.sum() if rows.any() else 0.0  # The document of the average span.
        unseen = float(max(typical, weight[above].max(initial=0.0)))
        unknown = float(evidence.count[above & (evidence.share == 0)].sum())
        return cls(errors[sizes > 0], sizes[sizes > 0], unseen, unknown, int(rows.sum()))

    @property
    def rate(self) -> float | None:
        return float(self.errors.sum() / self.sizes.sum()) if self.decisions else None

    def p_value(self, rate: float) -> float:
        """Against "the error rate is above `rate`".

        Each document, and the unseen one, gets an exponential weight; this is the chance that the
        weighted error is above `rate`, with each side of the balance matched to a gamma distribution.
        For equal weights and one span a document it is the exact binomial tail.
        """
        excess = self.errors - rate * self.sizes
        over, under = np.append(excess[excess > 0], self.unseen * (1 - rate)), -excess[excess < 0]
        if not under.size:
            return 1.0
        unknown = self.unknown * (1 - rate)
        mean, square = over.sum() + unknown, (over**2).sum() + unknown * (1 - rate)
        scale, other_scale = square / mean, (under**2).sum() / under.sum()
        return float(betainc(under.sum() / other_scale, mean / scale, scale / (scale + other_scale)))

    def upper(self, confidence: float) -> float:
        """The error rate is no higher, with this confidence."""
        low, high = 0.0, 1.0
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (low, middle) if self.p_value(middle) <= 1 - confidence else (middle, high)
        return high
