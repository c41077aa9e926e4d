from typing import Any

from django.apps import AppConfig
from django.db import transaction

from reviewapp.exports.signals import export_starting, statement_wanted
from reviewapp.operations.signals import job_ended
from reviewapp.projects.signals import settings_changed
from reviewapp.review.signals import check_answered, trial_wanted

_CHANGING_ANSWERS = ("process", "operation")  # Kinds of job.


class QualityConfig(AppConfig):
    name = "reviewapp.quality"

    def ready(self) -> None:
        for signal in (check_answered, settings_changed):
            signal.connect(_after_the_commit)
        trial_wanted.connect(_before_the_lease)
        job_ended.connect(_after_the_last_job)
        export_starting.connect(_state_the_error)
        statement_wanted.connect(_read_the_statement)


def _after_the_commit(**sent: Any) -> None:
    """Dealing locks other documents. Should it fail, the watcher catches up."""
    from reviewapp.quality.following import keep_up

    def follow() -> None:
        keep_up(sent["project"].id, is_reviewing=sent["signal"] is check_answered)

    transaction.on_commit(follow, robust=True)


def _before_the_lease(**sent: Any) -> None:
    from reviewapp.quality.following import keep_up

    keep_up(sent["project"].id, is_reviewing=True)


def _after_the_last_job(**sent: Any) -> None:
    from reviewapp.operations.kinds import UPGRADE
    from reviewapp.operations.models import Job
    from reviewapp.quality.following import keep_up

    job = sent["job"]
    owed = Job.objects.filter(project=job.project_id, kind__in=_CHANGING_ANSWERS).exclude(
        state=Job.State.FAILED
    )
    # A training takes long, and changes no answer.
    is_last = job.kind in _CHANGING_ANSWERS and not owed.exclude(kind="operation", lane="io").exists()
    if is_last and job.lane != UPGRADE:
        keep_up(job.project_id)


def _state_the_error(**sent: Any) -> dict[str, Any]:
    from reviewapp.quality import inspections
    from reviewapp.quality.statement import Statement, proof

    inspections.follow(sent["project"])
    statement = Statement.of(sent["project"])
    said = {"unreviewed": statement.as_json()}
    seen = statement.seen
    return said | ({"proof": proof(seen, seen.sample, seen.accepted)} if sent["with_proof"] else {})


def _read_the_statement(**sent: Any) -> dict[str, Any]:
    from reviewapp.quality.statement import Statement, proof

    statement = Statement.of(sent["project"])
    seen, finding = statement.seen, statement.finding
    return {
        "unreviewed": statement.as_json(),
        "proof": proof(seen, seen.sample, seen.accepted),
        "checks": {"made": finding.checks, "wrong": finding.wrong, "within_limit": statement.holds},
    }
