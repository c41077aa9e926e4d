"""Which checks to draw next, and how often the checks so far found a pile wrong."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from extraction.scoring.sample import bounds
from extraction.scoring.sample.bounds import CONFIDENCE, Limit, Pile, Step

MOST_CHECKS = 20_000  # Of one draw.

# Whether it is enough that at most so many are wrong, of so many still unseen, after so many more checks.
Goal = Callable[[int, int, int], bool]

_WORTH_A_FRESH_START = 0.8  # A new series has to save a fifth of the checks.
_LEAST_EXPOSURE, _WHOLE = 1e-9, 25.0
# In a small pile, checks use up the unseen answers so fast that a goal is met and lost again. So these levels
# are tried in turn.
_LEVELS = [0.2 * 1.05**step for step in range(60)]


@dataclass(frozen=True)
class Plan:
    """A draw. Each group of lots is drawn from as one."""

    series: int
    groups: Sequence[
        tuple[Sequence[int], int, float]
    ]  # Its lots, the checks, and the exposure that they add.
    waiting: int  # Earlier checks that must be answered too.

    @property
    def new(self) -> int:
        return sum(count for _, count, _ in self.groups)

    @property
    def checks(self) -> int:
        return self.new + self.waiting


@dataclass(frozen=True)
class Finding:
    """How often checks found a pile wrong. Each stands for the answers that were as exposed as it was."""

    right: int
    wrong: int
    share: float  # Of the answers that are like some that were checked.
    size: float  # That of the even sample which would say as much.
    unknown: float  # The share of the pile that is like none.

    @property
    def checks(self) -> int:
        return self.right + self.wrong

    def likely_share(self, max_error: float) -> float:
        """For planning. It leans towards none, so that a few early errors do not end all hope."""
        return self.share * (1 - self.unknown) * self.size / (self.size + 2 / max_error)


def within(max_error: float) -> Goal:
    return lambda wrong, unseen, _: wrong <= bounds.allowed(max_error, unseen)


@dataclass(frozen=True)
class Sample:
    steps: Sequence[Step]  # In the order in which they were drawn.
    confidence: float = CONFIDENCE

    @cached_property
    def limits(self) -> list[Limit]:
        return bounds.limits_of(self.steps, self.confidence)

    @property
    def series(self) -> int:
        """The one that is running."""
        return self.steps[-1].series if self.steps else 1

    def most_wrong(self, pile: Pile) -> int:
        return bounds.most_wrong(pile, self.limits)

    def meets(self, goal: Goal, pile: Pile) -> bool:
        return goal(self.most_wrong(pile), sum(pile.values()), 0)

    def finding(self, pile: Pile) -> Finding:
        whole, alike = self._whole, defaultdict[float, list[int]](list)
        for lot in (lot for lot, count in pile.items() if count):
            alike[round(whole.exposure.get(lot, 0.0), 9)].append(lot)
        strata = [
            [sum(tally[lot] for lot in lots) for tally in (pile, whole.right, whole.wrong)]
            for lots in alike.values()
        ]
        checked = [(count, right, wrong) for count, right, wrong in strata if right + wrong]
        known = sum(count for count, _, _ in checked)
        if not known:
            return Finding(0, 0, 0.0, 0.0, 1.0)
        return Finding(
            sum(right for _, right, _ in checked),
            sum(wrong for _, _, wrong in checked),
            sum(count * wrong / (right + wrong) for count, right, wrong in checked) / known,
            known**2 / sum(count**2 / (right + wrong) for count, right, wrong in checked),
            1 - known / sum(pile.values()),
        )

    def plans(self, goal: Goal, pile: Pile, unseen: Pile, share: float) -> tuple[Plan, Plan]:
        """The draw that meets the goal if no more are wrong, and the one that does if `share` of them are.

        A draw reaches whole lots, so `unseen` gives all that each of them holds.
        """
        if self.meets(goal, pile):
            return Plan(self.series, (), 0), Plan(self.series, (), 0)
        going_on, afresh = (self._plan(goal, pile, unseen, self.series + step, share) for step in (0, 1))
        likely = afresh if afresh.checks < _WORTH_A_FRESH_START * going_on.checks else going_on
        return self._plan(goal, pile, unseen, likely.series, 0.0) if share else likely, likely

    @cached_property
    def _whole(self) -> Step:
        return _sum_of(self.steps, 0)

    def _plan(self, goal: Goal, pile: Pile, unseen: Pile, series: int, share: float) -> Plan:
        """Raise the pile's lots to one level of exposure, the lowest that will do."""
        so_far = _sum_of([step for step in self.steps if step.series == series], series)
        waiting, risk = so_far.waiting.total(), bounds.risk_of(series, self.confidence)
        alike: dict[float, list[int]] = defaultdict(list)
        for lot in (lot for lot, count in pile.items() if count):
            alike[round(so_far.exposure.get(lot, 0.0), 12)].append(lot)
        sizes = {level: sum(unseen[lot] for lot in lots) for level, lots in alike.items()}
        inside = {level: sum(pile[lot] for lot in lots) / sizes[level] for level, lots in alike.items()}
        left = {lot: max(count - so_far.waiting[lot], 0) for lot, count in pile.items()}
        known = bounds.most_useful(pile, self.limits)
        answered = sum(pile.values()) - sum(left.values())

        def counts(level: float) -> dict[float, int]:
            return {own: checks_to_add(level - own, size) for own, size in sizes.items() if own < level}

        def is_enough(log_level: float) -> bool:
            level = math.exp(log_level)
            drawn = counts(level)
            errors = (
                so_far.wrong.total() + so_far.missed.total() + round(share * (sum(drawn.values()) + waiting))
            )
            exposure = {lot: max(own, level) for own, lots in alike.items() for lot in lots}
            then = Limit(series, bounds.budget(errors, risk), exposure, so_far.missed)
            checked = min(round(sum(count * inside[own] for own, count in drawn.items())), sum(left.values()))
            rest = sum(left.values()) - checked
            return goal(min(bounds.most_wrong(left, [*known, then]), rest), rest, checked + answered)

        if is_enough(math.log(_LEAST_EXPOSURE)) and waiting:
            return Plan(series, (), waiting)
        highest = next((level for level in map(math.log, _LEVELS) if is_enough(level)), math.log(_WHOLE))
        # A little more, since exposure is rounded and added up in another order when the bound is worked out.
        level = math.exp(bounds.lowest(is_enough, math.log(_LEAST_EXPOSURE), highest)) * (1 + 1e-6)
        return Plan(series, [(alike[own], n, level - own) for own, n in counts(level).items()], waiting)


def checks_to_add(exposure: float, size: int) -> int:
    """Each check adds 1 / the number left, which is no less than log((that number + 1) / that number)."""
    return min(math.ceil((size + 1) * -math.expm1(-exposure)), size)


def in_line(groups: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    """Each drawn answer with the number of its group. The groups take turns, each as often as its share."""
    turns = [
        ((place + 0.5) / len(drawn), at, id)
        for at, drawn in enumerate(groups)
        for place, id in enumerate(drawn)
    ]
    return [(id, at) for _, at, id in sorted(turns)]


def exposure_from(checks: int, size: int) -> float:
    """The least that so many checks add."""
    return -math.log1p(-checks / (size + 1))


def _sum_of(steps: Sequence[Step], series: int) -> Step:
    total = Step(series)
    for step in steps:
        for lot, added in step.exposure.items():
            total.exposure[lot] = total.exposure.get(lot, 0.0) + added
        for name in ("right", "wrong", "waiting", "missed"):
            getattr(total, name).update(getattr(step, name))
    return total


def merged(piles: Sequence[Mapping[int, int]]) -> Counter[int]:
    total = Counter[int]()
    for pile in piles:
        total.update(pile)
    return total
