"""Fits every linear model that Spanreview learns with L-BFGS: a logit model with a Gaussian prior.

Rows come in groups, of which the model chooses one row or none. Choosing none has the score 0. With one row
in each group, this is logistic regression. scikit-learn has neither such groups nor partial pooling.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator

_LARGEST_SCORE = 60  # Scores are clipped to this, so that their exponentials stay finite and above zero.


def choice_probabilities(scores: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """Return the probability that each row is its group's choice. Without `groups`, each row is alone."""
    if groups is None:
        groups = np.arange(len(scores))
    odds = _odds(scores)
    probabilities: np.ndarray = odds / (1 + np.bincount(groups, odds))[groups]
    return probabilities


def fit_logit(
    features: np.ndarray | csr_array | LinearOperator,
    right: np.ndarray,
    *,
    groups: np.ndarray | None = None,
    group_weights: np.ndarray | float = 1.0,
    offset: np.ndarray | float = 0.0,
    variance: np.ndarray | float = 1.0,
    max_iterations: int = 100,
    tolerance: float = 1e-5,
) -> np.ndarray:
    """Return the most probable parameters, where the rows' scores are `offset + features @ parameters`.

    `groups` gives each row the number of its group. Any right row of a group will do, and in a group with no
    right row, choosing none is right. `variance` is that of the prior, for all parameters or for each one.
    It is scikit-learn's `C`, and an infinite one leaves its parameter unpenalised.
    """
    start = np.zeros(features.shape[1])
    if not len(right):
        return start
    group_of = np.arange(len(right)) if groups is None else groups
    none_is_right = np.bincount(group_of, right) == 0
    row_weights = np.broadcast_to(group_weights, none_is_right.shape)[group_of]

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (features @ parameters.astype(features.dtype)).astype(float) + offset
        odds = _odds(scores)
        all_odds = 1 + np.bincount(group_of, odds)
        right_odds = none_is_right + np.bincount(group_of, odds * right)
        residuals = row_weights * (odds / all_odds[group_of] - odds * right / right_odds[group_of])
        shrinkage = parameters / variance
        loss = (group_weights * np.log(all_odds / right_odds)).sum() + parameters @ shrinkage / 2
        return loss, features.T @ residuals.astype(features.dtype) + shrinkage

    options = {"maxiter": max_iterations, "ftol": tolerance}
    fitted: np.ndarray = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    return fitted


class PooledFeatures:
    """Features with partial pooling: a label's weights are those that all labels share, plus its own.

    The parameters are a block for the shared weights and then one for each label. They are scaled so that
    their prior has a variance of 1.
    """

    def __init__(
        self,
        row_count: int,
        by_label: Sequence[tuple[np.ndarray, np.ndarray]],
        shared_variance: float,
        label_variance: float,
    ) -> None:
        """`by_label` has each label's row numbers and their features. A row that is in none scores 0."""
        self._row_count = row_count
        self._by_label = by_label
        self._width = by_label[0][1].shape[1]
        self._shared_scale = shared_variance**0.5
        self._label_scale = label_variance**0.5
        self.parameter_count = (1 + len(by_label)) * self._width

    def shared_weights(self, parameters: np.ndarray) -> np.ndarray:
        """Return the weights for a label that had no rows."""
        weights: np.ndarray = self._shared_scale * parameters[: self._width]
        return weights

    def label_weights(self, parameters: np.ndarray) -> np.ndarray:
        """Return a row of weights for each label."""
        own = self._label_scale * parameters[self._width :].reshape(-1, self._width)
        weights: np.ndarray = self.shared_weights(parameters) + own
        return weights

    def scores(self, parameters: np.ndarray) -> np.ndarray:
        scores = np.zeros(self._row_count)
        for (rows, features), weights in zip(self._by_label, self.label_weights(parameters), strict=True):
            scores[rows] = features @ weights.astype(features.dtype)
        return scores

    def gradient(self, residuals: np.ndarray) -> np.ndarray:
        """Turn a gradient with respect to the scores into one with respect to the parameters."""
        each = np.array([residuals[rows].astype(table.dtype) @ table for rows, table in self._by_label])
        return np.concatenate([self._shared_scale * each.sum(axis=0), self._label_scale * each.ravel()])

    def as_operator(self) -> LinearOperator:
        shape = (self._row_count, self.parameter_count)
        return LinearOperator(shape, matvec=self.scores, rmatvec=self.gradient, dtype=float)


def _odds(scores: np.ndarray) -> np.ndarray:
    odds: np.ndarray = np.exp(np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE))
    return odds
