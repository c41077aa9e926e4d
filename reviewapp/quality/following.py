"""What follows from the sample as it stands: inspections end, trust is earned or lost, and checks are dealt.

Every step can safely be done twice, and the watcher makes up for one that was missed.
"""

from collections.abc import Iterator

from extraction.scoring.sample import trust as rules
from extraction.scoring.sample.bounds import CONFIDENCE
from extraction.scoring.sample.planning import Plan
from reviewapp.accounts.models import User
from reviewapp.operations import lifecycle
from reviewapp.projects import policies
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.quality import drawing, inspections
from reviewapp.quality.snapshot import Snapshot
from reviewapp.quality.standing import Standing
from reviewapp.quality.statement import Statement
from reviewapp.quality.summaries import ask_worker
from reviewapp.review.models import UNSEEN, Answer, Draw
from reviewapp.runs.router import REROUTE
from reviewapp.runs.sources import sources_in_use, sources_of

_AT_ONCE = 50_000  # Unseen answers. With more, a worker follows the sample.
_MOVED_AT_ONCE = 5_000  # With more, a worker moves them.
_STILL_ARRIVING = 0.1  # While more of the documents are pending, no new sample is begun.


def keep_up(project_id: int) -> None:
    """Follow the sample now if that is quick, so that the next item dealt is already the right one."""
    project = _current(project_id)
    if not _has_anything_to_follow(project):
        return
    if sum(counts(project_id).of(kind, *UNSEEN) for kind in Answer.Kind.values) <= _AT_ONCE:
        follow(project)
    else:
        ask_worker(project, refresh=False)


def follow(project: Project) -> None:
    """Call it outside a transaction."""
    project = _current(project.id)
    if not _has_anything_to_follow(project) or inspections.follow(project):
        return
    seen = Snapshot.of(project)
    if not project.policy.set_by_hand:
        standings = list(standings_in(seen))
        if any(map(_revise, standings)):
            return  # The operation that moves its answers ends by following the sample again.
        if _is_arriving(project):
            return
        if on_trial := next((own for own in standings if own.promising_trial()), None):
            drawing.draw(seen, lambda now: _trial(now, on_trial), Draw.Purpose.TRIAL)
            return
    if _is_asked_for(seen):
        drawing.draw(seen, lambda now: _unless_over(Statement(now)), Draw.Purpose.STATEMENT)
    elif not project.policy.set_by_hand and project.policy.spot_check_rate:
        drawing.draw(seen, lambda now: _if_within_reach(Statement(now)), Draw.Purpose.STATEMENT)


def deal_what_is_needed(*, project: Project, user: User) -> int:
    """Queue the checks that the statement needs. More follow by themselves if some of these are wrong."""
    return drawing.draw(Snapshot.of(project), lambda now: Statement(now).plan, Draw.Purpose.ASKED, user)


def standings_in(seen: Snapshot) -> Iterator[Standing]:
    """The sources that have unseen answers, are in use, or are trusted. The one with most unseen is first."""
    project, sizes = (
        seen.project,
        dict.fromkeys(sorted(source.key for source in sources_in_use(seen.project)), 0),
    )
    sizes |= {
        key: 0
        for key, trust in project.policy.trusted.items()
        if trust.threshold is not None and "learned" not in trust.engines
    }
    for group in seen.groups:
        if group.source is not None:
            sizes[group.source] = sizes.get(group.source, 0) + group.size
    known = sources_of(project)
    for key in sorted(sizes.keys() & known.keys(), key=lambda key: (-sizes[key], key)):
        yield Standing(seen, known[key], project.max_error)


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


def _is_arriving(project: Project) -> bool:
    tally = counts(project.id).summary
    return tally["pending"] > _STILL_ARRIVING * tally["documents"]


def _revise(standing: Standing) -> bool:
    """Gives whether answers are being moved."""
    project, key, was, now = standing.seen.project, standing.source.key, standing.trust, standing.revised()
    if now is None or not policies.revise_trust(project=project, user=None, source=key, was=was, now=now):
        return False
    if now.threshold is None and now.why and not now.turned:
        return False  # What it has had accepted stays, and the statement says how good that is.
    arguments = {"source": key, "back": now.turned, "forward": not now.turned}
    moving = lifecycle.start(REROUTE, project=project, user=None, arguments=arguments)
    if sum(group.size for group in standing.groups) <= _MOVED_AT_ONCE:
        lifecycle.wait(moving)
    return True


def _trial(seen: Snapshot, like: Standing) -> Plan | None:
    trial = (like if seen is like.seen else Standing(seen, like.source, like.max_error)).promising_trial()
    return trial.plan if trial else None


def _is_asked_for(seen: Snapshot) -> bool:
    """An admin asked for the statement's checks, and no answer has been accepted since."""
    asked = [id for id, draw in seen.draws.items() if draw.purpose == Draw.Purpose.ASKED]
    if not asked or any(
        draw.purpose == Draw.Purpose.INSPECTION for id, draw in seen.draws.items() if id > asked[-1]
    ):
        return False
    return all(seen.lots[lot].after < asked[-1] for lot in seen.accepted if lot in seen.lots)


def _unless_over(statement: Statement) -> Plan | None:
    return None if statement.is_over else statement.plan


def _if_within_reach(statement: Statement) -> Plan | None:
    return statement.plan if statement.is_within_reach else None
