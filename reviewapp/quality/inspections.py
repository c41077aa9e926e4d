"""An inspection puts one question to the sample: do the answers that stood accepted at its start hold a
limit?"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction
from django.utils import timezone

from extraction.errors import InputError
from extraction.scoring.sample import bounds
from extraction.scoring.sample import trust as rules
from extraction.scoring.sample.planning import MOST_CHECKS, Plan, Sample
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.rows import query
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.quality import drawing
from reviewapp.quality.models import Inspection
from reviewapp.quality.snapshot import Snapshot
from reviewapp.quality.statement import MIN_CHECKS, proof
from reviewapp.review import checks
from reviewapp.review.models import Answer, Check, Draw

OPEN, PASSED, FAILED, CANCELLED = Inspection.State.values
_PATIENCE = 8  # It gives up after this many times the checks that a flawless pile takes.
_FUTILE = math.log(50)  # A pile at a quarter of the limit is given up in one of 50 inspections, at most.
_REFUTED = (
    "People have since corrected or rejected {wrong:,} of its spans, which is more than the limit allows."
)
_LEFT = "Of its answers, {gone:,} were removed, changed or sent back unseen. Open another on the rest."
_UNDONE = "Its checks no longer show that: some were undone, or later ones speak against them."


@dataclass(frozen=True)
class Progress:
    """An inspection, saved or not, against the sample as it is now."""

    inspection: Inspection
    seen: Snapshot

    @cached_property
    def lots(self) -> set[int]:
        return {id for id, lot in self.seen.lots.items() if self.inspection.takes(lot)}

    @cached_property
    def pile(self) -> Counter[int]:
        return self.seen.pile(lambda group: group.is_accepted and group.lot in self.lots)

    @cached_property
    def sample(self) -> Sample:
        return self.seen.sample_at(self.inspection.confidence)

    @cached_property
    def found(self) -> Counter[str]:
        """The answers of its pile that were checked since it began, by what became of them."""
        outcomes, inspection = {}, self.inspection
        for check in (check for check in self.seen.checks if check.lot in self.lots):
            if check.answered_at and check.answered_at >= inspection.pile_at:
                outcomes[check.answer] = "corrected" if check.kind == Check.Kind.CORRECTED else check.outcome
            elif not (check.answered_at or self.seen.is_owed(check)) and check.draw >= (
                inspection.draw_id or 0
            ):
                outcomes.setdefault(check.answer, "lost" if check.kind == Check.Kind.DRAWN else "")
        return Counter(outcomes.values())

    @property
    def wrong(self) -> int:
        return self.found["wrong"] + self.found["lost"]

    @property
    def checked(self) -> int:
        return self.found["right"] + self.wrong

    @property
    def allowed(self) -> int:
        return bounds.allowed(self.inspection.max_error, self.inspection.population)

    @cached_property
    def gone(self) -> int:
        """Those of its pile that were removed, changed or sent back with nobody having looked."""
        inspection = self.inspection
        missing = inspection.population - self.pile.total()
        known = self.checked + self.found["corrected"]
        if missing <= known:
            return 0
        own = Answer.objects.filter(project=inspection.project_id, lot_id__among=self.lots)
        decided = own.filter(
            status__in=("verified", "rejected"), decisions__created_at__gte=inspection.pile_at
        )
        return max(missing - max(decided.values("id").distinct().count() + self.found["lost"], known), 0)

    @property
    def others_wrong(self) -> int:
        """Besides its own errors. Nothing speaks for an answer that left unseen."""
        return self.found["corrected"] + self.gone

    @cached_property
    def most_wrong(self) -> int:
        """Of those that still stand."""
        return self.sample.most_wrong(self.pile)

    @cached_property
    def plan(self) -> Plan:
        share = self.sample.finding(self.pile).likely_share(self.inspection.max_error)
        room = self.allowed - self.wrong - self.others_wrong
        return self.sample.plans(lambda wrong, *_: wrong <= room, self.pile, self.seen.unseen, share)[0]

    def outcome(self) -> tuple[str, str]:
        """Its state, with the cause of a failure that its own checks do not explain."""
        inspection, known = self.inspection, self.found["wrong"] + self.found["corrected"]
        if known > self.allowed and self.found["corrected"]:
            return FAILED, _REFUTED.format(wrong=known)
        wrong = inspection.wrong if inspection.state == PASSED else self.wrong + self.others_wrong
        if self.most_wrong + wrong <= self.allowed:
            return PASSED, ""
        if self.gone and wrong > self.allowed >= self.wrong:
            return FAILED, _LEFT.format(gone=self.gone + self.found["lost"])
        limit = inspection.max_error
        odds = self.wrong * math.log(4) + (self.checked - self.wrong) * math.log(
            (1 - limit) / (1 - limit / 4)
        )
        most = min(_PATIENCE * rules.checks_for(0, limit, inspection.confidence), MOST_CHECKS)
        # It waits for a few checks, on which its offers can then rest.
        is_hopeless = odds >= _FUTILE and (self.checked >= MIN_CHECKS or self.found["lost"] > 0)
        is_futile = is_hopeless or self.wrong > self.allowed or self.checked + self.plan.new > most
        return FAILED if is_futile else OPEN, ""

    def vouches(self) -> bool:
        """Whether a pass holds for what is left of its pile, now that some of it may have been taken away."""
        inspection = self.inspection
        left = inspection.population - self.gone if self.pile else self.checked
        return self.most_wrong + inspection.wrong <= bounds.allowed(inspection.max_error, left)


def open_inspection(*, project: Project, user: User, max_error: float, confidence: float) -> Inspection:
    """Asking again for the one that is open gives that one."""
    bounds.check_target(max_error, confidence)
    follow(project)
    if current := project.inspections.filter(state=OPEN).first():
        if (current.max_error, current.confidence) == (max_error, confidence):
            return current
        raise ConflictError(f"Inspection {current.id} is still open. Finish it, or cancel it first.")
    if not Answer.objects.filter(project=project, status=Answer.Status.AUTO_ACCEPTED).exists():
        raise InputError("Nothing stands accepted without review, so there is nothing to inspect.")
    closing = drawing.close_lots(project, Draw.Purpose.INSPECTION)
    new = Inspection(
        project=project,
        draw_id=closing.id,
        max_error=max_error,
        confidence=confidence,
    )
    seen = Snapshot.of(project)
    new.population = Progress(new, seen).pile.total()
    if Progress(new, seen).plan.checks > MOST_CHECKS:
        raise InputError(f"That would take over {MOST_CHECKS:,} checks. Ask for a higher limit.")
    return begin(new, user)


def begin(inspection: Inspection, user: User) -> Inspection:
    project = inspection.project
    with transaction.atomic():
        _lock(project)
        if project.inspections.filter(state=OPEN).exists():
            raise ConflictError("Another inspection is open. Finish it, or cancel it first.")
        inspection.created_by = user
        inspection.save()
        names = ("max_error", "confidence", "population", "min_confidence", "without_label")
        data = {name: getattr(inspection, name) for name in names}
        data |= {"inspection": inspection.id, "after": inspection.parent_id}
        chain.append(project, "inspection.opened", actor=user.username, data=data)
    follow(project)
    inspection.refresh_from_db()
    return inspection


def follow(project: Project) -> bool:
    """Bring the inspections up to date, and deal the open one's checks. Gives whether one is open.

    The latest follows its checks, even through an undo. An earlier pass can only be withdrawn.
    """
    live = project.inspections.exclude(draw_id=None)
    if project.archived_at or not live.exists():
        return False
    with transaction.atomic():
        _lock(project)
        seen, latest = Snapshot.of(project), project.inspections.latest("id")
        changes = [
            _advance(Progress(inspection, seen), is_latest=inspection == latest)
            for inspection in live.exclude(state=CANCELLED).order_by("id")
            if inspection.state == PASSED or inspection == latest
        ]
        for progress in filter(None, changes):
            _record(progress.inspection, progress)
    if current := live.filter(state=OPEN).first():
        drawing.draw(seen, lambda now: Progress(current, now).plan, Draw.Purpose.INSPECTION)
    return current is not None


@transaction.atomic
def cancel(*, inspection: Inspection, user: User) -> None:
    """Its waiting checks leave the queue, and count as wrong. The decisions that were made stay."""
    _lock(inspection.project)
    inspection.refresh_from_db()
    if inspection.state == CANCELLED:
        return
    if inspection.state != OPEN:
        raise ConflictError(f"The inspection has already {inspection.state}, so there is nothing to cancel.")
    checks.withdraw(inspection.project, since=inspection.created_at)
    inspection.state, inspection.checks_left = CANCELLED, 0
    _record(inspection, None, user.username)


def _lock(project: Project) -> None:
    """Before any document. Whoever changes a project's inspections holds it."""
    query("SELECT pg_advisory_xact_lock(hashtext('inspection'), %s::int)", project.id)


