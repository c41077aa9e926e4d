"""The dashboard's figures on pace, backlog, model calls and agreement. Each reads only the latest rows."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from extraction.labels import CHOICE
from extraction.records.names import field_of
from extraction.scoring.metrics.agreement import Vote, agreement
from reviewapp.projects.models import Project
from reviewapp.quality.models import Backlog
from reviewapp.review.guards import standing
from reviewapp.review.models import Answer, Decision, Item

DAYS = 30
LATEST_CALLS = 50_000
_LATEST_DECISIONS = 300_000
_BLIND = (Item.Stage.FIRST, Item.Stage.SECOND)
_VOTE_COLUMNS = (
    *("item", "document", "user__username", "before", "after", "answer__label", "answer__value"),
    *("remark", "remark__value_before", "remark__value"),
)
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
    rows = decisions.reverse().values(*_VOTE_COLUMNS)
    by_item = defaultdict(list)
    for row in rows:
        before = row["before"]
        if row["after"] and "span" in before and before["item"]["stage"] in _BLIND:
            by_item[row["item"]].append(row)
    choices = set(project.labels.filter(value_type=CHOICE).values_list("name", flat=True))
    votes = []
    for cast in by_item.values():
        # A decision stores a value only if it changes it, and then it stores the proposed one too.
        remarked = (row["remark__value_before"] for row in cast if row["remark"])
        proposed = next(remarked, cast[0]["answer__value"])
        votes += [_vote(row, proposed, choices) for row in cast]
    return [asdict(pair) for pair in agreement(votes)]


def _vote(row: Mapping[str, Any], proposed: str | None, choices: Collection[str]) -> Vote:
    before, after, field = row["before"]["span"], row["after"], field_of(row["answer__label"])
    is_cell = row["before"].get("kind") == Answer.Kind.CELL

    def vote(state: Mapping[str, Any], value: str | None) -> Vote:
        """Any mention of a cell's value will do."""
        place = (
            None if is_cell and value is not None else str([state.get(x) for x in ("start", "end", "parts")])
        )
        # The label may have been renamed between the two answers.
        label = state["label"] if state["label"] != before["label"] else None
        result = (place, label, state.get("owner"), value if field in choices else None)
        return Vote(row["document"], row["item"], row["user__username"], "accepted", result, value, field)

    own = vote(after, row["remark__value"] if row["remark"] else proposed)
    if after["status"] != Answer.Status.REJECTED and own.agrees_with(vote(before, proposed)):
        return own
    is_emptied = is_cell and own.value is None and after["start"] is None
    if after["status"] == Answer.Status.REJECTED or is_emptied:
        return replace(own, action="rejected", result=None, value=None)
    return replace(own, action="corrected")
