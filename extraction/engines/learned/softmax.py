"""A linear model that picks one row of each group, or none. Fields, links and attributes all learn by it."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from extraction.engines.learned.word_features import MIXER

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


def probabilities(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row's chance in its group, where choosing none scores 0."""
    weights = np.exp(np.clip(scores, -60, 60))
    chances: np.ndarray = weights / (1 + np.bincount(groups, weights))[groups]
    return chances


def fit_cues(cues: np.ndarray, groups: np.ndarray, right: np.ndarray, variance: float) -> np.ndarray:
    """A weight for each bucket."""
    used = np.flatnonzero(np.bincount(cues.ravel(), minlength=BUCKETS))
    places = np.zeros(BUCKETS, np.int32)
    places[used] = np.arange(len(used))
    starts = np.arange(0, cues.size + 1, cues.shape[1])
    table = csr_array((np.ones(cues.size, np.float32), places[cues.ravel()], starts), (len(cues), len(used)))
    weights = np.zeros(BUCKETS, np.float32)
    weights[used] = fit_choice(table, groups, right, np.zeros(len(used)), variance, steps=40)
    return weights


def fit_choice(
    table: np.ndarray | csr_array,
    groups: np.ndarray,
    right: np.ndarray,
    prior: np.ndarray,
    variance: float,
    steps: int = 100,
) -> np.ndarray:
    """Any right row of a group will do, and in a group with none, choosing none is right."""
    if not len(groups):
        return prior
    lacking = np.bincount(groups, right) == 0

    def loss(shift: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(np.clip((table @ (prior + shift).astype(table.dtype)).astype(float), -60, 60))
        whole, wanted = 1 + np.bincount(groups, weights), lacking + np.bincount(groups, weights * right)
        slope = weights / whole[groups] - weights * right / wanted[groups]
        total = np.log(whole / wanted).sum() + shift @ shift / (2 * variance)
        return total, table.T @ slope.astype(table.dtype) + shift / variance

    options = {"maxiter": steps, "ftol": 1e-5}
    fitted: np.ndarray = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options=options).x
    return prior + fitted
