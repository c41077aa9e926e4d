"""Bringing an inspection up to date: dealing the checks that it needs, and ending it as soon as it can."""

from django.db import connection, transaction
from django.utils import timezone

from extraction.scoring.certificate.stopping import Answer
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.quality.inspections.answers import answers_to, corrected
from reviewapp.quality.models import Inspection
from reviewapp.review import checks

OPEN, PASSED, FAILED, CANCELLED = Inspection.State.values
_REFUTED = (
    "People have since corrected or rejected {wrong:,} of its spans, which is more than the limit allows."
)


def lock(project: Project) -> None:
    """Before any document. Whoever changes a project's inspections holds it."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('inspection'), %s::int)", [project.id])


@transaction.atomic
def bring_up_to_date(project: Project, *, passed_too: bool = True) -> None:
    """The latest inspection follows its checks, even through an undo. An earlier pass can only be refuted."""
    lock(project)
    latest = project.inspections.order_by("-id").first()
    if latest is None:
        return
    changed = []
    if latest.state != CANCELLED:
        changed.append((latest, latest.state))
        advance(latest, thorough=passed_too)
    for earlier in project.inspections.filter(state=PASSED).exclude(id=latest.id) if passed_too else ():
        if _refute(earlier):
            earlier.save(update_fields=["state", "cause"])
            changed.append((earlier, PASSED))
    for inspection, was in changed:
        record(inspection, was=was)


def advance(inspection: Inspection, *, thorough: bool = False) -> None:
    was, earlier = inspection.state, inspection.answers
    count = max(len(earlier), inspection.rule.passes_at[0])
    while True:
        answers = answers_to(inspection, inspection.sample[:count])
        # What was erased or replaced after its check keeps that answer.
        for place, before in enumerate(earlier):
            if answers[place] == Answer.LOST and (before != Answer.WAITING or was != OPEN):
                answers[place] = Answer(before)
        standing = inspection.rule.standing(answers)
        if standing.through <= count:
            break
        count = standing.through
    inspection.answers = [answer.value for answer in answers]
    inspection.state, inspection.through = standing.state, standing.through
    if inspection.state == PASSED and (thorough or was != PASSED):
        _refute(inspection)
    if inspection.state == OPEN:
        _deal(inspection, answers)
    elif was == OPEN:
        _withdraw(inspection)
    inspection.save(update_fields=["answers", "state", "through", "cause"])


def _withdraw(inspection: Inspection) -> None:
    dealt = inspection.sample[: len(inspection.answers)]
    checks.withdraw(inspection.project, dealt, since=inspection.created_at)


def _refute(inspection: Inspection) -> bool:
    wrong = corrected(inspection)
    inspection.cause = _REFUTED.format(wrong=wrong) if wrong > inspection.rule.allowed else ""
    if inspection.cause:
        inspection.state = FAILED
    return bool(inspection.cause)


def _deal(inspection: Inspection, answers: list[Answer]) -> None:
    priorities = {
        inspection.sample[place]: checks.INSPECTION_FIRST + place
        for place, answer in enumerate(answers[: inspection.through])
        if answer == Answer.WAITING
    }
    undealt = priorities.keys() - checks.waiting(inspection.project, checks.INSPECTIONS)
    if undealt:
        chance = inspection.through / inspection.population
        checks.deal(inspection.project, {span: priorities[span] for span in undealt}, chance)


def record(inspection: Inspection, *, was: str, actor: str = "") -> None:
    """Put a change of state in the trail, with all that an auditor needs to work it out again."""
    if inspection.state == was:
        return
    counted = (
        inspection.answers if inspection.state == CANCELLED else inspection.answers[: inspection.through]
    )
    data = {"inspection": inspection.id, "checked": inspection.checked, "wrong": inspection.wrong}
    outcome = {
        "answers": list(zip(inspection.sample, counted, strict=False)),
        "cause": inspection.cause or None,
    }
    ended = inspection.state != OPEN
    action = f"inspection.{inspection.state if ended else 'reopened'}"
    event = chain.append(inspection.project, action, actor=actor, data=data | outcome if ended else data)
    inspection.event, inspection.ended_at = (event, timezone.now()) if ended else (None, None)
    inspection.save(update_fields=["event", "ended_at"])


@transaction.atomic
def cancel(*, inspection: Inspection, user: User) -> None:
    """Its waiting checks leave the queue. The decisions that were made stay."""
    lock(inspection.project)
    inspection.refresh_from_db()
    if inspection.state not in (OPEN, CANCELLED):
        raise ConflictError(f"The inspection has already {inspection.state}, so there is nothing to cancel.")
    was, inspection.state = inspection.state, CANCELLED
    _withdraw(inspection)
    inspection.save(update_fields=["state"])
    record(inspection, was=was, actor=user.username)