def _advance(progress: Progress, *, is_latest: bool) -> Progress | None:
    """Gives the progress if the state has changed."""
    inspection, was = progress.inspection, progress.inspection.state
    if was == FAILED and not inspection.cause and progress.wrong >= inspection.wrong:
        return None
    inspection.state, inspection.cause = progress.outcome()
    if inspection.state == OPEN and not is_latest:
        inspection.state, inspection.cause = FAILED, _UNDONE
    if not was == inspection.state == PASSED:
        inspection.checked, inspection.wrong = progress.checked, progress.wrong
    inspection.checks_left = progress.plan.checks if inspection.state == OPEN else 0
    inspection.vouches = inspection.state == PASSED and progress.vouches()
    inspection.save()
    if was == OPEN != inspection.state:
        checks.withdraw(inspection.project, since=inspection.created_at)
    return progress if inspection.state != was else None


def _record(inspection: Inspection, progress: Progress | None, actor: str = "") -> None:
    """Put a change of state in the trail, and with a pass all that an auditor needs to work it out again."""
    has_ended = inspection.state != OPEN
    data = {name: getattr(inspection, name) for name in ("checked", "wrong")}
    data |= {"inspection": inspection.id, "cause": inspection.cause or None}
    if progress and inspection.state == PASSED:
        data["others_wrong"] = progress.others_wrong
        data["proof"] = proof(progress.seen, progress.sample, progress.pile)
    action = f"inspection.{inspection.state if has_ended else 'reopened'}"
    event = chain.append(inspection.project, action, actor=actor, data=data)
    inspection.event, inspection.ended_at = (event, timezone.now()) if has_ended else (None, None)
    inspection.save()
