"""Applies a fitted confidence. Workers import this, so it needs only the standard library."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import Any

from extraction.scoring.confidence import features, sketches
from extraction.spans import Span

# The weight of a forest's log-odds against the regression's. A forest does not read sketches.
_FOREST_SHARE = 0.5
_FOREST_SHARE_BESIDE_SKETCH = 0.3


@dataclass(frozen=True, slots=True)
class Scorer:
    """Gives the probability that a span is exactly right. `fit.fit` makes its data.

    It is a logistic regression on named features and on the sketches of one model: `sketch` has their mark
    and, by label, a bias and weights. If there is a forest, the two are averaged in log-odds.
    """

    weights: Mapping[str, float]
    bias: float
    sources: frozenset[str]  # The engines it has seen enough of.
    trees: Sequence[Any] = ()
    sketch: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Scorer":
        """Read a fitted model. If it is empty or was fitted on other features, every score is None."""
        if data.get("features") != features.VERSION:
            return cls({}, 0.0, frozenset())
        sources = frozenset(data["sources"])
        return cls(data["weights"], data["bias"], sources, data.get("trees", ()), data.get("sketch", {}))

    def score(self, text: str, spans: Sequence[Span]) -> list[float | None]:
        """Score all the spans of one document together, since each says something about the others."""
        if not self.sources:
            return [None] * len(spans)
        described = features.describe(text, spans)
        return [
            self.probability(features.source(span), found, span.label, span.sketch)
            for span, found in zip(spans, described, strict=True)
        ]

    def probability(self, source: str, found: features.Features, label: str, sketch: bytes) -> float | None:
        """Return None for a span of an engine that it has not seen enough of."""
        if source not in self.sources:
            return None
        log_odds = self.bias + sum(self.weights.get(name, 0.0) * value for name, value in found.items())
        reads_sketch = bool(sketch) and sketches.mark_of(sketch) == self.sketch.get("mark")
        if reads_sketch:
            by_label = self.sketch["labels"]
            bias, weights = by_label.get(label) or by_label[sketches.OTHER_LABELS]
            log_odds += bias + sum(map(mul, weights, sketches.numbers_of(sketch)))
        if self.trees:
            share = _FOREST_SHARE_BESIDE_SKETCH if reads_sketch else _FOREST_SHARE
            log_odds += share * (_forest_log_odds(self.trees, found) - log_odds)
        return round(0.5 + 0.5 * math.tanh(log_odds / 2), 6)  # The logistic function, which cannot overflow.


def _forest_log_odds(trees: Sequence[Any], found: features.Features) -> float:
    mean = sum(_leaf(tree, found) for tree in trees) / len(trees)
    return features.log_odds(min(max(mean, 0.005), 0.995))


def _leaf(tree: Any, found: features.Features) -> float:
    """Walk a tree, which is a probability or [feature, threshold, the tree up to it, the tree above it]."""
    while isinstance(tree, list):
        feature, threshold, up_to, above = tree
        tree = up_to if found.get(feature, 0.0) <= threshold else above
    return float(tree)
