"""How far reviewers agree on the answers that more than one of them decided."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import combinations

from extraction.scoring.metrics.estimates import Estimate, weighted_share
from extraction.scoring.metrics.value_pairs import same_value

MIN_SHARED = 10


@dataclass(frozen=True, slots=True)
class Vote:
    document: Hashable
    span: Hashable
    reviewer: str
    action: str  # What became of the prediction: accepted, corrected or rejected.
    result: Hashable = None  # The edges and label that were kept, and whatever else must be exactly the same.
    value: str | None = None  # It is compared by its meaning.
    field: str = ""

    def agrees_with(self, other: "Vote") -> bool:
        if self.result != other.result or (self.action == "rejected") != (other.action == "rejected"):
            return False
        if self.value is None or other.value is None:
            return self.value == other.value
        return same_value(self.value, other.value)


@dataclass(frozen=True, slots=True)
class FieldAgreement:
    name: str  # Of a field, or of a label that is none.
    same: Estimate
    kappa: float | None


@dataclass(frozen=True, slots=True)
class Agreement:
    reviewers: tuple[str, str]
    same: Estimate  # The share of items on which both gave the same answer.
    kappa: float | None  # Cohen's, with chance from the actions. None with too few, or where all were alike.
    fields: tuple[FieldAgreement, ...]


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
        Agreement(reviewers, _same(shared), _kappa(shared), _by_field(shared))
        for reviewers, shared in sorted(pairs.items())
    ]


def _by_field(shared: list[tuple[Vote, Vote]]) -> tuple[FieldAgreement, ...]:
    fields = defaultdict(list)
    for both in shared:
        fields[both[0].field].append(both)
    return tuple(FieldAgreement(name, _same(fields[name]), _kappa(fields[name])) for name in sorted(fields))


def _same(shared: list[tuple[Vote, Vote]]) -> Estimate:
    return weighted_share((a.document, a.agrees_with(b), 1.0) for a, b in shared)


def _kappa(shared: list[tuple[Vote, Vote]]) -> float | None:
    first, second = Counter(a.action for a, _ in shared), Counter(b.action for _, b in shared)
    by_chance = sum(first[action] * second[action] for action in first) / len(shared) ** 2
    if len(shared) < MIN_SHARED or by_chance == 1:
        return None
    observed = sum(a.agrees_with(b) for a, b in shared) / len(shared)
    return (observed - by_chance) / (1 - by_chance)
