"""Each listed span's confidence: a logistic regression, fitted on spans that the scorers never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from extraction.engines.learned.shortlist import FEATURES, Shortlist, ranges
from extraction.logit import PooledFeatures, fit_logit

_SHARED_VARIANCE = 0.5
_LABEL_VARIANCE = 0.05
_PRIOR_WEIGHTS = {"joint_log_odds": 3.5}  # With no evidence, a span keeps about its probability in the CRF.


@dataclass(frozen=True, slots=True)
class LabelledShortlist:
    """A shortlist beside what people decided."""

    spans: Shortlist
    right: np.ndarray  # Whether each span is exactly one that people verified.
    known: np.ndarray  # Whether their decisions say anything about it.


@dataclass(frozen=True, slots=True)
class Calibrator:
    weights: np.ndarray  # Labels x features, and a last column for the bias.

    def probabilities(self, spans: Shortlist) -> np.ndarray:
        """Return each span's probability of being right. One label's on one word add up to 1 at most."""
        if not len(spans):
            return np.zeros(0)
        weights = self.weights[spans.label].astype(float)
        probabilities = expit((spans.features * weights[:, :-1]).sum(axis=1) + weights[:, -1])
        return probabilities / np.maximum(coverage(spans, probabilities), 1)


def coverage(spans: Shortlist, probabilities: np.ndarray) -> np.ndarray:
    """Return for each span the probability that its label is on its likeliest word, whatever the edges."""
    lengths = spans.last - spans.first + 1
    span_of, word_of = ranges(spans.first + spans.label * (spans.last.max() + 1), lengths)
    covered: np.ndarray = np.bincount(word_of, probabilities[span_of])[word_of]
    return np.maximum.reduceat(covered, np.cumsum(lengths) - lengths)


def fit_calibrator(shortlists: Sequence[LabelledShortlist], labels: int) -> Calibrator:
    """Fit weights for each of so many labels, partially pooled so that a rare one borrows from the rest."""
    prior = np.array([_PRIOR_WEIGHTS.get(name, 0.0) for name in (*FEATURES, "bias")])
    if not any(labelled.known.any() for labelled in shortlists):
        return Calibrator(np.tile(prior, (labels, 1)))
    table = np.concatenate([labelled.spans.features[labelled.known] for labelled in shortlists]).astype(float)
    table = np.column_stack([table, np.ones(len(table))])
    label = np.concatenate([labelled.spans.label[labelled.known] for labelled in shortlists])
    right = np.concatenate([labelled.right[labelled.known] for labelled in shortlists])
    by_label = [(np.flatnonzero(label == index), table[label == index]) for index in range(labels)]
    pooled = PooledFeatures(len(table), by_label, _SHARED_VARIANCE, _LABEL_VARIANCE)
    parameters = fit_logit(pooled.as_operator(), right, offset=table @ prior)
    return Calibrator(prior + pooled.label_weights(parameters))
