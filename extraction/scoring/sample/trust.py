"""From which confidence a source's answers may be accepted unseen.

Trust is a choice of routing, and promises nothing: the statement covers an answer only once its lot is
sampled.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from extraction.scoring.sample import bounds
from extraction.scoring.sample.bounds import Pile
from extraction.scoring.sample.planning import MOST_CHECKS, Goal, Plan, Sample, merged

# A band is the confidences from one threshold up to the next. Answers with no confidence come last.
UNSCORED, DOUBTED = 0.0, -1.0
THRESHOLDS = (0.99, 0.98, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, UNSCORED)

_FIRST_STEP = 1 / 3  # Of what waits. A trial goes from the top down, and tries so much at a time.
# A trial is begun if it looks like taking at most so many times a flawless one, or this share of what waits.
_SHORT, _LONG = 6, 0.25
_OF_THE_RISK = 0.6  # For a pile that is too small for its unseen rest to hold the limit.
_WITH_ROOM = 0.8  # Of the limit, for the share of errors that all of a source's answers seem to have.
_WORSE = (1.5, 2, 4)  # The multiples of the limit for which spot checks watch.
_ALARM = math.log(200)


def band_of(confidence: float | None) -> float:
    """An answer that its own source thinks more likely wrong than right is DOUBTED, and never trusted."""
    if confidence is None:
        return UNSCORED
    return next((threshold for threshold in THRESHOLDS[:-1] if confidence >= threshold), DOUBTED)


@dataclass
class Tally:
    """Verdicts on a source's answers, by band."""

    right: Counter[float] = field(default_factory=Counter)
    wrong: Counter[float] = field(default_factory=Counter)
    undecided: Counter[float] = field(default_factory=Counter)

    def from_threshold(self, threshold: float) -> tuple[int, int, int]:
        return _above(self.right, threshold), _above(self.wrong, threshold), _above(self.undecided, threshold)

    def add(self, band: float, is_right: bool | None, count: int = 1) -> None:
        {True: self.right, False: self.wrong, None: self.undecided}[is_right][band] += count


@dataclass
class Evidence:
    """What is known of one source."""

    unseen: dict[float, Counter[int]] = field(
        default_factory=lambda: defaultdict(Counter)
    )  # By band and lot.
    waiting: Counter[float] = field(default_factory=Counter)  # Those of them that wait, by band.
    checks: Tally = field(default_factory=Tally)  # Those that were drawn at random.
    batches: list[Tally] = field(default_factory=list)  # All verdicts, in groups that owe nothing to them.
    held_out: Tally = field(default_factory=Tally)  # A learned model's, where it was trained without them.
    history: Sample = field(default_factory=lambda: Sample([]))  # With what no longer speaks for it.

    def pile(self, threshold: float) -> Counter[int]:
        return merged([lots for band, lots in self.unseen.items() if band >= threshold])

    def decided_in_full(self, threshold: float) -> tuple[int, int]:
        """The right and the wrong answers of the batches in which none from this threshold on is
        undecided."""
        tallies = [batch.from_threshold(threshold) for batch in self.batches]
        whole = [(right, wrong) for right, wrong, undecided in tallies if not undecided]
        drawn = _above(self.checks.wrong, threshold)  # Those outlast an erasure.
        return sum(right for right, _ in whole), max(sum(wrong for _, wrong in whole), drawn)

    def size(self, band: float) -> int:
        """Its answers in the band, decided or not."""
        tallies = (tally for batch in self.batches for tally in (batch.right, batch.wrong, batch.undecided))
        return sum(tally[band] for tally in tallies) if self.batches else self.unseen[band].total()

    def verdicts(self, band: float) -> tuple[int, int]:
        """However they came about. They may steer a trial, and prove nothing."""
        right = max(self.checks.right[band], sum(batch.right[band] for batch in self.batches))
        return right, max(self.checks.wrong[band], sum(batch.wrong[band] for batch in self.batches))


