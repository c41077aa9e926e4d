"""The hashing trick: categorical features as buckets of weights. Fields, links and attributes all use it."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from extraction.engines.learned.word_features import MIXER
from extraction.logit import fit_logit

_BUCKET_BITS = 18
BUCKETS = 1 << _BUCKET_BITS
_SALT_MIXER = np.uint64(0xD6E8FEB86659FD93)
_FIRST_BAG_SALT = 101  # Above the salt of any single column.

Columns = dict[str, np.ndarray]  # By name, a value for each row.
Bags = dict[str, list[np.ndarray]]


def hash_features(columns: Iterable[np.ndarray], bags: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    """Return each value's bucket, as rows x features. The columns of a bag of words share their weights.

    A bucket depends on the position of its column or bag, so their order is part of a model's format.
    """
    salted = list(enumerate(columns, 1))
    salted += [(salt, column) for salt, bag in enumerate(bags, _FIRST_BAG_SALT) for column in bag]
    salts = np.array([salt for salt, _ in salted], np.uint64)
    table = np.column_stack([column.astype(np.uint64) for _, column in salted])
    mixed = (table * MIXER + salts * _SALT_MIXER) * MIXER
    mixed = (mixed ^ (mixed >> np.uint64(29))) * MIXER
    return (mixed >> np.uint64(64 - _BUCKET_BITS)).astype(np.int32)


def crossed(*columns: np.ndarray) -> np.ndarray:
    """Return a feature cross: a column with one value for each combination of these columns' values."""
    total = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        total = total * MIXER + column.astype(np.uint64) + np.uint64(1)
    return total


def fit_buckets(
    features: np.ndarray,
    right: np.ndarray,
    variance: float,
    groups: np.ndarray | None = None,
    offset: np.ndarray | float = 0.0,
    buckets: int = BUCKETS,
) -> np.ndarray:
    """Return a weight for each bucket. `features` are from `hash_features`, and `fit_logit` has the rest."""
    used = np.flatnonzero(np.bincount(features.ravel(), minlength=buckets))
    column_of = np.zeros(buckets, np.int32)
    column_of[used] = np.arange(len(used))
    row_starts = np.arange(0, features.size + 1, features.shape[1])
    ones = np.ones(features.size, np.float32)
    table = csr_array((ones, column_of[features.ravel()], row_starts), (len(features), len(used)))
    weights = np.zeros(buckets, np.float32)
    weights[used] = fit_logit(
        table, right, groups=groups, offset=offset, variance=variance, max_iterations=40
    )
    return weights
