"""Whether a person may decide an answer now, and who got there first."""

from django.db.models import QuerySet

from reviewapp.accounts.models import User
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.journal import PASSIVE, Journal
from reviewapp.review.models import Answer, Decision, Item
from reviewapp.review.rulings import rulers, why_bound

_DID = {"accept": "accepted", "adjust": "adjusted", "choose": "adjusted", "reject": "rejected"}


def open_item(answer: Answer) -> Item | None:
    return answer.items.filter(state=Item.State.OPEN).select_for_update(no_key=True).first()


def standing(decisions: QuerySet[Decision]) -> QuerySet[Decision]:
    """The decisions that gave an answer and were not undone, the latest first."""
    return decisions.exclude(action__in=PASSIVE).filter(undone_by=None).order_by("-id")


def conflict(decisions: QuerySet[Decision], otherwise: str) -> ConflictError:
    """Says who decided what."""
    last = standing(decisions).select_related("user").first()
    if last is None:
        return ConflictError(otherwise)
    what = f"decided this ({last.action})"
    if last.after and last.resolves and last.action in _DID:
        what = f"{_DID[last.action]} this"
        if last.after["start"] is not None:
            what += f" as {last.after['label']} {last.after['start']}-{last.after['end']}"
    elif last.after and not last.resolves:
        what = "answered this"  # What they said stays hidden from the other reviewer.
    return ConflictError(f"{last.user.username} already {what} at {last.created_at:%Y-%m-%d %H:%M} UTC.")


def check_open(journal: Journal, answer: Answer, item: Item | None, version: int | None) -> None:
    """Raise ConflictError unless this person may decide the answer as they saw it."""
    if answer.status == Answer.Status.RETIRED or version not in (None, answer.version):
        changed = f"The {answer.kind} has changed since you saw it. Look at it again."
        raise conflict(answer.decisions.all(), changed)
    if item and (why := why_withheld(journal.project, journal.user, item)):
        raise ConflictError(why)
    if not (item and (item.stage == Item.Stage.REFERRED or journal.user.id in item.answered_by)):
        check_unbound(journal, answer)


def why_withheld(project: Project, user: User, item: Item) -> str:
    """Empty if this person may answer the open item."""
    if item.stage == Item.Stage.REFERRED:
        return "" if project.can_manage else "This was referred to an admin."
    if user.id in item.answered_by and not (item.stage == Item.Stage.DISPUTED and project.can_manage):
        return "You have already answered this. It is waiting for another reviewer."
    return ""


def check_unbound(journal: Journal, answer: Answer) -> None:
    """Raise ConflictError if someone else's ruling holds the answer."""
    if answer.own_status in (Answer.Status.VERIFIED, Answer.Status.REJECTED):
        ruler = rulers(answer.document_id, [answer.id]).get(answer.id)
        if bound := why_bound(journal.project, journal.user, ruler):
            raise ConflictError(bound)
