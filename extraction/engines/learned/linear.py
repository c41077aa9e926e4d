"""Scores for the chain from the words alone: a weight for each spelling, ending and neighbour."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from extraction.engines.learned.chain import START
from extraction.engines.learned.training_set import SentenceBatch, TrainingSet
from extraction.engines.learned.word_features import ENDING_3, FORM, GAP, HASHES, MIXER, OUTLINE, SHAPE, Words

# Feature templates. Each joins columns of `Words.hashes`, each of the word that lies so many places away.
_TEMPLATES = (
    (),
    *(((column, 0),) for column in range(HASHES)),
    *(((FORM, away),) for away in (-3, -2, -1, 1, 2, 3)),
    *(((column, away),) for column in (SHAPE, ENDING_3) for away in (-1, 1)),
    *(((column, away), (column, away + 1)) for column in (FORM, OUTLINE) for away in (-2, -1, 0, 1)),
    ((FORM, -1), (OUTLINE, 0), (FORM, 1)),
    ((FORM, 0), (GAP, 0)),
)
_MOST_WEIGHTS = 3_000_000
_LEARNING_RATE = 0.15
_DROPOUT = 0.3  # Features are hidden at random, so that the word itself does not explain everything.
_START_BIAS = -3.0
_LEAST_COUNT = 3  # Of a feature that is kept. One occurrence inside a span counts as so many.
_CHUNK = 100_000  # Words whose features are counted at once.


@dataclass(frozen=True, slots=True)
class LinearScorer:
    features: np.ndarray  # Sorted hashes.
    weights: np.ndarray  # Features x labels x 3, and a last row of zeros for an unknown feature.

    def scores(self, words: Words) -> np.ndarray:
        return _scores(_one_hot(feature_rows(self.features, words), len(self.weights)), self.weights)


def select_features(training_set: TrainingSet) -> np.ndarray:
    """Return the sorted hashes of the features worth a weight. Of too many, the commonest are kept."""
    features = np.zeros(0, np.uint64)
    counts: np.ndarray = np.zeros(0)
    waiting: list[np.ndarray] = []
    limit = _MOST_WEIGHTS // (3 * training_set.codes.shape[1])
    done = 0
    for words, end in zip(training_set.texts, training_set.offsets[1:], strict=True):
        waiting.append(_hashes(words))
        if end - done > _CHUNK or end == training_set.offsets[-1]:
            new_counts = np.repeat(
                np.where(training_set.marked[done:end], _LEAST_COUNT, 1.0), len(_TEMPLATES)
            )
            features, inverse = np.unique(np.append(features, np.concatenate(waiting)), return_inverse=True)
            counts = np.bincount(inverse, np.append(counts, new_counts)).astype(float)
            kept = np.sort(np.argsort(-counts, kind="stable")[: 2 * limit])
            features = features[kept]
            counts = counts[kept]
            waiting = []
            done = end
    best = np.argsort(-counts, kind="stable")[:limit]
    return np.sort(features[best[counts[best] >= min(_LEAST_COUNT, counts.max())]])


def feature_rows(features: np.ndarray, words: Words) -> np.ndarray:
    """Return words x templates: the row of each feature's weights, which is the last for an unknown one."""
    hashes = _hashes(words)
    rows = np.searchsorted(features, hashes).astype(np.int32)
    rows[features.take(rows, mode="clip") != hashes] = len(features)
    return rows


def fit_linear(
    features: np.ndarray,
    rows: np.ndarray,
    labels: int,
    batches: Iterable[SentenceBatch],
    random: np.random.Generator,
) -> LinearScorer:
    """Train with AdaGrad. `rows` are the `feature_rows` of all the training set's words."""
    weights = np.zeros((len(features) + 1, labels, 3), np.float32)
    squared_gradients = np.full_like(weights, 0.1)
    for batch in batches:
        used, places = np.unique(rows[batch.rows], return_inverse=True)
        table = _one_hot(places.reshape(-1, len(_TEMPLATES)), len(used))
        table.data *= (random.random(len(table.data), np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
        current = weights[used]
        score_gradient = batch.score_gradient(_scores(table, current))
        gradient = (table.T @ score_gradient.reshape(len(score_gradient), -1)).reshape(current.shape)
        total = squared_gradients[used] + gradient**2
        squared_gradients[used] = total
        weights[used] = current - _LEARNING_RATE * gradient / np.sqrt(total)
        weights[-1] = 0
    return LinearScorer(features, weights)


def _scores(table: csr_array, weights: np.ndarray) -> np.ndarray:
    scores: np.ndarray = (table @ weights.reshape(len(weights), -1)).reshape(-1, *weights.shape[1:])
    scores[..., START] += _START_BIAS
    return scores


def _one_hot(rows: np.ndarray, width: int) -> csr_array:
    """Return words x features, with a one for each feature that a word has."""
    starts = np.arange(0, rows.size + 1, rows.shape[1])
    return csr_array((np.ones(rows.size, np.float32), rows.ravel(), starts), shape=(len(rows), width))


def _hashes(words: Words) -> np.ndarray:
    """Return the features' hashes, as words x templates. Beyond its sentence, a word has no neighbours."""
    lengths = np.diff(words.sentences)
    places = np.arange(len(words)) + 3 * np.repeat(np.arange(len(lengths)) + 1, lengths)
    spaced = np.zeros((len(words) + 3 * len(words.sentences), words.hashes.shape[1]), np.uint64)
    spaced[places] = words.hashes
    around = {away: spaced[places + away] for away in range(-3, 4)}
    hashes = np.tile(np.arange(1, len(_TEMPLATES) + 1, dtype=np.uint64), (len(words), 1))
    for hashed, template in zip(hashes.T, _TEMPLATES, strict=True):
        for column, away in template:
            hashed *= MIXER
            hashed += around[away][:, column]
    return hashes
