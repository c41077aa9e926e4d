"""The dashboard's figures: worked out on the spot for a small project, and by a worker for a large one."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from reviewapp.audit.models import Head
from reviewapp.operations import following
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.policies import RATES
from reviewapp.quality.models import Summary
from reviewapp.quality.statement import Statement

FOLLOW = "quality"  # The kind of job that follows the trail.
SMALL = 10_000  # Spans.
_FRESH = timedelta(minutes=1)


def figures(project: Project, statement: Statement | None = None) -> dict[str, Any]:
    """Counts, the policy and all that the sample says are current. The rest is as of `as_of`, and absent
    until first made."""
    statement = statement or Statement.of(project)
    tally = counts(project.id).summary
    summary = Summary.objects.filter(project=project).first() or Summary()
    now = timezone.now()
    stale = (
        summary.sequence != head_of(project) or not summary.made_at or summary.made_at.date() != now.date()
    )
    if stale and tally["spans"] <= SMALL:
        summary, stale = refresh(project), False
    elif stale and (not summary.made_at or summary.made_at < now - _FRESH):
        following.call(project, FOLLOW, {"refresh": True})
    live: dict[str, Any] = {
        "counts": tally,
        "unreviewed": statement.as_json(),
        "policy": describe_policy(project.policy),
        "as_of": summary.made_at,
        "stale": stale,
    }
    stored = summary.figures or {}
    if "accepted" in stored:
        live["acceptance"] = _acceptance(statement, stored["accepted"], tally)
        live["whole_records"] = _whole_records(statement, stored["unseen_by_document"], tally["documents"])
    return stored | live


def _acceptance(statement: Statement, accepted: dict[str, Any], tally: dict[str, int]) -> dict[str, Any]:
    error, part = statement.error, tally["auto_accepted"] / (tally["auto_accepted"] + tally["verified"] or 1)
    labels = {row.name: row.error for row in statement.labels if row.name in accepted["labels"]}
    return {
        "share": accepted["share"],
        "error": error,
        "records_error": error
        | {name: error[name] and error[name] * part for name in ("value", "low", "high")},
        "spot_checks_wrong": statement.finding.wrong,
        "labels": [
            {"label": name, "share": accepted["labels"][name], "error": labels[name]}
            for name in sorted(labels)
        ],
    }


def _whole_records(statement: Statement, sizes: list[tuple[int, int]], documents: int) -> dict[str, Any]:
    """The share of documents with no wrong answer among those that nobody looked at.

    The value takes errors to fall independently. The interval does not: at worst each spoils a document of
    its own, and at best they share the largest.
    """
    error = statement.error
    if error["value"] is None or not sizes or not documents:
        return error | dict.fromkeys(("value", "low", "high"))
    unseen, touched = sum(size * count for size, count in sizes), sum(count for _, count in sizes)
    spoilt = sum(count * (1 - (1 - error["value"]) ** size) for size, count in sizes)
    most, fewest = min(error["high"] * unseen, touched), error["low"] * unseen / sizes[-1][0]
    shares = {"value": spoilt, "low": most, "high": fewest}
    return error | {name: max(1 - count / documents, 0.0) for name, count in shares.items()}


def describe_policy(policy: Policy) -> dict[str, Any]:
    names = ("version", *RATES, "set_by_hand", "certified", "max_error", "confidence", "suspension")
    return {name: getattr(policy, name) for name in names} | {
        "score": (policy.scorer or {}).get("kind", "raw"),
        "certificate": policy.certificate,
    }


def refresh(project: Project) -> Summary:
    from reviewapp.quality import accuracy, activity, population

    sequence, tally = head_of(project), counts(project.id)
    spans = population.load(project)
    found = {
        "accepted": accuracy.acceptance(spans),
        "unseen_by_document": accuracy.unseen_by_document(project),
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


def head_of(project: Project) -> int:
    return Head.objects.get(project_id=project.id).sequence