@dataclass(frozen=True)
class Trial:
    threshold: float
    plan: Plan  # What to draw now.
    likely: int  # The checks that it will take, if they go on as they have.
    is_promising: bool


def earned(evidence: Evidence, sample: Sample, max_error: float) -> float | None:
    """The lowest threshold that the evidence supports."""
    return next((t for t in reversed(THRESHOLDS) if _supports(evidence, sample, max_error, t)), None)


def trials(evidence: Evidence, sample: Sample, unseen: Pile, max_error: float) -> Iterator[Trial]:
    """The trials that could let waiting answers be accepted, the most sensible first."""
    bands = [band for band in THRESHOLDS if evidence.waiting[band]]
    enough = _FIRST_STEP * _above(evidence.waiting, UNSCORED)
    first = next((at for at, band in enumerate(bands) if _above(evidence.waiting, band) >= enough), 0)
    for threshold in (*bands[first::-1], *bands[first + 1 :]):
        trial = trial_at(threshold, evidence, sample, unseen, max_error)
        if trial.plan.checks:
            yield trial


def trial_at(threshold: float, evidence: Evidence, sample: Sample, unseen: Pile, max_error: float) -> Trial:
    pile, goal = evidence.pile(threshold), _goal(evidence, sample, max_error, threshold)
    by_lot = (own.finding(pile).likely_share(max_error) for own in (sample, evidence.history))
    share = max(*by_lot, _likely_share(evidence, max_error, threshold))
    plan, likely = sample.plans(goal, pile, unseen, share)
    waiting, short = _above(evidence.waiting, threshold), _SHORT * checks_for(0, max_error, sample.confidence)
    pays = likely.checks < min(waiting, max(short, _LONG * waiting), MOST_CHECKS)
    is_sound = share < max_error and _looks_sound(evidence, max_error, threshold, leeway=2 / max_error)
    return Trial(threshold, plan, likely.checks, pays and is_sound)


def checks_for(errors: int, max_error: float, confidence: float) -> int:
    """How many verdicts on a fair choice of answers show a share of errors to be within the limit."""
    return math.ceil(bounds.budget(errors, 1 - confidence) / max_error)


def turn_in(are_wrong: Iterable[bool], max_error: float) -> tuple[int, int] | None:
    """The errors and the checks of the first stretch that shows the limit to be broken, if there is one.

    It looks at every stretch (Page's test), so that a long clean record cannot hide a fresh change.
    """
    stretches = dict.fromkeys(_worse_shares(max_error), (0, 0))
    for is_wrong in are_wrong:
        for share, (wrong, checks) in stretches.items():
            wrong, checks = wrong + is_wrong, checks + 1
            odds = _log_odds(share, max_error, wrong, checks)
            if odds >= _ALARM:
                return wrong, checks
            stretches[share] = (wrong, checks) if odds > 0 else (0, 0)
    return None


def is_over(wrong: int, count: int, max_error: float) -> bool:
    """Whether so many errors among so many answers show the limit to be broken."""
    return any(_log_odds(share, max_error, wrong, count) >= _ALARM for share in _worse_shares(max_error))


def _supports(evidence: Evidence, sample: Sample, max_error: float, threshold: float) -> bool:
    in_band, pile = sample.finding(evidence.unseen.get(threshold, {})), evidence.pile(threshold)
    right, wrong = evidence.verdicts(threshold)
    right += in_band.right + evidence.held_out.right[threshold]
    if right <= wrong + in_band.wrong + evidence.held_out.wrong[threshold]:
        return False  # Others' good record must not carry a band.
    is_met = bool(pile) and sample.meets(_goal(evidence, sample, max_error, threshold), pile)
    if is_met and _looks_sound(evidence, max_error, threshold, leeway=0):
        return True
    if sample.finding(pile).likely_share(max_error) > max_error:
        return False
    right, wrong = evidence.decided_in_full(threshold)
    if right + wrong >= checks_for(wrong, max_error, sample.confidence):
        return True
    # A version has one record from its training, which never grows. So it needs no test that allows for that.
    right, wrong = _as_if_even(evidence.held_out, threshold)
    has_room = wrong <= _WITH_ROOM * max_error * (right + wrong)
    return has_room and _chance_of_so_few(right, wrong, max_error) <= 1 - sample.confidence


