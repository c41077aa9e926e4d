"""Extremely randomised trees, which find the interactions of features that the regression misses.

They matter most where spans come with no score of their own: on PHEE they raise the coverage at 5% error from
29% to 37%. Elsewhere they add little, and on the rules' dates they do some harm.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from extraction.scoring.weights import Floats

_TREES = 80
_MAX_FEATURES = 300  # The trees read only the commonest.
_NO_CHILD = -1  # How scikit-learn marks a leaf.


def fit_forest(
    table: csr_matrix, names: Sequence[str], right: np.ndarray, sample_weights: Floats
) -> list[Any]:
    """Return the trees as the nested lists that `Scorer` reads. `names` are those of the table's columns."""
    from sklearn.ensemble import ExtraTreesClassifier

    columns = np.argsort(-table.getnnz(axis=0), kind="stable")[:_MAX_FEATURES]
    forest = ExtraTreesClassifier(
        _TREES, min_samples_split=4, max_leaf_nodes=200, max_depth=30, random_state=0
    )
    forest.fit(table[:, columns].astype(np.float32).toarray(), right, sample_weights)
    column_names = [names[column] for column in columns]
    return [_as_lists(estimator.tree_, column_names) for estimator in forest.estimators_]


def _as_lists(tree: Any, names: Sequence[str]) -> Any:
    left = tree.children_left.tolist()
    right = tree.children_right.tolist()
    features = tree.feature.tolist()
    thresholds = tree.threshold.tolist()
    probabilities = tree.value[:, 0, 1].tolist()  # For the only output, those of the class True.

    def subtree(node: int) -> Any:
        if left[node] == _NO_CHILD:
            return round(probabilities[node], 2)
        return [names[features[node]], round(thresholds[node], 3), subtree(left[node]), subtree(right[node])]

    return subtree(0)
