"""Scores for the chain from the words alone: a weight for each spelling, ending and neighbour."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from extraction.engines.learned import word_features
from extraction.engines.learned.training_set import SentenceBatch, TrainingSet
from extraction.engines.learned.word_features import ENDING_3, FORM, GAP, MIXER, OUTLINE, SHAPE, Words

# A cue joins one or more features, each of the word that lies so many places away.
_CUES = (
    (),
    *(((feature, 0),) for feature in range(word_features.GAP + 1)),
    *(((FORM, away),) for away in (-3, -2, -1, 1, 2, 3)),
    *(((feature, away),) for feature in (SHAPE, ENDING_3) for away in (-1, 1)),
    *(((feature, away), (feature, away + 1)) for feature in (FORM, OUTLINE) for away in (-2, -1, 0, 1)),
    ((FORM, -1), (OUTLINE, 0), (FORM, 1)),
    ((FORM, 0), (GAP, 0)),
)
_MOST_WEIGHTS = 3_000_000
_RATE = 0.15
_DROPPED = 0.3  # The share of cues hidden at each step, so that the word itself does not explain everything.
_START_BIAS = -3.0


@dataclass(frozen=True, slots=True)
class CueWeights:
    cues: np.ndarray  # Sorted hashes.
    weights: np.ndarray  # Cues x labels x 3, and a last row of zeros for an unknown cue.

    def scores(self, words: Words) -> np.ndarray:
        return self.scores_of(cue_rows(self.cues, words))

    def scores_of(self, rows: np.ndarray) -> np.ndarray:
        return _scores(_table(rows, len(self.weights)), self.weights)


def choose_cues(training_set: TrainingSet) -> np.ndarray:
    """Those of a word in a span, and those seen often. The commonest are kept where there are too many."""
    cues = np.zeros(0, np.uint64)
    worth: np.ndarray = np.zeros(0)
    waiting: list[np.ndarray] = []
    limit = _MOST_WEIGHTS // (3 * training_set.codes.shape[1])
    done = 0
    for words, end in zip(training_set.texts, training_set.offsets[1:], strict=True):
        waiting.append(_hashes(words))
        if end - done > 100_000 or end == training_set.offsets[-1]:
            fresh = np.repeat(np.where(training_set.marked[done:end], 3.0, 1.0), len(_CUES))
            cues, where = np.unique(np.append(cues, np.concatenate(waiting)), return_inverse=True)
            worth = np.bincount(where, np.append(worth, fresh)).astype(float)
            kept = np.sort(np.argsort(-worth, kind="stable")[: 2 * limit])
            cues, worth, waiting, done = cues[kept], worth[kept], [], end
    best = np.argsort(-worth, kind="stable")[:limit]
    return np.sort(cues[best[worth[best] >= min(3, worth.max())]])


def cue_rows(cues: np.ndarray, words: Words) -> np.ndarray:
    hashes = _hashes(words)
    rows = np.searchsorted(cues, hashes).astype(np.int32)
    rows[cues.take(rows, mode="clip") != hashes] = len(cues)
    return rows


def fit_cues(
    cues: np.ndarray,
    rows: np.ndarray,
    labels: int,
    batches: Iterable[SentenceBatch],
    random: np.random.Generator,
) -> CueWeights:
    """AdaGrad. `rows` are the `cue_rows` of all the training set's words."""
    weights = np.zeros((len(cues) + 1, labels, 3), np.float32)
    squares = np.full_like(weights, 0.1)
    for batch in batches:
        used, places = np.unique(rows[batch.rows], return_inverse=True)
        table = _table(places.reshape(-1, len(_CUES)), len(used))
        table.data *= (random.random(len(table.data), np.float32) >= _DROPPED) / np.float32(1 - _DROPPED)
        current = weights[used]
        slope = batch.slope(_scores(table, current))
        gradient = (table.T @ slope.reshape(len(slope), -1)).reshape(current.shape)
        squares[used] = total = squares[used] + gradient**2
        weights[used] = current - _RATE * gradient / np.sqrt(total)
        weights[-1] = 0
    return CueWeights(cues, weights)


def _scores(table: csr_array, weights: np.ndarray) -> np.ndarray:
    scores: np.ndarray = (table @ weights.reshape(len(weights), -1)).reshape(-1, *weights.shape[1:])
    scores[..., 0] += _START_BIAS
    return scores


def _table(rows: np.ndarray, width: int) -> csr_array:
    """Words x cues, with a one for each cue that a word has."""
    starts = np.arange(0, rows.size + 1, rows.shape[1])
    return csr_array((np.ones(rows.size, np.float32), rows.ravel(), starts), shape=(len(rows), width))


def _hashes(words: Words) -> np.ndarray:
    """Words x cues. Beyond its sentence, a word has no neighbours."""
    lengths = np.diff(words.sentences)
    places = np.arange(len(words)) + 3 * np.repeat(np.arange(len(lengths)) + 1, lengths)
    spaced = np.zeros((len(words) + 3 * len(words.sentences), words.hashes.shape[1]), np.uint64)
    spaced[places] = words.hashes
    around = {away: spaced[places + away] for away in range(-3, 4)}
    hashes = np.tile(np.arange(1, len(_CUES) + 1, dtype=np.uint64), (len(words), 1))
    for column, cue in zip(hashes.T, _CUES, strict=True):
        for feature, away in cue:
            column *= MIXER
            column += around[away][:, feature]
    return hashes
