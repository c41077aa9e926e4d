"""When an inspection stops: a sequential test on a sample drawn without replacement from a closed list.

It needs only the standard library, so that an auditor can follow it. docs/reference/inspections.md has the
formulas.
"""

import hashlib
import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

# How the risk of one inspection is shared among all that it may say.
WHOLE_PILE = 0.8
NARROWER_PILES = 0.1
REPEATS = 0.1

MOST_CHECKS = 20_000
_PATIENCE = 8  # It gives up after this many times the checks that a flawless pile takes.
_FUTILE = 50  # A pile at a quarter of the limit is given up in one of this many inspections, at most.


class Answer(StrEnum):
    """What is known of one drawn member of the pile."""

    RIGHT = "right"
    WRONG = "wrong"
    LOST = "lost"  # It was erased or replaced before anyone checked it, so it counts as wrong.
    WAITING = "waiting"


@dataclass(frozen=True, slots=True)
class Standing:
    state: str  # open, passed or failed.
    through: int  # The draws that settled it or, while it is open, that will if no more are wrong.


@dataclass(frozen=True)
class StoppingRule:
    population: int
    max_error: float
    risk: float
    tuned_for: float  # The limit that was asked for when the sample was drawn. Any other can be tested too.
    most_checks: int

    @classmethod
    def fresh(cls, population: int, max_error: float, risk: float) -> "StoppingRule":
        """The rule for a sample that is still to be drawn."""
        flawless = math.log(risk) / (math.log1p(-max_error) - math.log1p(-max_error / 5))
        most = min(population, math.ceil(_PATIENCE * flawless), MOST_CHECKS)
        return cls(population, max_error, risk, max_error, most)

    @cached_property
    def allowed(self) -> int:
        """The most members of the pile that may be wrong."""
        return math.floor(Fraction(str(self.max_error)) * self.population)

    @cached_property
    def passes_at(self) -> list[int]:
        """The checks that it takes to pass with no wrong one, with one, and so on. Past its end, none do."""
        table: list[int] = []
        for checks in range(1, self.most_checks + 1):
            while self.refutes(self.allowed + 1, checks, len(table)):
                table.append(checks)
        return table

    def evidence(self, supposed: int, checks: int, wrong: int) -> float:
        """The log of how much likelier the sample is under a fixed mixture of error rates than it is if
        `supposed` members are wrong. If that many are, it ever reaches 1 / risk with a chance of `risk`."""
        right = checks - wrong
        if right > self.population - supposed:
            return math.inf
        supposing = (
            _falling(supposed, wrong)
            + _falling(self.population - supposed, right)
            - _falling(self.population, checks)
        )
        terms = [
            math.log(0.8) + _at_rate(self.tuned_for / 5, checks, wrong),
            math.log(0.1) + _at_rate(self.tuned_for / 2, checks, wrong),
            math.log(0.1) + math.lgamma(wrong + 1) + math.lgamma(right + 1) - math.lgamma(checks + 2),
        ]
        largest = max(terms)
        return largest + math.log(sum(math.exp(term - largest) for term in terms)) - supposing

    def refutes(self, supposed: int, checks: int, wrong: int) -> bool:
        """Whether the sample shows that fewer than `supposed` members are wrong."""
        looks_better = wrong * self.population < supposed * checks
        return looks_better and self.evidence(supposed, checks, wrong) >= -math.log(self.risk)

    def is_futile(self, checks: int, wrong: int) -> bool:
        if wrong >= len(self.passes_at):
            return True
        odds = _at_rate(self.max_error, checks, wrong) - _at_rate(self.max_error / 4, checks, wrong)
        return odds >= math.log(_FUTILE)

    def standing(self, answers: Sequence[Answer]) -> Standing:
        """`answers` are in the order of the draw. One that is missing can delay a pass, never hasten it."""
        bad = waiting = 0
        futile_at = None
        for checks, answer in enumerate(answers, 1):
            bad += answer in (Answer.WRONG, Answer.LOST)
            waiting += answer == Answer.WAITING
            at_worst = bad + waiting
            if at_worst < len(self.passes_at) and checks >= self.passes_at[at_worst]:
                return Standing("passed", checks)
            if futile_at is None and answer in (Answer.WRONG, Answer.LOST) and self.is_futile(checks, bad):
                futile_at = checks
        if futile_at or not self.passes_at:
            return Standing("failed", futile_at or 0)
        return Standing("open", self.passes_at[bad])

    def supported(self, checks: int, wrong: int) -> float | None:
        """The tightest limit that this sample supports, rounded up to two digits. None if there is none."""
        if not self.refutes(self.population, checks, wrong):
            return None
        low, high = wrong, self.population  # The first count that is refuted is above `low`.
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self.refutes(middle, checks, wrong) else (middle, high)
        share = max(Fraction(high - 1, self.population), Fraction(1, 10_000))
        scale = 10 ** (1 - math.floor(math.log10(share)))
        limit = math.ceil(share * scale) / scale
        return limit if limit < 1 else None


def risk_of(confidence: float, repeats: int) -> float:
    """The risk that an inspection may spend. Repeats on an unchanged pile share a part of the first one's."""
    risk = 1 - confidence
    return round(risk * REPEATS / (repeats * (repeats + 1)) if repeats else risk, 12)


def drawn(seed: str, members: Iterable[int], count: int) -> list[int]:
    """The first `count` members in the random order that `seed` stands for."""
    return heapq.nsmallest(count, members, key=lambda one: hashlib.sha256(f"{seed}:{one}".encode()).digest())


def _falling(start: int, steps: int) -> float:
    """The log of start × (start - 1) × …, with `steps` factors."""
    return math.lgamma(start + 1) - math.lgamma(start - steps + 1)


def _at_rate(rate: float, checks: int, wrong: int) -> float:
    return wrong * math.log(rate) + (checks - wrong) * math.log1p(-rate)
