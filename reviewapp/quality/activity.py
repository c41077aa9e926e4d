"""The dashboard's figures on pace, backlog, model calls and agreement. Each reads only the latest rows."""

from collections import defaultdict
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from extraction.scoring.metrics.agreement import Vote, agreement
from reviewapp.projects.models import Project
from reviewapp.quality.models import Backlog
from reviewapp.review.guards import standing
from reviewapp.review.models import Decision, Item

DAYS = 30
LATEST_CALLS = 50_000
_LATEST_DECISIONS = 300_000
_PACE = """
SELECT created_at::date, count(DISTINCT batch) FILTER (WHERE source <> 'bulk'),
    count(*) FILTER (WHERE source = 'bulk'), percentile_cont(0.5) WITHIN GROUP (ORDER BY time_spent_ms) / 1000
FROM (SELECT * FROM review_decision WHERE project_id = %s ORDER BY id DESC LIMIT %s) latest
WHERE action NOT IN ('skip', 'refer', 'comment', 'undo') GROUP BY 1
"""
_CALLS = """
SELECT {keys}, count(*) AS calls, count(*) FILTER (WHERE validation NOT IN ('valid', 'repaired')) AS failures,
    count(*) FILTER (WHERE validation = 'repaired') AS repaired,
    sum(retries) AS retries, sum(transport_retries) AS transport_retries,
    percentile_disc(0.5) WITHIN GROUP (ORDER BY latency_ms) FILTER (WHERE NOT cached) AS median_ms,
    percentile_disc(0.95) WITHIN GROUP (ORDER BY latency_ms) FILTER (WHERE NOT cached) AS p95_ms,
    sum(prompt_tokens) FILTER (WHERE NOT cached) AS prompt_tokens,
    sum(completion_tokens) FILTER (WHERE NOT cached) AS completion_tokens
FROM (SELECT * FROM runs_call WHERE project_id = %s ORDER BY id DESC LIMIT %s) latest
GROUP BY {groups} ORDER BY max(id) DESC LIMIT %s
"""


def pace(project: Project, open_items: int) -> dict[str, Any]:
    today = timezone.now().date()
    first = max(project.created_at.date(), today - timedelta(days=DAYS - 1))
    with connection.cursor() as cursor:
        cursor.execute(_PACE, [project.id, _LATEST_DECISIONS])
        work = {day: rest for day, *rest in cursor}
    backlog = dict(Backlog.objects.filter(project=project, day__gte=first).values_list("day", "open_items"))
    backlog[today] = open_items
    days: list[dict[str, Any]] = []
    level = None
    for day in (first + timedelta(days=n) for n in range((today - first).days + 1)):
        level = backlog.get(day, level)
        decisions, in_bulk, seconds = work.get(day, (0, 0, None))
        days.append(
            {
                "day": day.isoformat(),
                "open_items": level,
                "decisions": decisions,
                "bulk": in_bulk,
                "seconds": seconds,
            }
        )
    per_day = sum(day["decisions"] for day in days[-7:]) / len(days[-7:])
    return {"days": days, "per_day": per_day, "days_left": open_items / per_day if per_day else None}


def calls(project: Project) -> dict[str, Any]:
    def grouped(keys: str, groups: str) -> list[dict[str, Any]]:
        with connection.cursor() as cursor:
            cursor.execute(_CALLS.format(keys=keys, groups=groups), [project.id, LATEST_CALLS, DAYS])
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    days = sorted(grouped("created_at::date::text AS day", "1"), key=lambda row: row["day"])
    return {"versions": grouped("model, prompt_version", "1, 2"), "days": days}


def reviewer_agreement(project: Project) -> list[dict[str, Any]]:
    """Only the two blind answers to an item count: whoever settles a dispute has seen both."""
    twice = Item.objects.filter(project=project, answered_by__len__gte=2).order_by("-id")
    # As a subquery, Postgres would run this again for every decision.
    spans = list(twice.values_list("answer", flat=True)[:5000])
    decisions = standing(Decision.objects.filter(answer__in=spans, item__isnull=False))
    columns = decisions.reverse().values_list("item", "document", "user__username", "before", "after")
    votes: dict[int, list[Vote]] = defaultdict(list)
    for item, document, reviewer, before, after in columns:
        if after and "span" in before and before["item"]["stage"] in (Item.Stage.FIRST, Item.Stage.SECOND):
            was, kept = (
                str([side.get(name) for name in ("start", "end", "parts", "label", "owner")])
                for side in (before["span"], after)
            )
            action = (
                "rejected" if after["status"] == "rejected" else "accepted" if was == kept else "corrected"
            )
            votes[item].append(Vote(document, item, reviewer, action, None if action == "rejected" else kept))
    return [asdict(pair) for pair in agreement(vote for cast in votes.values() for vote in cast)]
