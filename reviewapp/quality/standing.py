"""How one source stands: what its evidence earns it, and what would take that away."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.utils import timezone

from extraction.checks.routing import DEFAULT_THRESHOLD
from extraction.scoring.sample import trust as rules
from extraction.scoring.sample.bounds import CONFIDENCE
from extraction.scoring.sample.planning import Sample
from extraction.scoring.sample.trust import Evidence, Tally, Trial, band_of
from reviewapp.projects import policies
from reviewapp.projects.trust import Trust
from reviewapp.quality.snapshot import Checked, Group, Snapshot
from reviewapp.quality.verdicts import Verdict, by_batch, verdicts_on
from reviewapp.review.models import Answer, Check
from reviewapp.runs.sources import Source
from reviewapp.training.versions import held_out_record

_REMEMBERED = 200  # Right answers.
_STILL_THERE = 0.9  # Trust is looked at again once fewer of those stand verified.
_FEWEST_CORRECTIONS = 10
_RIGHT, _WRONG = Check.Outcome.RIGHT, Check.Outcome.WRONG


@dataclass(frozen=True)
class Standing:
    seen: Snapshot
    source: Source
    max_error: float
    confidence: float = CONFIDENCE
    asked: bool = False  # By an admin, for all of its unseen answers and not only those that wait.

    @property
    def trust(self) -> Trust | None:
        return self.seen.project.policy.trusted.get(self.source.key)

    @property
    def threshold(self) -> float | None:
        """That from which its answers are accepted now, unless one is set by hand."""
        if self.trust and (self.trust.threshold is not None or self.trust.turned):
            return self.trust.threshold
        return DEFAULT_THRESHOLD if self.source.is_proven else None

    @cached_property
    def groups(self) -> list[Group]:
        return [group for group in self.seen.groups if group.source == self.source.key]

    @cached_property
    def checks(self) -> list[Checked]:
        """Those that were drawn at random, since it last had to start again."""
        first, since = (self.trust.first_series, self.trust.since) if self.trust else (1, None)
        own = (check for check in self.seen.checks if check.source == self.source.key)
        return [
            check
            for check in own
            if check.kind != Check.Kind.CORRECTED and self.seen.series_of(check.draw) >= first
            if not (since and check.answered_at and check.answered_at.isoformat() < since)
        ]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """A learned confidence was fitted to these very verdicts, so they say nothing of it."""
        project, since = self.seen.project, self.trust.since if self.trust else None
        return [] if project.policy.scorer else verdicts_on(project, self.source, since)

    @cached_property
    def held_out(self) -> tuple[Tally, set[str]]:
        """A learned model's record in its training, with the labels. It is no use once checks have spoken
        against the model, or under a learned confidence."""
        project, has_turned = self.seen.project, self.trust and self.trust.since
        if self.source.engine != "learned" or has_turned or project.policy.scorer:
            return Tally(), set()
        return held_out_record(project, self.source.version)

    @cached_property
    def evidence(self) -> Evidence:
        evidence = Evidence(
            batches=by_batch(self.verdicts), held_out=self.held_out[0], history=self.seen.sample
        )
        for group in self.groups:
            evidence.unseen[group.band][group.lot] += group.size
            evidence.waiting[group.band] += group.size * (self.asked or not group.is_accepted)
        in_sight = _verified([check.answer for check in self.checks if check.outcome == _RIGHT])
        # An error counts for as long as anything of its lot is left, whatever became of its own document.
        lots = {group.lot for group in self.groups} | {
            own.lot for own in self.checks if own.answer in in_sight
        }
        for check in self.checks:
            evidence.checks.wrong[check.band] += check.outcome == _WRONG and check.lot in lots
            evidence.checks.right[check.band] += check.outcome == _RIGHT and check.answer in in_sight
        return evidence

    @cached_property
    def sample(self) -> Sample:
        return self.seen.sample_at(self.confidence, self.trust.first_series if self.trust else 1)

    def trials(self) -> list[Trial]:
        return list(rules.trials(self.evidence, self.sample, self.seen.unseen, self.max_error))

    def promising_trial(self) -> Trial | None:
        if not any(self.asked or not group.is_accepted for group in self.groups):
            return None
        found = rules.trials(self.evidence, self.sample, self.seen.unseen, self.max_error)
        return next((trial for trial in found if trial.is_promising), None)

    def earned(self) -> Trust | None:
        """At the lowest threshold that the evidence supports."""
        threshold = rules.earned(self.evidence, self.sample, self.max_error)
        if threshold is None:
            return None
        project, pile = self.seen.project, self.evidence.pile(threshold)
        verdicts = [own for own in self.verdicts if band_of(own.confidence) >= threshold]
        on_pile = (own for own in self.seen.checks if own.lot in pile and own.kind != Check.Kind.CORRECTED)
        decided = {own.answer: (own.document, own.is_right) for own in verdicts if own.is_right is not None}
        decided |= {own.answer: (own.document, own.outcome == _RIGHT) for own in on_pile if own.answered_at}
        right = _verified([id for id, (_, is_right) in decided.items() if id and is_right])
        sampled = {id for id, lot in self.seen.lots.items() if lot.is_sampled and id in pile}
        labels = {own.label for own in verdicts if own.is_right} | self.held_out[1]
        labels |= {own.label for own in self.groups if own.lot in sampled}
        meanings, total = policies.meanings(project), sum(group.size for group in self.groups)
        return replace(
            self.trust or Trust("", {}),
            name=self.source.name,
            engines={self.source.engine: self.source.version},
            threshold=threshold,
            max_error=self.max_error,
            confidence=self.confidence,
            asked=self.asked or bool(self.trust and self.trust.asked),
            labels={label: meanings.get(label, []) for label in sorted(labels)},
            settings=policies.bound_settings(project, [self.source.engine]),
            coverage=(pile.total() + len(decided))
            / (total + sum(own.is_right is not None for own in self.verdicts) or 1),
            decisions=len(decided),
            documents=len({document for document, _ in decided.values()}),
            evidence=sorted(right)[:: len(right) // _REMEMBERED + 1],
            last_check=max((check.id for check in self.seen.checks), default=0),
            why="",
            turned=False,
            errors=0,
            former_threshold=None,
        )

    def revised(self) -> Trust | None:
        """What its trust should become, if it should change."""
        trust, turn = self.trust, self._turn()
        if turn and not (trust and trust.turned):
            return self._turned(*turn)
        if trust and trust.errors and not turn:
            return replace(
                trust,
                threshold=trust.former_threshold,
                why="",
                turned=False,
                errors=0,
                since=None,
                first_series=1,
            )
        if (
            trust
            and trust.threshold is not None
            and len(_verified(trust.evidence)) < _STILL_THERE * len(trust.evidence)
        ):
            why = f"The decisions on which the trust in {trust.name} rested were undone, removed or erased."
            return self.earned() or replace(trust, threshold=None, why=why)
        earned, now = self.earned(), self.threshold
        if earned is None or now is None:
            return earned
        assert earned.threshold is not None
        has_new_labels = (
            trust is not None
            and trust.threshold is not None
            and not earned.labels.keys() <= trust.labels.keys()
        )
        if earned.threshold < now or (earned.threshold == now and has_new_labels):
            return replace(earned, labels=(trust.labels if trust else {}) | earned.labels)
        return None

    def _turn(self) -> tuple[int, str] | None:
        """The errors among its accepted answers that show it to be over the limit, with the words for
        that."""
        trust = self.trust or Trust("", {})
        lowest = self.threshold if not trust.turned else trust.former_threshold
        if lowest is None and not self.source.is_proven:
            return None
        lowest = DEFAULT_THRESHOLD if lowest is None else lowest
        own = [
            check
            for check in self.seen.checks
            if check.source == self.source.key and check.id > trust.last_check and check.answered_at
            if check.band >= lowest and self._is_covered(check, trust)
        ]
        drawn = (check.outcome == _WRONG for check in own if check.kind != Check.Kind.CORRECTED)
        if stretch := rules.turn_in(drawn, self.max_error):
            return stretch[0], f"{stretch[0]:,} of its latest {stretch[1]:,} random checks were wrong"
        wrong = sum(check.outcome == _WRONG for check in own)
        accepted = len(own) + sum(group.size for group in self.groups if group.is_accepted)
        if wrong >= _FEWEST_CORRECTIONS and rules.is_over(wrong, accepted, self.max_error):
            return wrong, f"people corrected or rejected {wrong:,} of {accepted:,} accepted answers"
        return None

    def _is_covered(self, check: Checked, trust: Trust) -> bool:
        """The trial of a new label says nothing of those that are trusted."""
        lot = self.seen.lots.get(check.lot)
        return (
            self.source.is_proven
            or check.kind != Check.Kind.DRAWN
            or (lot is not None and lot.label in trust.labels)
        )

    def _turned(self, errors: int, finding: str) -> Trust:
        trust = self.trust or Trust(self.source.name, {self.source.engine: self.source.version})
        limit = f"{self.max_error * 100:g}%"
        why = f"Answers from {trust.name} went back to review: {finding}, and your limit is {limit}."
        return replace(
            trust,
            threshold=None,
            former_threshold=trust.threshold,
            why=why,
            turned=True,
            errors=errors,
            since=timezone.now().isoformat(),
            first_series=self.seen.sample.series + 1,
        )


def _verified(ids: list[int]) -> set[int]:
    return set(
        Answer.objects.filter(id__among=ids, status=Answer.Status.VERIFIED).values_list("id", flat=True)
    )
