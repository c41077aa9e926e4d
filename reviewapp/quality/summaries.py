"""The dashboard's figures: worked out on the spot for a small project, and by a worker for a large one."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from reviewapp.audit.models import Head
from reviewapp.operations.ledger import enqueue
from reviewapp.operations.models import Job
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.policies import RATES
from reviewapp.quality.models import Summary

SMALL = 10_000  # Spans.
_FRESH = timedelta(minutes=1)


def figures(project: Project) -> dict[str, Any]:
    """Counts and the policy are always current. The rest is as of `as_of`, and absent until first made."""
    tally = counts(project.id).summary
    summary = Summary.objects.filter(project=project).first() or Summary()
    now = timezone.now()
    stale = summary.sequence != _head(project) or not summary.made_at or summary.made_at.date() != now.date()
    if stale and tally["spans"] <= SMALL:
        summary, stale = refresh(project), False
    elif stale and (not summary.made_at or summary.made_at < now - _FRESH):
        ask_worker(project, refresh=True)
    live = {
        "counts": tally,
        "policy": describe_policy(project.policy),
        "as_of": summary.made_at,
        "stale": stale,
    }
    return (summary.figures or {}) | live


def describe_policy(policy: Policy) -> dict[str, Any]:
    names = ("version", *RATES, "set_by_hand", "certified", "max_error", "confidence", "suspension")
    return {name: getattr(policy, name) for name in names} | {
        "score": (policy.scorer or {}).get("kind", "raw"),
        "certificate": policy.certificate,
    }


def refresh(project: Project) -> Summary:
    from reviewapp.quality import accuracy, activity, population

    sequence, tally = _head(project), counts(project.id)
    spans = population.load(project)
    found = {
        "acceptance": accuracy.acceptance(project, spans, tally),
        "recall": accuracy.recall(project),
        "calibration": accuracy.calibration(spans),
        "confidence": accuracy.confidence(project, spans),
        "pace": activity.pace(project, tally.summary["open_items"]),
        "calls": activity.calls(project),
        "agreement": activity.reviewer_agreement(project),
        "sampled": spans.part * spans.step > 1,
    }
    fields = {"figures": found, "sequence": sequence, "made_at": timezone.now()}
    return Summary.objects.update_or_create(project=project, defaults=fields)[0]


@transaction.atomic
def ask_worker(project: Project, *, refresh: bool) -> bool:
    """False if the project's last such job is still to finish."""
    jobs = Job.objects.filter(project=project, kind="quality")
    jobs.filter(state=Job.State.FAILED).delete()
    if jobs.exists():
        return False
    enqueue(project, "quality", {"refresh": refresh}, lane="work")
    return True


def _head(project: Project) -> int:
    return Head.objects.get(project_id=project.id).sequence
