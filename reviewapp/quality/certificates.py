"""Setting the policy: by a certificate, or by hand."""

from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction

from extraction.errors import InputError
from extraction.scoring.certificate import guarantee
from extraction.scoring.certificate.plan import Proposal, cases, propose
from extraction.scoring.confidence import fit
from extraction.scoring.weights import Case
from reviewapp.accounts.models import User
from reviewapp.projects import policies
from reviewapp.projects.models import Policy, Project
from reviewapp.quality import population, samples
from reviewapp.quality.observations import current_engines, observe
from reviewapp.runs.reroute_job import reroute

_RECENT = 200


@dataclass(frozen=True)
class Preview:
    max_error: float
    confidence: float
    proposal: Proposal
    engines: dict[str, str]
    runs: set[int]
    part: int
    eligible: float  # The share of spans that have a score and no flag. No threshold accepts the others.

    def as_json(self) -> dict[str, Any]:
        certificate, shortfall = self.proposal.certificate, self.proposal.shortfall
        found: dict[str, Any] = {
            "certified": certificate is not None,
            "max_error": self.max_error,
            "confidence": self.confidence,
            "score": self.proposal.model.get("kind", "raw"),
            "evidence": sum(case.wrong is not None for case in self.proposal.cases),
            "trade_off": [
                asdict(point) | {"coverage": point.coverage * self.eligible}
                for point in guarantee.trade_off(self.proposal.cases, self.confidence)
            ],
        }
        if certificate:
            found |= {"threshold": certificate.threshold, "coverage": certificate.coverage * self.eligible}
            found |= {"release_from": certificate.release}
        if shortfall:
            found |= {"decisions_needed": shortfall.decisions_needed, "promising": shortfall.promising}
            found |= {"available": shortfall.sample}
        return found


def preview(project: Project, max_error: float, confidence: float) -> Preview:
    """What could be certified now. It changes nothing."""
    guarantee.check_target(max_error, confidence)
    engines, runs = current_engines(project)
    spans = population.load(project)
    outcomes = [row.right for row in spans.rows if row.right is not None]
    learnable = len(outcomes) >= fit.MIN_TO_LEARN and outcomes.count(False) >= fit.MIN_OF_EACH
    observations = observe(spans, runs, described=learnable)
    total = sum(o.count for o in observations)
    proposal = propose(observations, max_error, confidence)
    eligible = sum(case.count for case in cases(observations, proposal.model))
    return Preview(max_error, confidence, proposal, engines, runs, spans.part, eligible / (total or 1))


def certify(
    *, project: Project, user: User, max_error: float, confidence: float, release: bool
) -> dict[str, Any]:
    """Put a certified threshold in force. If there is none, queue the sample that it takes."""
    found = preview(project, max_error, confidence)
    certificate, shortfall = found.proposal.certificate, found.proposal.shortfall
    if certificate is None:
        assert shortfall is not None
        queued = samples.queue_spans(
            project=project,
            user=user,
            size=shortfall.sample,
            floor=shortfall.floor,
            runs=found.runs,
            part=found.part,
        )
        return found.as_json() | {"queued": queued}
    outcome = found.as_json()
    policy = policies.revise_policy(
        project=project,
        user=user,
        threshold=certificate.threshold,
        scorer=found.proposal.model or None,
        max_error=max_error,
        confidence=confidence,
        certificate=asdict(certificate) | {"coverage": outcome["coverage"], "engines": found.engines},
        suspension="",
    )
    project.policy = policy
    if release and certificate.release is not None:
        reroute(project, user, floor=certificate.release)
    return outcome | {"version": policy.version, "releasing": release and certificate.release is not None}


def set_by_hand(*, project: Project, user: User, threshold: float, learned: bool, release: bool) -> Policy:
    """An uncertified threshold, on the raw score or on one fitted to every decision."""
    policies.check_share("The threshold", threshold)
    model = None
    if learned:
        observations = observe(population.load(project), current_engines(project)[1], described=True)
        model = fit.fit([o.example for o in observations])
        if model["kind"] == "raw":
            raise InputError(f"There is no learned confidence to use yet. {model['reason']}")
    changes = policies.UNCERTIFIED | {"threshold": threshold, "scorer": model}
    project.policy = policies.revise_policy(project=project, user=user, **changes)
    if release:
        reroute(project, user)
    return project.policy


def check_spot_checks(project: Project) -> None:
    """Suspend a certified policy if the random checks of what it accepted contradict it."""
    policy = project.policy
    if not policy.certified or policy.max_error is None:
        return
    same = project.policies.filter(certificate=policy.certificate, max_error=policy.max_error)
    versions = list(same.values_list("id", flat=True))  # A change of sampling rate keeps the certificate.
    rows = population.spot_checks(project, versions)
    checks = [Case(row.document, row.score or 0.0, not row.right, row.chance or 1.0) for row in rows]
    if not guarantee.contradicted(checks, policy.max_error):
        checks = checks[-_RECENT:]  # A long clean record must not hide a fresh change.
        if not guarantee.contradicted(checks, policy.max_error):
            return
    wrong = sum(bool(case.wrong) for case in checks)
    reason = (
        f"{wrong} of {len(checks)} spot checks were wrong, which contradicts the promise of at most "
        f"{policy.max_error * 100:g}%."
    )
    with transaction.atomic():
        if Project.objects.select_for_update(no_key=True).get(id=project.id).policy_id in versions:
            policies.revise_policy(project=project, user=None, suspension=reason)
