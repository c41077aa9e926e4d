"""Suspending a certificate that later decisions contradict, or that an earlier release granted too easily."""

from collections import Counter

from django.db import transaction
from scipy.special import betainc

from extraction.scoring.certificate.trade_offs import contradicted
from extraction.scoring.weights import Case
from reviewapp.operations import lifecycle
from reviewapp.projects import policies
from reviewapp.projects.models import Project
from reviewapp.quality import certificates, population
from reviewapp.review.models import Span
from reviewapp.runs import rerouting
from reviewapp.runs.router import REROUTE

_RECENT = 200
_UNLIKELY = 0.005


def check_certificate(project: Project) -> None:
    """Suspend a certified policy if what people found among the spans that it accepted contradicts it."""
    policy = project.policy
    if not policy.certified or policy.max_error is None:
        return
    same = project.policies.filter(certificate=policy.certificate, max_error=policy.max_error)
    versions = list(same.values_list("id", flat=True))  # A change of sampling rate keeps the certificate.
    decided = population.decided_under(project, versions)
    unseen = Span.objects.filter(project=project, status=Span.Status.AUTO_ACCEPTED, policy__in=versions)
    finding = _from_spot_checks(decided, policy.max_error)
    finding = finding or _from_corrections(decided, unseen.count(), policy.max_error)
    if finding:
        reason = f"{finding}, which contradicts the promise of at most {policy.max_error * 100:g}%."
        with transaction.atomic():
            if Project.objects.select_for_update(no_key=True).get(id=project.id).policy_id in versions:
                policies.revise_policy(project=project, user=None, suspension=reason)


def _from_spot_checks(decided: list[population.Row], max_error: float) -> str | None:
    checks = [
        Case(row.document, row.score or 0.0, not row.right, row.chance)
        for row in decided
        if row.chance and row.right is not None
    ]
    # A long clean record must not hide a fresh change.
    for which, cases in (("", checks), ("the latest ", checks[-_RECENT:])):
        if contradicted(cases, max_error):
            wrong = sum(bool(case.wrong) for case in cases)
            return f"Since it was certified, {wrong} of {which}{len(cases)} spot checks were wrong"
    return None


def _from_corrections(decided: list[population.Row], unseen: int, max_error: float) -> str | None:
    """However errors came to light, in bulk too, they count against all that was accepted."""
    wrong = Counter(row.document for row in decided if row.corrected)
    if not wrong:
        return None
    accepted, each = unseen + len(decided), wrong.total() / len(wrong)  # A document's errors come together.
    if betainc(len(wrong), accepted / each - len(wrong) + 1, max_error) >= _UNLIKELY:
        return None
    return f"People corrected or rejected {wrong.total():,} of the {accepted:,} spans that it accepted"


def re_examine(project: Project) -> None:
    """Test a certificate that names no setup again. It stays if today's rules grant as much."""
    old = project.policy
    assert old.max_error is not None
    assert old.confidence is not None
    found = certificates.preview(project, old.max_error, old.confidence)
    granted, covered = found.proposal.certificate, (old.certificate or {}).get("engines", {})
    if found.setup is None or not found.setup.engines.items() <= covered.items():
        cause = "the engines or their settings have changed since its evidence was gathered"
    elif granted is None:
        cause = "the decisions so far do not support it, once errors found in bulk and long documents count"
    elif old.scorer or found.proposal.model:
        cause = "its learned confidence has to be tested anew"
    elif granted.threshold > old.threshold:
        cause = f"the decisions so far support no threshold under {granted.threshold:.6g}"
    elif uncovered := rerouting.preview(found.router)["to_return"]:
        cause = f"it does not cover {uncovered:,} of the spans that stand accepted"
    else:
        policies.revise_policy(project=project, user=None, **found.policy)
        lifecycle.start(REROUTE, project=project, user=None, arguments={"forward": False})
        return
    reason = f"The upgrade tested the certificate under stricter rules, and {cause}. Certify it again."
    policies.revise_policy(project=project, user=None, suspension=reason)
