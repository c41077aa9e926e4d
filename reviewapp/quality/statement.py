"""The one statement: how many of the answers that stand accepted unseen can be wrong.

It is worked out for each request and never stored, so nothing that shows it can be out of date.
"""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from extraction.scoring.sample import bounds, trust
from extraction.scoring.sample.bounds import Pile, Step
from extraction.scoring.sample.planning import Finding, Plan, Sample, within
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.quality.snapshot import Snapshot
from reviewapp.review.checks import in_front
from reviewapp.review.models import Answer, Check

MIN_CHECKS = 20  # With fewer, no estimate is given.
_UNCHECKED = 0.05  # Nor is one if more of the answers are like none that was checked.
_PATIENCE = 8  # Unasked, it deals so many times the checks that a flawless pile takes.


@dataclass(frozen=True)
class LabelRow:
    name: str
    waiting: int
    unseen: int
    finding: Finding

    @property
    def error(self) -> dict[str, Any]:
        return estimate(self.finding)


@dataclass(frozen=True)
class Statement:
    seen: Snapshot

    @classmethod
    def of(cls, project: Project) -> "Statement":
        return cls(Snapshot.of(project))

    @property
    def max_error(self) -> float:
        return self.seen.project.max_error

    @property
    def count(self) -> int:
        return self.seen.accepted.total()

    @cached_property
    def waiting(self) -> int:
        """The answers that wait for review, which it is not about."""
        tally = counts(self.seen.project.id)
        return sum(tally.of(kind, "needs_review") for kind in Answer.Kind.values)

    @cached_property
    def at_most_wrong(self) -> int | None:
        """None if all of them could be."""
        most = self.seen.sample.most_wrong(self.seen.accepted)
        return None if most == self.count > 0 else most

    @property
    def share(self) -> float:
        return (self.at_most_wrong or 0) / (self.count or 1)

    @property
    def holds(self) -> bool:
        return self.at_most_wrong is not None and self.at_most_wrong <= bounds.allowed(
            self.max_error, self.count
        )

    @cached_property
    def finding(self) -> Finding:
        return self._finding(self.seen.accepted, None)

    @property
    def error(self) -> dict[str, Any]:
        return estimate(self.finding)

    @property
    def is_over(self) -> bool:
        """The checks found so many errors that more of them are unlikely to show the limit to hold."""
        return not self.holds and self._likely_share >= self.max_error

    @property
    def checks_needed(self) -> int:
        """If errors keep turning up as often as they have. Where that would never do, if no more turn up."""
        return min(self._plans[0 if self.is_over else 1].checks, self.count)

    @cached_property
    def queued(self) -> int:
        return in_front(self.seen.project).count()

    @cached_property
    def skipped(self) -> int:
        return sum(self.seen.passed_over[lot] for lot in self.seen.accepted)

    @property
    def plan(self) -> Plan:
        return self._plans[0]

    @property
    def is_within_reach(self) -> bool:
        most = _PATIENCE * trust.checks_for(0, self.max_error, bounds.CONFIDENCE)
        return not self.is_over and self.checks_needed <= min(most, self.count / 3)

    @cached_property
    def labels(self) -> list[LabelRow]:
        """Links and attributes have rows too, once one of them stands accepted."""
        tally, piles = counts(self.seen.project.id), dict[str, Counter[int]]()
        waiting = sum((tally.by_label(kind, "needs_review") for kind in Answer.Kind.values), Counter[str]())
        for name in self.seen.project.labels.values_list("name", flat=True):
            piles[name] = Counter()
        for group in sorted(self.seen.groups, key=lambda group: group.label):
            if group.is_accepted:
                piles.setdefault(group.label, Counter())[group.lot] += group.size
        return [
            LabelRow(name, waiting[name], pile.total(), self._finding(pile, name))
            for name, pile in piles.items()
        ]

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("count", "at_most_wrong", "checks_needed")}

    @cached_property
    def _likely_share(self) -> float:
        return self.seen.sample.finding(self.seen.accepted).likely_share(self.max_error)

    @cached_property
    def _plans(self) -> tuple[Plan, Plan]:
        seen = self.seen
        return seen.sample.plans(within(self.max_error), seen.accepted, seen.unseen, self._likely_share)

    @cached_property
    def _with_skipped(self) -> Sample:
        """For the estimates. Reviewers skip what is hard, so without those they would flatter."""
        sample = self.seen.sample
        return Sample([*sample.steps, Step(sample.series, wrong=self.seen.passed_over)])

    def _finding(self, pile: Pile, label: str | None) -> Finding:
        """Once every accepted answer has been checked, the spot checks speak of those that were."""
        if not pile:
            spotted = (
                own for own in self.seen.checks if own.kind == Check.Kind.SPOT and own.lot in self.seen.lots
            )
            pile = Counter(own.lot for own in spotted if label in (None, self.seen.lots[own.lot].label))
        return self._with_skipped.finding(pile)


def estimate(finding: Finding) -> dict[str, Any]:
    from extraction.scoring.metrics.estimates import Estimate, with_interval  # It needs SciPy.

    if finding.checks < MIN_CHECKS or finding.unknown > _UNCHECKED:
        return asdict(Estimate(count=finding.checks))
    return asdict(with_interval(finding.share, finding.size, finding.checks))


def proof(seen: Snapshot, sample: Sample, pile: Pile) -> dict[str, Any]:
    """What an auditor needs to work a bound out again: see reviewapp.audit.recount."""
    kept = (
        own for own in seen.checks if own.kind != Check.Kind.CORRECTED and own.outcome == Check.Outcome.RIGHT
    )
    return {
        "at": seen.sequence,
        "confidence": sample.confidence,
        "pile": sorted(pile.items()),
        "steps": [step.as_json() for step in sample.steps],
        "right": [check.answer for check in kept],
    }
