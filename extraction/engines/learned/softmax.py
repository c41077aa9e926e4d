"""A linear model that picks one row of each group, or none. Fields, links and attributes all learn by it."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from extraction.engines.learned.word_features import MIXER
from extraction.logit import fit_logit

BUCKETS = 1 << 18


def cue_table(columns: Sequence[np.ndarray], kinds: Sequence[int] | None = None) -> np.ndarray:
    """Rows x cues: each value's bucket. Columns of one kind share their weights, as in a bag of words."""
    salts = np.array(range(len(columns)) if kinds is None else kinds, np.uint64) + np.uint64(1)
    table = np.column_stack([column.astype(np.uint64) for column in columns])
    mixed = (table * MIXER + salts * np.uint64(0xD6E8FEB86659FD93)) * MIXER
    return ((mixed ^ mixed >> np.uint64(29)) * MIXER >> np.uint64(46)).astype(np.int32)


def joined(*columns: np.ndarray) -> np.ndarray:
    """One cue for each combination of values."""
    total = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        total = total * MIXER + column.astype(np.uint64) + np.uint64(1)
    return total


def fit_cues(cues: np.ndarray, groups: np.ndarray, right: np.ndarray, variance: float) -> np.ndarray:
    """A weight for each bucket."""
    used = np.flatnonzero(np.bincount(cues.ravel(), minlength=BUCKETS))
    places = np.zeros(BUCKETS, np.int32)
    places[used] = np.arange(len(used))
    starts = np.arange(0, cues.size + 1, cues.shape[1])
    table = csr_array((np.ones(cues.size, np.float32), places[cues.ravel()], starts), (len(cues), len(used)))
    weights = np.zeros(BUCKETS, np.float32)
    weights[used] = fit_logit(table, right, groups=groups, variance=variance, max_iterations=40)
    return weights
