"""A penalised logistic regression on named features and, where spans have them, on their sketches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from extraction.scoring.confidence.sketches import WIDTH, mark_of, numbers_of
from extraction.scoring.weights import Floats

_MIN_SKETCHES = 50
_MAX_LABELS = 20
# Before any decision, the variance in log-odds of what a sketch adds: for all labels, and for its own.
_SHARED, _OWN = 4.0, 8.0


@dataclass(frozen=True, slots=True)
class Line:
    bias: float
    weights: Floats  # One for each column of the table.
    sketch: dict[str, Any]  # As `Scorer` reads it. Empty if too few spans had a sketch.


class _Sketches:
    """The sketches of the commonest model, centred, scaled to a length of about one, and grouped by label."""

    def __init__(self, sketches: Sequence[bytes], labels: Sequence[str]) -> None:
        [(self.mark, count)] = Counter(map(mark_of, filter(None, sketches))).most_common(1) or [("", 0)]
        self.groups: list[tuple[str, np.ndarray, np.ndarray]] = []  # A label, its rows and their numbers.
        if count < _MIN_SKETCHES:
            return
        rows = [row for row, sketch in enumerate(sketches) if mark_of(sketch) == self.mark]
        numbers = np.array([np.frombuffer(numbers_of(sketches[row]), np.int8) for row in rows], np.float32)
        self.centre = numbers.mean(axis=0)
        numbers -= self.centre
        self.length = max(float(np.linalg.norm(numbers)) / count**0.5, 1.0)
        common = dict(Counter(labels[row] for row in rows).most_common(_MAX_LABELS))
        names = [labels[row] if labels[row] in common else "" for row in rows]
        for label in sorted(set(names)):
            own = np.array([name == label for name in names])
            self.groups.append((label, np.array(rows)[own], numbers[own] / self.length))
        self.size = WIDTH * (len(self.groups) + 1)

    def weights(self, free: Floats) -> Floats:
        """A row for each group, then one for a label that has none."""
        own, shared = free[:-WIDTH].reshape(-1, WIDTH), free[-WIDTH:]
        return np.vstack([_OWN**0.5 * own, np.zeros(WIDTH)]) + _SHARED**0.5 * shared

    def add_to(self, odds: Floats, free: Floats) -> None:
        for (_, rows, numbers), weights in zip(self.groups, self.weights(free), strict=False):
            odds[rows] += numbers @ weights.astype(np.float32)

    def gradient(self, miss: Floats) -> Floats:
        each = np.array([miss[rows].astype(np.float32) @ numbers for _, rows, numbers in self.groups])
        return np.concatenate([_OWN**0.5 * each.ravel(), _SHARED**0.5 * each.sum(axis=0)])

    def as_data(self, free: Floats) -> dict[str, Any]:
        lines: dict[str, Any] = {}
        names = [*(label for label, _, _ in self.groups), ""]
        for label, weights in zip(names, np.round(self.weights(free) / self.length, 5), strict=True):
            lines.setdefault(label, [round(-float(weights @ self.centre), 4), weights.tolist()])
        return {"mark": self.mark, "labels": lines}


def regress(
    table: Any,
    right: np.ndarray,
    weight: Floats,
    variance: float,
    sketches: Sequence[bytes] = (),
    labels: Sequence[str] = (),
) -> Line:
    """`variance` is that of a column's weight before any decision: scikit-learn's C.

    scikit-learn takes one matrix, and the sketches of each label as sparse columns are ten times slower.
    """
    dense, columns = _Sketches(sketches, labels), table.shape[1]
    scaled = table * variance**0.5
    centre = np.asarray(scaled.mean(axis=0)).ravel()  # It converges sooner with the bias out of the way.

    def loss(free: Floats) -> tuple[float, Floats]:
        named, sketched = free[1 : 1 + columns], free[1 + columns :]
        odds = free[0] + scaled @ named - centre @ named
        if dense.groups:
            dense.add_to(odds, sketched)
        miss = weight * (expit(odds) - right)
        slopes = [miss @ scaled - miss.sum() * centre, dense.gradient(miss) if dense.groups else np.zeros(0)]
        total = weight @ (np.logaddexp(0, odds) - right * odds) + free[1:] @ free[1:] / 2
        return total, np.concatenate([[miss.sum()], np.concatenate(slopes) + free[1:]])

    start = np.zeros(1 + columns + (dense.size if dense.groups else 0))
    free = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 500, "ftol": 1e-6}).x
    named = free[1 : 1 + columns]
    sketch = dense.as_data(free[1 + columns :]) if dense.groups else {}
    return Line(float(free[0] - centre @ named), named * variance**0.5, sketch)
