"""How many unseen answers can be wrong, given the checks so far.

Answers come in *lots*. Each draw from a lot adds to the *exposure* of all its answers: about their chance of
having been drawn. Wrong answers cannot gather much exposure between them without some being found, and that
limits how many there are in any *pile*, which is some of the answers of some lots.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from itertools import pairwise
from typing import Any

from extraction.errors import InputError

CONFIDENCE = 0.95
NO_LOT = 0  # That of the answers which no draw has had a chance to reach.

Pile = Mapping[int, int]  # How many of its answers are in each lot.

# Stakes on "few errors will be found", with their weights. A high one wins fastest if none is.
_STAKES = ((0.85, 0.6), (0.55, 0.25), (0.3, 0.1), (0.12, 0.04), (0.04, 0.01))
_FIRST_SERIES = 0.8  # Its share of the risk.
_KEPT = 30  # Moments of each series. Leaving one out can only weaken a bound.


@dataclass(frozen=True)
class Step:
    """A draw, or the spot checks that followed it. All but `series` is by lot."""

    series: int
    exposure: dict[int, float] = field(default_factory=dict)  # What it added.
    right: Counter[int] = field(default_factory=Counter)
    wrong: Counter[int] = field(default_factory=Counter)
    waiting: Counter[int] = field(default_factory=Counter)
    missed: Counter[int] = field(default_factory=Counter)  # Skipped, or gone before anyone answered.
    corrected: Counter[int] = field(default_factory=Counter)  # Found wrong meanwhile, without being drawn.

    def as_json(self) -> dict[str, Any]:
        by_lot = {own.name: getattr(self, own.name) for own in fields(self)[1:]}
        return {"series": self.series} | {name: sorted(lots.items()) for name, lots in by_lot.items() if lots}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Step":
        tallies = (Counter(dict(data.get(own.name, ()))) for own in fields(cls)[2:])
        return cls(data["series"], dict(data.get("exposure", ())), *tallies)


@dataclass(frozen=True)
class Limit:
    """At one moment of a series, the wrong answers had no more than `budget` of exposure between them."""

    series: int
    budget: float
    exposure: Mapping[int, float]
    unanswered: Mapping[int, int]

    def most_wrong(self, pile: Pile) -> int:
        """At worst, the wrong answers are the least exposed ones."""
        left, wrong = self.budget, 0
        for lot in sorted(pile, key=lambda lot: self.exposure.get(lot, 0.0)):
            exposure = self.exposure.get(lot, 0.0)
            hidden = min(pile[lot], math.floor(left / exposure)) if exposure else pile[lot]
            left = max(left - hidden * exposure, 0.0)
            wrong += hidden
        return min(wrong + sum(self.unanswered.get(lot, 0) for lot in pile), sum(pile.values()))


def check_target(max_error: float, confidence: float = CONFIDENCE) -> None:
    if not 0.0001 <= max_error < 1:
        raise InputError(f"The error rate is a share from 0.0001 to under 1, such as 0.02, not {max_error}.")
    if not 0.5 <= confidence < 1:
        raise InputError(f"The confidence is a share from 0.5 to under 1, such as 0.95, not {confidence}.")


def allowed(max_error: float, count: int) -> int:
    """How many of so many answers may be wrong."""
    return math.floor(round(max_error * count, 6))


def risk_of(series: int, confidence: float = CONFIDENCE) -> float:
    """The shares of all series add up to the whole risk, so starting afresh is never free."""
    share = _FIRST_SERIES if series == 1 else (1 - _FIRST_SERIES) / (series * (series - 1))
    return (1 - confidence) * share


@lru_cache(maxsize=4096)
def budget(errors: int, risk: float) -> float:
    """The most exposure that wrong answers can have gathered while only `errors` of them were found.

    With more, the stakes would have grown to 1 / `risk`, which ever happens with a chance of `risk` at most.
    """

    def has_won(exposure: float) -> bool:
        logs = [
            math.log(weight) + stake * exposure + errors * math.log1p(-stake) for stake, weight in _STAKES
        ]
        return max(logs) + math.log(sum(math.exp(one - max(logs)) for one in logs)) >= -math.log(risk)

    return lowest(has_won, 0.0, 4 * errors - 4 * math.log(risk) + 4)


def lowest(is_enough: Callable[[float], bool], low: float, high: float) -> float:
    """By bisection. `high` is taken to be enough."""
    for _ in range(22):
        middle = (low + high) / 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def limits_of(steps: Sequence[Step], confidence: float = CONFIDENCE) -> list[Limit]:
    """All that the steps show. A check that nobody has answered counts as an error."""
    limits = []
    for series in sorted({step.series for step in steps}):
        own = [index for index, step in enumerate(steps) if step.series == series]
        # A step with nothing against it only strengthens what was known before it.
        ends = [index for index, after in pairwise(own) if _errors(steps[after])]
        kept, errors, known = {*ends[-_KEPT:], own[-1]}, 0, 0.0
        exposure: dict[int, float] = defaultdict(float)
        unanswered = Counter[int]()
        for index in own:
            step = steps[index]
            errors += _errors(step)
            unanswered.update(step.waiting)
            unanswered.update(step.missed)
            for lot, added in step.exposure.items():
                exposure[lot] += added
            known += sum(count * exposure[lot] for lot, count in step.corrected.items())
            most = budget(errors, risk_of(series, confidence)) if index in kept else 0.0
            if most and known + _found_later(exposure, steps[index + 1 :]) <= most:
                limits.append(Limit(series, most, dict(exposure), dict(unanswered)))
    return limits


def most_wrong(pile: Pile, limits: Sequence[Limit]) -> int:
    """All limits hold together, so a pile may be bounded whole, or in parts that are then added up."""
    pile = {lot: count for lot, count in pile.items() if count > 0}
    limits = [limit for limit in limits if any(limit.exposure.get(lot) for lot in pile)]

    def whole(part: Pile) -> int:
        return min((limit.most_wrong(part) for limit in limits), default=sum(part.values()))

    if len(limits) < 2:
        return whole(pile)
    tightest = _tightest(pile, limits)

    def in_parts(name: Callable[[Limit], Hashable]) -> int:
        parts: dict[Hashable, dict[int, int]] = defaultdict(dict)
        for lot, count in pile.items():
            parts[name(tightest[lot])][lot] = count
        return sum(map(whole, parts.values()))

    return min(whole(pile), in_parts(id), in_parts(lambda limit: limit.series))


def most_useful(pile: Pile, limits: Sequence[Limit]) -> list[Limit]:
    """Those that bound the pile, or one of its lots, best. A long history has hundreds of others."""
    whole = sorted(limits, key=lambda limit: limit.most_wrong(pile))[:1]
    return list({id(limit): limit for limit in (*whole, *_tightest(pile, limits).values())}.values())


def _tightest(pile: Pile, limits: Sequence[Limit]) -> dict[int, Limit]:
    if not limits:
        return {}
    return {lot: max(limits, key=lambda one: one.exposure.get(lot, 0.0) / one.budget) for lot in pile}


def _errors(step: Step) -> int:
    return step.wrong.total() + step.waiting.total() + step.missed.total()


def _found_later(exposure: Mapping[int, float], later: Sequence[Step]) -> float:
    """About how much of this exposure was that of wrong answers, to judge by what came to light afterwards.

    It lets later knowledge count against a limit. Nothing ever counts for one but its own checks.
    """
    since: dict[int, float] = defaultdict(float)
    wrong, corrected = Counter[int](), Counter[int]()
    for step in later:
        wrong.update(step.wrong)
        corrected.update(step.corrected)
        for lot, added in step.exposure.items():
            since[lot] += added
    drawn = sum(
        n * exposure[lot] / max(since[lot], exposure[lot]) for lot, n in wrong.items() if exposure.get(lot)
    )
    return drawn + sum(count * exposure.get(lot, 0.0) for lot, count in corrected.items())
