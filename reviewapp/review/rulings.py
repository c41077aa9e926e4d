"""A ruling is the answer that settled a dispute or a referral. It holds against everyone else."""

from collections.abc import Collection

from reviewapp.accounts.models import User
from reviewapp.projects.models import Project
from reviewapp.review.models import Decision, Item

_RULED = (Item.Stage.DISPUTED, Item.Stage.REFERRED)


def ruled_items(document_id: int, span_ids: Collection[int]) -> dict[int | None, Item]:
    """By span."""
    done = Item.objects.filter(document=document_id, state=Item.State.DONE, stage__in=_RULED)
    return {item.span_id: item for item in done.filter(span__among=span_ids).order_by("id")}


def rulers(document_id: int, span_ids: Collection[int]) -> dict[int | None, User]:
    """For each of these spans that has a ruling, the person whose word it now is."""
    ruled = [span_id for span_id in ruled_items(document_id, span_ids) if span_id]
    answers = Decision.objects.filter(span__among=ruled, resolves=True, undone_by=None).exclude(action="undo")
    return {answer.span_id: answer.user for answer in answers.select_related("user").order_by("id")}


def why_bound(project: Project, user: User, ruler: User | None) -> str:
    """Empty if this person may change the span."""
    if ruler is None or ruler.id == user.id or project.can_manage:
        return ""
    return (
        f"{ruler.username} settled a dispute or a referral here. Only they or an admin can change that, "
        "but you can reopen it with a note."
    )
