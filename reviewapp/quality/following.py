"""What follows from the sample as it stands: inspections end, trust is earned or lost, and checks are dealt.

Every step can safely be done twice, and the watcher makes up for one that was missed.
"""

from collections import Counter
from collections.abc import Iterator

from django.db import transaction
from django.utils import timezone

from extraction.scoring.sample import trust as rules
from extraction.scoring.sample.bounds import CONFIDENCE
from extraction.scoring.sample.planning import Plan
from reviewapp.accounts.models import User
from reviewapp.operations import lifecycle
from reviewapp.operations.following import call
from reviewapp.projects import policies
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.projects.trust import IMPORT
from reviewapp.quality import drawing, inspections
from reviewapp.quality.snapshot import Snapshot
from reviewapp.quality.standing import Standing
from reviewapp.quality.statement import Statement
from reviewapp.quality.summaries import FOLLOW
from reviewapp.review.checks import in_front, still_coming, withdraw
from reviewapp.review.models import UNSEEN, Answer, Draw
from reviewapp.runs.router import REROUTE
from reviewapp.runs.sources import sources_in_use, sources_of

_AT_ONCE = 50_000  # Unseen answers. With more, a worker follows the sample.
_MOVED_AT_ONCE = 5_000  # With more, a worker moves them.
_STILL_ARRIVING = 0.1  # Of the documents.
_FEW_LEFT = 3  # Checks. They may be with someone who is away.


def keep_up(project_id: int, *, is_reviewing: bool = False) -> None:
    """Follow the sample now if that is quick, so that the next item dealt is already the right one."""
    project = _current(project_id)
    is_wanted = _has_anything_to_follow(project)
    _mark_trial(project, is_due=is_wanted and not is_reviewing and not project.policy.set_by_hand)
    if is_wanted and _is_large(project):
        call(project, FOLLOW)
    elif is_wanted:
        follow(project, is_reviewing=is_reviewing)


def follow(project: Project, *, is_reviewing: bool = False) -> None:
    """Call it outside a transaction."""
    project = _current(project.id)
    if not _has_anything_to_follow(project) or inspections.follow(project):
        return
    if project.policy.set_by_hand and not _was_asked(project):
        return
    seen = Snapshot.of(project)
    standings = [] if project.policy.set_by_hand else list(standings_in(seen))
    if any(map(_revise, standings)):
        return  # The operation that moves the answers follows the sample again as it ends.
    if _has_checks_under_way(project):
        _withdraw_if_needless(seen, standings)
    if not _is_busy(project):
        on_trial = next((own for own in standings if own.promising_trial()), None)
        if on_trial is None:
            drawing.draw(seen, _for_the_statement, Draw.Purpose.STATEMENT)
        elif is_reviewing or _is_large(project):
            drawing.draw(seen, lambda now: _trial(now, on_trial), Draw.Purpose.TRIAL)
        else:
            _mark_trial(project, is_due=True)


def deal_what_is_needed(*, project: Project, user: User) -> int:
    """Queue the checks that the statement needs, skipped ones too. More follow if some of these are wrong."""
    in_front(project).exclude(skipped_by=[]).update(skipped_by=[])
    return drawing.draw(Snapshot.of(project), lambda now: Statement(now).plan, Draw.Purpose.ASKED, user)


def standings_in(seen: Snapshot) -> Iterator[Standing]:
    """The sources that have unseen answers or are in use, and the trusted imported models, which may be back
    at any time. The one with most unseen answers is first."""
    project, sizes = seen.project, Counter[int | None]()
    for group in seen.groups:
        sizes[group.source] += group.size
    trusted = project.policy.trusted
    keys = {key for key, trust in trusted.items() if trust.threshold is not None and IMPORT in trust.engines}
    keys |= {source.key for source in sources_in_use(project)}
    sources = [source for key, source in sources_of(project).items() if key in keys or key in sizes]
    for source in sorted(sources, key=lambda source: (-sizes[source.key], source.key)):
        yield Standing(seen, source, project.max_error)


