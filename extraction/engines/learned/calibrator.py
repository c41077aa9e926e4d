"""Each listed span's confidence: a logistic regression, fitted on spans that the scorers never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from extraction.engines.learned.shortlist import Shortlist, ranges
from extraction.logit import PooledFeatures, fit_logit

FEATURES = 32
_VARIANCE, _LABEL_VARIANCE = 0.5, 0.05


@dataclass(frozen=True, slots=True)
class LabelledShortlist:
    """A shortlist beside what people decided."""

    spans: Shortlist
    right: np.ndarray
    known: np.ndarray


@dataclass(frozen=True, slots=True)
class Calibrator:
    weights: np.ndarray  # Labels x features, and a last column for the bias.

    def chances(self, spans: Shortlist) -> np.ndarray:
        """That each span is exactly right. Those of one label on one word add up to 1 at most."""
        if not len(spans):
            return np.zeros(0)
        weights = self.weights[spans.label].astype(float)
        chances = expit((spans.features * weights[:, :-1]).sum(axis=1) + weights[:, -1])
        return chances / np.maximum(coverage(spans, chances), 1)


def coverage(spans: Shortlist, chances: np.ndarray) -> np.ndarray:
    """For each span, the chance that its label is on its likeliest word, whatever the edges."""
    lengths = spans.last - spans.first + 1
    owners, places = ranges(spans.first + spans.label * (spans.last.max() + 1), lengths)
    covered: np.ndarray = np.bincount(places, chances[owners])[places]
    return np.maximum.reduceat(covered, np.cumsum(lengths) - lengths)


def fit_calibrator(shortlists: Sequence[LabelledShortlist], labels: int) -> Calibrator:
    prior = np.zeros(FEATURES + 1)
    prior[0] = 3.5
    if not any(m.known.any() for m in shortlists):
        return Calibrator(np.tile(prior, (labels, 1)))
    table = np.concatenate([m.spans.features[m.known] for m in shortlists]).astype(float)
    table = np.column_stack([table, np.ones(len(table))])
    label = np.concatenate([m.spans.label[m.known] for m in shortlists])
    right = np.concatenate([m.right[m.known] for m in shortlists])
    by_label = [(np.flatnonzero(label == index), table[label == index]) for index in range(labels)]
    pooled = PooledFeatures(len(table), by_label, _VARIANCE, _LABEL_VARIANCE)
    parameters = fit_logit(pooled.as_operator(), right, offset=table @ prior)
    return Calibrator(prior + pooled.label_weights(parameters))
