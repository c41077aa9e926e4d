"""The one fitter behind the calibrator, the rankers, the linker and the learned confidence."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from extraction.logit import PooledFeatures, choice_probabilities, fit_logit


def test_rows_that_are_alone_give_scikit_learns_logistic_regression():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(200, 4))
    weights = rng.uniform(0.5, 1.5, 200)
    right = table[:, 0] - table[:, 1] + rng.normal(size=200) > 0
    ours = fit_logit(table, right, group_weights=weights, variance=0.25, tolerance=1e-10)
    theirs = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-8).fit(table, right, weights)
    assert ours == pytest.approx(theirs.coef_[0], abs=1e-4)


def test_without_a_penalty_each_choice_gets_its_share_of_the_groups():
    right = np.array([[True, False]] * 5 + [[False, True]] * 3 + [[False, False]] * 2).ravel()
    groups = np.repeat(np.arange(10), 2)
    scores = fit_logit(np.tile(np.eye(2), (10, 1)), right, groups=groups, variance=np.inf, tolerance=1e-10)
    assert choice_probabilities(scores, np.array([0, 0])) == pytest.approx([0.5, 0.3], abs=1e-4)


def test_with_no_rows_the_parameters_stay_at_zero():
    assert fit_logit(np.zeros((0, 3)), np.zeros(0, bool)).tolist() == [0, 0, 0]


def test_pooled_features_fit_as_shared_columns_beside_those_of_each_label():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(100, 3))
    label = np.arange(100) % 2
    right = table[:, 0] + label * table[:, 1] + rng.normal(size=100) > 0
    by_label = [(np.flatnonzero(label == index), table[label == index]) for index in (0, 1)]
    pooled = PooledFeatures(100, by_label, shared_variance=4, label_variance=0.25)
    written_out = np.hstack([2 * table, *(0.5 * table * (label == index)[:, None] for index in (0, 1))])
    assert fit_logit(pooled.as_operator(), right) == pytest.approx(fit_logit(written_out, right))