def _current(project_id: int) -> Project:
    return Project.objects.select_related("policy").get(id=project_id)


def _has_anything_to_follow(project: Project) -> bool:
    """A project with too few answers ever to hold its limit costs nothing."""
    if project.archived_at:
        return False
    if project.policy.trust or Draw.objects.filter(project=project).exists():
        return True
    answers = sum(counts(project.id).of(kind) for kind in Answer.Kind.values)
    return not project.policy.set_by_hand and answers >= rules.checks_for(0, project.max_error, CONFIDENCE)


def _is_large(project: Project) -> bool:
    tally = counts(project.id)
    return sum(tally.of(kind, *UNSEEN) for kind in Answer.Kind.values) > _AT_ONCE


def _is_busy(project: Project) -> bool:
    """The next draw waits for documents that are arriving, answers that are moving, and earlier checks."""
    tally = counts(project.id).summary
    if (
        tally["pending"] > _STILL_ARRIVING * tally["documents"]
        or lifecycle.running(project, REROUTE).exists()
    ):
        return True
    return _has_checks_under_way(project)


def _has_checks_under_way(project: Project) -> bool:
    return still_coming(project)[_FEW_LEFT:].exists()


def _withdraw_if_needless(seen: Snapshot, standings: list[Standing]) -> None:
    """As after a trial has failed, or the limit was raised. They stay owed, and are dealt again if needed."""
    if Statement(seen).holds and not any(own.promising_trial() for own in standings):
        owed = [seen.draws[own.draw].created_at for own in seen.checks if own.draw and seen.is_owed(own)]
        with transaction.atomic():
            withdraw(seen.project, since=min(owed, default=timezone.now()))


def _mark_trial(project: Project, *, is_due: bool) -> None:
    if project.trial_is_due != is_due:
        Project.objects.filter(id=project.id).update(trial_is_due=is_due)
        project.trial_is_due = is_due


def _revise(standing: Standing) -> bool:
    """Gives whether answers are being moved."""
    project, key, now = standing.seen.project, standing.source.key, standing.revised()
    if now is None:
        return False
    with transaction.atomic():
        is_changed = policies.revise_trust(
            project=project, user=None, source=key, was=standing.trust, now=now
        )
        # Where trust only lapses, what it has had accepted stays, and the statement says how good that is.
        if not is_changed or (now.why and not now.turned):
            return False
        arguments = {"source": key, "back": now.turned, "forward": not now.turned}
        moving = lifecycle.start(REROUTE, project=project, user=None, arguments=arguments)
    if sum(group.size for group in standing.groups) <= _MOVED_AT_ONCE:
        lifecycle.wait(moving)
    return True


def _trial(seen: Snapshot, like: Standing) -> Plan | None:
    trial = (like if seen is like.seen else Standing(seen, like.source, like.max_error)).promising_trial()
    return trial.plan if trial else None


def _was_asked(project: Project) -> bool:
    return Draw.objects.filter(project=project, purpose=Draw.Purpose.ASKED).exists()


def _for_the_statement(seen: Snapshot) -> Plan | None:
    """Its checks go on by themselves where an admin asked for them, until more answers are accepted. Where no
    threshold is set and spot checks are on, they also begin by themselves."""
    statement, policy = Statement(seen), seen.project.policy
    by_people = [
        draw for draw in seen.draws.values() if draw.purpose in (Draw.Purpose.ASKED, Draw.Purpose.INSPECTION)
    ]
    asked = by_people[-1].id if by_people and by_people[-1].purpose == Draw.Purpose.ASKED else 0
    if asked and all(seen.lots[lot].after < asked for lot in seen.accepted if lot in seen.lots):
        return None if statement.is_over else statement.plan
    is_wanted = not policy.set_by_hand and policy.spot_check_rate and statement.is_within_reach
    return statement.plan if is_wanted else None
