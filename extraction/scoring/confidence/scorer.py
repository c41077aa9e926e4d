"""Applies a fitted confidence. Workers import this, so it needs only the standard library."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import Any

from extraction.scoring.confidence import features, sketches
from extraction.spans import Span


@dataclass(frozen=True, slots=True)
class Scorer:
    """The chance that a span is exactly right. `fitting.fit` makes its data.

    It is a logistic regression, averaged in log-odds with a forest if there is one. A tree is a chance, or
    [feature, cut, the tree at or under the cut, the tree over it]. The regression also reads the sketches
    of one model: `sketch` has their mark and, by label, a bias and weights. The label "" is any other.
    """

    weights: Mapping[str, float]
    bias: float
    sources: frozenset[str]  # The engines it has seen enough of.
    trees: Sequence[Any] = ()
    sketch: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Scorer":
        """Empty data, or data fitted on other features than today's, gives a scorer with nothing to say."""
        if data.get("features") != features.VERSION:
            return cls({}, 0.0, frozenset())
        sources = frozenset(data["sources"])
        return cls(data["weights"], data["bias"], sources, data.get("trees", ()), data.get("sketch", {}))

    def score(self, text: str, spans: Sequence[Span]) -> list[float | None]:
        """Takes all the spans of one document, since each says something about the others."""
        if not self.sources:
            return [None] * len(spans)
        described = features.describe(text, spans)
        return [
            self.chance(features.source(s), found, s.label, s.sketch)
            for s, found in zip(spans, described, strict=True)
        ]

    def chance(self, source: str, found: features.Features, label: str, sketch: bytes) -> float | None:
        if source not in self.sources:
            return None
        total = self.bias + sum(self.weights.get(name, 0.0) * value for name, value in found.items())
        share = 0.5
        if sketch and sketches.mark_of(sketch) == self.sketch.get("mark"):
            bias, weights = self.sketch["labels"].get(label) or self.sketch["labels"][""]
            total += bias + sum(map(mul, weights, sketches.numbers_of(sketch)))
            share = 0.3  # The forest has not seen the sketch.
        if self.trees:
            vote = sum(_leaf(tree, found) for tree in self.trees) / len(self.trees)
            total += share * (features.log_odds(min(max(vote, 0.005), 0.995)) - total)
        return round(0.5 + 0.5 * math.tanh(total / 2), 6)


def _leaf(tree: Any, found: features.Features) -> float:
    while type(tree) is list:
        tree = tree[2] if found.get(tree[0], 0.0) <= tree[1] else tree[3]
    return float(tree)