def _chance_of_so_few(right: int, wrong: int, share: float) -> float:
    """Of no more errors than these, if that share of all answers were wrong."""
    count = right + wrong
    ways = (
        math.lgamma(count + 1) - math.lgamma(n + 1) - math.lgamma(count - n + 1) for n in range(wrong + 1)
    )
    return sum(
        math.exp(log + n * math.log(share) + (count - n) * math.log1p(-share)) for n, log in enumerate(ways)
    )


def _as_if_even(tally: Tally, threshold: float) -> tuple[int, int]:
    """People may have decided more of one band than of another. These are the right and the wrong answers of
    an even sample that would say as much."""
    total = errors = spread = 0.0
    for band in (band for band in THRESHOLDS if band >= threshold):
        decided = tally.right[band] + tally.wrong[band]
        size = decided + tally.undecided[band]
        total += size
        errors += size * tally.wrong[band] / decided if decided else size
        spread += size**2 / (decided or 1)
    checks = round(total**2 / spread) if total else 0
    wrong = math.ceil(round(checks * errors / total, 6)) if total else 0
    return checks - wrong, wrong


def _looks_sound(evidence: Evidence, max_error: float, threshold: float, leeway: float) -> bool:
    """Whether later documents would seem to hold the limit too. What is unseen may flatter a source, once
    people have decided most of its less confident answers. `leeway` is so many right answers, taken on
    faith."""
    bands = [band for band in THRESHOLDS if band >= threshold]
    sizes = {band: evidence.size(band) for band in bands}
    total, expected = sum(sizes.values()) or 1, 0.0
    for band, size in sizes.items():
        drawn = evidence.history.finding(evidence.unseen.get(band, {}))
        right, wrong = max(evidence.verdicts(band), (drawn.right, drawn.wrong), key=sum)
        expected += wrong and size * wrong / (right + wrong + leeway * size / total)
    return expected <= _WITH_ROOM * max_error * total


def _goal(evidence: Evidence, sample: Sample, max_error: float, threshold: float) -> Goal:
    """The unseen answers hold the limit. Those of a small pile may hold it together with its checks."""
    right, wrong, _ = evidence.checks.from_threshold(threshold)
    needed = checks_for(wrong, max_error, 1 - _OF_THE_RISK * (1 - sample.confidence))

    def is_met(most_wrong: int, unseen: int, more: int) -> bool:
        checks = right + wrong + more
        with_checks = checks >= needed and most_wrong + wrong <= bounds.allowed(max_error, unseen + checks)
        return with_checks or most_wrong <= bounds.allowed(max_error, unseen)

    return is_met


def _likely_share(evidence: Evidence, max_error: float, threshold: float) -> float:
    sizes = {band: lots.total() for band, lots in evidence.unseen.items() if band >= threshold}
    total, expected = sum(sizes.values()) or 1, 0.0
    for band, size in sizes.items():
        right, wrong = evidence.verdicts(band)
        expected += wrong and size * wrong / (right + wrong + 2 / max_error * size / total)
    return expected / total


def _above(by_band: Mapping[float, int], threshold: float) -> int:
    return sum(count for band, count in by_band.items() if band >= threshold)


def _worse_shares(max_error: float) -> list[float]:
    return [min(factor * max_error, (1 + max_error) / 2) for factor in _WORSE]


def _log_odds(share: float, max_error: float, wrong: int, count: int) -> float:
    return wrong * math.log(share / max_error) + (count - wrong) * math.log((1 - share) / (1 - max_error))
