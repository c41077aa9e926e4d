"""What waits in the queue, and what each person has done, from a bounded number of rows."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.db import connection
from django.db.models import Count, Min, Q
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project, Role
from reviewapp.review.assignments import Share, shares_of
from reviewapp.review.filters import open_items
from reviewapp.review.models import Decision, Item
from reviewapp.workbench.models import TeamFigures

STAGES = {
    "only": "One reviewer",
    "first": "First of two",
    "second": "Second of two",
    "disputed": "Disputed",
    "referred": "Referred to an admin",
}
EXACT_UP_TO = 10_000  # Open items. A longer queue is sampled.
LATEST_DECISIONS = 50_000
COUNTED_LIVE = 5_000  # Decisions. With more, a worker counts each minute, and the page shows that.
_FRESH, _FRESH_IF_IDLE = timedelta(minutes=2), timedelta(hours=1)
_AGES = {
    "Under an hour": 0,
    "An hour to a day": 1,
    "A day to a week": 24,
    "Over a week": 168,
}  # From, in hours.
_STUCK = (Item.Stage.DISPUTED, Item.Stage.REFERRED)

_BACKLOG = """
SELECT stage, width_bucket(extract(epoch FROM now() - created_at) / 3600, %s::numeric[]), count(*)
FROM review_item {sample} WHERE project_id = %s AND state = 'open' GROUP BY 1, 2
"""
_WORK = """
SELECT user_id, max(created_at) AS latest, min(created_at) AS earliest, count(*) AS seen,
    count(*) FILTER (WHERE single) AS week,
    count(*) FILTER (WHERE single AND created_at > now() - interval '1 day') AS day,
    count(*) FILTER (WHERE single AND action IN ('adjust', 'choose', 'split', 'merge', 'add')) AS corrected,
    count(*) FILTER (WHERE single AND action = 'reject') AS rejected,
    count(*) FILTER (WHERE stands AND source = 'bulk') AS bulk,
    count(*) FILTER (WHERE stands AND action = 'complete') AS documents,
    percentile_cont(0.5) WITHIN GROUP (ORDER BY time_spent_ms) FILTER (WHERE single) / 1000 AS seconds
FROM (
    SELECT *, stands AND source <> 'bulk' AND answer_id IS NOT NULL
        AND id = min(id) OVER (PARTITION BY batch) AS single
    FROM (
        SELECT *, action NOT IN ('skip', 'refer', 'comment', 'undo')
            AND id NOT IN (SELECT undoes_id FROM latest WHERE undoes_id IS NOT NULL) AS stands
        FROM latest WHERE created_at > now() - interval '7 days'
    ) recent
) decisions GROUP BY user_id
"""
_LATEST = """
WITH latest AS MATERIALIZED (
    SELECT id, user_id, answer_id, action, source, batch, undoes_id, time_spent_ms, created_at
    FROM review_decision WHERE project_id = %s ORDER BY id DESC LIMIT %s
)"""


def backlog(project: Project) -> dict[str, Any]:
    tally = counts(project.id)
    waiting, done = tally.of("item", "open"), tally.of("item", "done")
    sampled = waiting > EXACT_UP_TO
    sample = f"TABLESAMPLE SYSTEM ({100 * EXACT_UP_TO / waiting:f}) REPEATABLE (0)" if sampled else ""
    with connection.cursor() as cursor:
        cursor.execute(_BACKLOG.format(sample=sample), [list(_AGES.values())[1:], project.id])
        groups = cursor.fetchall()
    scale = waiting / (sum(count for *_, count in groups) or 1) if sampled else 1
    stages: Counter[str] = Counter()
    ages: Counter[int] = Counter()
    for stage, age, count in groups:
        stages[stage] += round(count * scale)
        ages[age] += round(count * scale)
    # These are few and somebody must act on each, so they are never estimated.
    stuck = dict(open_items(project).filter(stage__in=_STUCK).values_list("stage").annotate(n=Count("*")))
    for stage in _STUCK:
        stages[stage] = stuck.get(stage, 0)
    reasons = tally.by_label("item", "open")
    return {
        "waiting": waiting,
        "done": done,
        "percent": 100 * done // (done + waiting) if done else 0,
        "stuck": sum(stuck.values()),
        "sampled": sampled,
        "tables": {
            "reason": [(title, reasons[name], name) for name, title in Item.Reason.choices],
            "stage": [(title, stages[name], name) for name, title in STAGES.items()],
            "age": [(title, ages[index], "") for index, title in enumerate(_AGES)],
        },
    }


def work(project: Project) -> dict[str, Any]:
    """Each person's last seven days. A batch counts once, and what was undone not at all."""
    found, as_of = _stored_work(project.id) or (_count_work(project.id), None)
    rows = {row["user_id"]: row for row in found}
    members = project.memberships.exclude(role=Role.AUDITOR).values("user")
    people = User.objects.filter(Q(id__in=members) | Q(id__in=rows) | Q(is_superuser=True)).order_by(
        "username"
    )
    cut = sum(row["seen"] for row in rows.values()) == LATEST_DECISIONS
    return {
        "people": [rows.get(person.id, {}) | {"name": person.username} for person in people],
        "since": min(row["earliest"] for row in rows.values()) if cut else None,
        "as_of": as_of,
    }


def shares(project: Project) -> list[tuple[User, Share]]:
    found = shares_of(project)
    return [(person, found[person.id]) for person in User.objects.filter(id__in=found).order_by("username")]


def recount_large_teams() -> None:
    recent = TeamFigures.objects.filter(made_at__gt=timezone.now() - _FRESH_IF_IDLE + _FRESH)
    counted = dict(recent.values_list("project", "decisions"))
    for project_id in Project.objects.values_list("id", flat=True):
        decisions = counts(project_id).of("decision")
        if decisions > COUNTED_LIVE and decisions != counted.get(project_id):
            figures = {"decisions": decisions, "made_at": timezone.now(), "rows": _count_work(project_id)}
            TeamFigures.objects.update_or_create(project_id=project_id, defaults=figures)


def _stored_work(project_id: int) -> tuple[list[dict[str, Any]], datetime | None] | None:
    """A recent count, with its time if there have been decisions since."""
    stored = TeamFigures.objects.filter(project=project_id).first()
    if stored is None:
        return None
    idle = stored.decisions == counts(project_id).of("decision")
    if timezone.now() - stored.made_at > (_FRESH_IF_IDLE if idle else _FRESH):
        return None
    for row in stored.rows:
        row.update({name: datetime.fromisoformat(row[name]) for name in ("earliest", "latest")})
    return stored.rows, None if idle else stored.made_at


def _count_work(project_id: int) -> list[dict[str, Any]]:
    with connection.cursor() as cursor:
        cursor.execute(_LATEST + _WORK, [project_id, LATEST_DECISIONS])
        names = [column.name for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]


def recent_batches(project: Project, user: User) -> list[dict[str, Any]]:
    """The last day's bulk decisions that this person could undo."""
    latest = Decision.objects.filter(project=project).order_by("-id").values_list("id", flat=True)
    oldest = next(iter(latest[5_000:5_001]), 0)
    bulk = Decision.objects.filter(project=project, id__gt=oldest, source=Decision.Source.BULK)
    bulk = bulk.filter(created_at__gt=timezone.now() - timedelta(days=1)).exclude(action="undo")
    if not project.can_manage:
        bulk = bulk.filter(user=user)
    batches = bulk.values("batch", "action", "user__username")
    totals = {"count": Count("*"), "undone": Count("undone_by")}
    return [*batches.annotate(first=Min("id"), at=Min("created_at"), **totals).order_by("-first")[:5]]
