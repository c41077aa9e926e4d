"""Setting the policy at an admin's word: by the trust that the source in use has earned, or by hand."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from django.db import transaction

from extraction.errors import InputError
from extraction.scoring.confidence import fit
from extraction.scoring.metrics.trade_offs import trade_off
from extraction.scoring.sample import trust as rules
from extraction.scoring.sample.bounds import check_target
from extraction.scoring.sample.planning import MOST_CHECKS, Plan
from extraction.scoring.sample.trust import UNSCORED, Trial
from extraction.scoring.weights import Case
from reviewapp.accounts.models import User
from reviewapp.errors import ConflictError
from reviewapp.operations.work import Work
from reviewapp.projects import policies, setup
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.trust import Trust
from reviewapp.quality import drawing, population
from reviewapp.quality.observations import examples_of
from reviewapp.quality.snapshot import Snapshot
from reviewapp.quality.standing import Standing
from reviewapp.review.models import Draw
from reviewapp.runs import rerouting
from reviewapp.runs.router import Router
from reviewapp.runs.sources import Source, sources_in_use, sources_of


@dataclass(frozen=True)
class Preview:
    """What the source in use has earned under a limit. Of a run's several, it is the one with most
    answers."""

    seen: Snapshot
    max_error: float
    confidence: float

    @cached_property
    def standing(self) -> Standing:
        project = self.seen.project
        known = sources_of(project)
        sources = [known[source.key] for source in sources_in_use(project)] or [Source(0, "", "")]
        standings = [Standing(self.seen, own, self.max_error, self.confidence, asked=True) for own in sources]
        return max(standings, key=lambda own: sum(group.size for group in own.groups) + len(own.verdicts))

    @cached_property
    def trust(self) -> Trust | None:
        return self.standing.earned()

    @cached_property
    def trial(self) -> Trial | None:
        trials = self.standing.trials()
        return next((trial for trial in trials if trial.is_promising), trials[-1] if trials else None)

    @property
    def plan(self) -> Plan | None:
        is_wanted = self.trust is None and self.trial is not None and self.trial.plan.new <= MOST_CHECKS
        return self.trial.plan if self.trial and is_wanted else None

    def as_json(self) -> dict[str, Any]:
        scorer = self.seen.project.policy.scorer
        found = {"max_error": self.max_error, "confidence": self.confidence, "trade_off": self._trade_off()}
        found |= {"certified": self.trust is not None, "score": (scorer or {}).get("kind", "raw")}
        if self.trust is None:
            return found | self._shortfall()
        granted = {
            name: self.trust.certificate[name] for name in ("threshold", "coverage", "documents", "labels")
        }
        granted |= {"evidence": self.trust.decisions, "release_from": self.trust.threshold, "reach": None}
        trust = self.seen.project.policy.trust | {str(self.standing.source.key): asdict(self.trust)}
        return (
            found | granted | rerouting.preview(Router(self.seen.project, Policy(trust=trust, scorer=scorer)))
        )

    def _shortfall(self) -> dict[str, Any]:
        evidence, trial = self.standing.evidence, self.trial
        right, wrong = evidence.decided_in_full(UNSCORED)
        right = max(right, evidence.checks.right.total())
        fewest = rules.checks_for(wrong, self.max_error, self.confidence) - right - wrong
        needed = (
            trial.likely if trial and trial.is_promising else max(fewest, trial.plan.checks if trial else 1)
        )
        verdicts = [evidence.verdicts(band) for band in rules.THRESHOLDS]
        is_sound = [errors <= self.max_error * (kept + errors) for kept, errors in verdicts if kept + errors]
        return {
            "evidence": right + wrong,
            "decisions_needed": needed,
            "available": min(needed, evidence.pile(UNSCORED).total()),
            "promising": any(is_sound) or not is_sound,
        }

    def _trade_off(self) -> list[dict[str, Any]]:
        cases = [
            Case(
                own.document,
                own.confidence,
                None if own.is_right is None else not own.is_right,
                1.0,
                own.confidence,
                own.label,
            )
            for own in self.standing.verdicts
            if own.confidence is not None
        ]
        return [asdict(point) for point in trade_off(cases, self.confidence)]


def preview(project: Project, max_error: float, confidence: float) -> Preview:
    """It changes nothing."""
    check_target(max_error, confidence)
    return Preview(Snapshot.of(project), max_error, confidence)


def certify(work: Work, *, max_error: float, confidence: float, release: bool) -> dict[str, Any]:
    """Put the trust that the source has earned in force. If it has none, queue the checks that it takes."""
    project, user = work.project, work.user
    if "outcome" not in work.checkpoint:
        found = preview(project, max_error, confidence)
        outcome = found.as_json()
        if found.trust is None:
            queued = drawing.draw(
                found.seen, lambda now: Preview(now, max_error, confidence).plan, Draw.Purpose.TRIAL, user
            )
            return outcome | {"queued": queued}
        with work.step(binding=True):
            work.checkpoint["outcome"] = outcome | {
                "version": _put_in_force(found, found.trust, user).version
            }
    moved = work.over_documents(
        rerouting.with_spans(project, rerouting.ACCEPTED, rerouting.WAITING),
        lambda locked: rerouting.route_again(project, locked, back=True, forward=release),
    )
    done = {"returned": moved["returned"], "releasing": release, "to_release": moved["released"]}
    return dict(work.checkpoint["outcome"] | done)


@transaction.atomic
def _put_in_force(found: Preview, trust: Trust, user: User) -> Policy:
    project, standing = (
        Project.objects.select_for_update(no_key=True).get(id=found.seen.project.id),
        found.standing,
    )
    policy = policies.revise_trust(
        project=project, user=user, source=standing.source.key, was=standing.trust, now=trust
    )
    if policy is None or policies.bound_settings(project, trust.engines) != trust.settings:
        raise ConflictError(
            "The project's settings changed while the threshold was tested. Certify it again."
        )
    setup.update_project(project=project, user=user, max_error=found.max_error)
    return policy


def set_by_hand(*, project: Project, user: User, threshold: float | None, learned: bool) -> Policy:
    """On the raw score, or on one fitted to every decision. With None, sources earn their own."""
    policies.check_share("The threshold", threshold or 0)
    model = None
    if learned and threshold is not None:
        known = sources_of(project)
        runs = {run for source in sources_in_use(project) for run in known[source.key].runs}
        decided = [row for row in population.load(project).rows if row.run in runs and row.right is not None]
        model = fit.fit(list(examples_of(decided).values()))
        if model["kind"] == "raw":
            raise InputError(f"There is no learned confidence to use yet. {model['reason']}")
    with transaction.atomic():
        changes = policies.with_threshold(threshold) | {"scorer": model}
        project.policy = policies.revise_policy(project=project, user=user, **changes)
        policies.guard_settings(project)
    return project.policy
