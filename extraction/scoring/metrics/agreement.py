"""How far reviewers agree on the spans that more than one of them decided."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import combinations

from extraction.scoring.metrics.estimates import Estimate, weighted_share

MIN_SHARED = 10


@dataclass(frozen=True, slots=True)
class Vote:
    document: Hashable
    span: Hashable
    reviewer: str
    action: str  # What became of the prediction: accepted, corrected or rejected.
    result: Hashable = None  # The edges and label that were kept.


@dataclass(frozen=True, slots=True)
class Agreement:
    reviewers: tuple[str, str]
    same: Estimate  # The share of spans on which both gave the very same result.
    kappa: float | None  # Cohen's, over the actions. None with too few spans, or where all were alike.


def agreement(votes: Iterable[Vote]) -> list[Agreement]:
    """One entry for each pair of reviewers who share a span. A reviewer's last vote on a span counts."""
    by_span: dict[Hashable, dict[str, Vote]] = defaultdict(dict)
    for vote in votes:
        by_span[vote.span][vote.reviewer] = vote
    pairs: dict[tuple[str, str], list[tuple[Vote, Vote]]] = defaultdict(list)
    for cast in by_span.values():
        for one, other in combinations(sorted(cast), 2):
            pairs[one, other].append((cast[one], cast[other]))
    return [
        Agreement(
            reviewers,
            weighted_share(
                (a.document, (a.action, a.result) == (b.action, b.result), 1.0) for a, b in shared
            ),
            _kappa(shared),
        )
        for reviewers, shared in sorted(pairs.items())
    ]


def _kappa(shared: list[tuple[Vote, Vote]]) -> float | None:
    first, second = Counter(a.action for a, _ in shared), Counter(b.action for _, b in shared)
    by_chance = sum(first[action] * second[action] for action in first) / len(shared) ** 2
    if len(shared) < MIN_SHARED or by_chance == 1:
        return None
    observed = sum(a.action == b.action for a, b in shared) / len(shared)
    return (observed - by_chance) / (1 - by_chance)
