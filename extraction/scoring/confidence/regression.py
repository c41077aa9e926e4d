"""A penalised logistic regression on named features and, where spans have them, on their sketches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import LinearOperator

from extraction.logit import PooledFeatures, fit_logit
from extraction.scoring.confidence.sketches import OTHER_LABELS, mark_of, numbers_of
from extraction.scoring.weights import Floats

_MIN_SKETCHES = 50
_MAX_LABELS = 20  # The commonest labels get weights of their own, and the rest share a set.
# The prior variance of the log-odds that a sketch adds: through the shared weights, and through its label's.
_SHARED_VARIANCE = 4.0
_LABEL_VARIANCE = 8.0


@dataclass(frozen=True, slots=True)
class Regression:
    bias: float
    weights: Floats  # One for each column of the table.
    sketch: dict[str, Any]  # As `Scorer` reads it. Empty if too few spans had a sketch.


class _SketchFeatures:
    """The sketches that have one mark, centred, scaled to a length of about one, and grouped by label."""

    def __init__(self, mark: str, sketches: Sequence[bytes], labels: Sequence[str]) -> None:
        self._mark = mark
        rows = [row for row, sketch in enumerate(sketches) if mark_of(sketch) == mark]
        numbers = np.array([np.frombuffer(numbers_of(sketches[row]), np.int8) for row in rows], np.float32)
        self._centre = numbers.mean(axis=0)
        numbers -= self._centre
        self._length = max(float(np.linalg.norm(numbers)) / len(rows) ** 0.5, 1.0)
        common = dict(Counter(labels[row] for row in rows).most_common(_MAX_LABELS))
        row_labels = [labels[row] if labels[row] in common else OTHER_LABELS for row in rows]
        self._labels = sorted(set(row_labels))
        by_label = []
        for label in self._labels:
            has_label = np.array([name == label for name in row_labels])
            by_label.append((np.array(rows)[has_label], numbers[has_label] / self._length))
        self.pooled = PooledFeatures(len(sketches), by_label, _SHARED_VARIANCE, _LABEL_VARIANCE)

    @classmethod
    def of_commonest_model(cls, sketches: Sequence[bytes], labels: Sequence[str]) -> "_SketchFeatures | None":
        """Return None if no model made enough of the sketches."""
        counts = Counter(mark_of(sketch) for sketch in sketches if sketch)
        if max(counts.values(), default=0) < _MIN_SKETCHES:
            return None
        return cls(max(counts, key=lambda mark: counts[mark]), sketches, labels)

    def as_data(self, parameters: Floats) -> dict[str, Any]:
        """Return each label's bias and weights, which apply to a sketch's numbers as they are stored."""
        weights_by_label = dict(zip(self._labels, self.pooled.label_weights(parameters), strict=True))
        weights_by_label.setdefault(OTHER_LABELS, self.pooled.shared_weights(parameters))
        stored = {}
        for label, scaled_weights in weights_by_label.items():
            weights = np.round(scaled_weights / self._length, 5)
            bias = round(-float(weights @ self._centre), 4)
            stored[label] = [bias, weights.tolist()]
        return {"mark": self._mark, "labels": stored}


def regress(
    table: csr_matrix,
    right: np.ndarray,
    sample_weights: Floats,
    variance: float,
    sketches: Sequence[bytes] = (),
    labels: Sequence[str] = (),
) -> Regression:
    """Fit the regression. `variance` is the prior's for a column's weight, which is scikit-learn's `C`.

    The sketches stay outside the table, because as sparse columns for each label they are ten times slower.
    """
    sketched = _SketchFeatures.of_commonest_model(sketches, labels)
    scaled = table * variance**0.5
    centre = np.asarray(scaled.mean(axis=0)).ravel()  # It converges sooner on centred columns.
    # The parameters are the bias, the columns' weights, and then those of the sketches.
    row_count, column_count = table.shape
    of_columns = slice(1, 1 + column_count)
    of_sketches = slice(1 + column_count, None)
    parameter_count = 1 + column_count + (sketched.pooled.parameter_count if sketched else 0)

    def bias(parameters: Floats) -> float:
        return float(parameters[0] - centre @ parameters[of_columns])

    def scores(parameters: Floats) -> Floats:
        total = bias(parameters) + scaled @ parameters[of_columns]
        if sketched:
            total += sketched.pooled.scores(parameters[of_sketches])
        return total

    def gradient(residuals: Floats) -> Floats:
        blocks = [[residuals.sum()], residuals @ scaled - residuals.sum() * centre]
        if sketched:
            blocks.append(sketched.pooled.gradient(residuals))
        return np.concatenate(blocks)

    prior_variances = np.ones(parameter_count)
    prior_variances[0] = np.inf  # The bias is not penalised.
    fitted = fit_logit(
        LinearOperator((row_count, parameter_count), matvec=scores, rmatvec=gradient, dtype=float),
        right,
        group_weights=sample_weights,
        variance=prior_variances,
        max_iterations=500,
        tolerance=1e-6,
    )
    sketch = sketched.as_data(fitted[of_sketches]) if sketched else {}
    return Regression(bias(fitted), fitted[of_columns] * variance**0.5, sketch)
