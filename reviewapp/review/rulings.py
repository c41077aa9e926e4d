"""A ruling is the answer that settled a dispute or a referral. It holds against everyone else."""

from collections.abc import Collection

from reviewapp.accounts.models import User
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer, Decision, Item

_RULED = (Item.Stage.DISPUTED, Item.Stage.REFERRED)


def ruled_items(document_id: int, answer_ids: Collection[int]) -> dict[int | None, Item]:
    """The item by which each of these answers was ruled on, keyed by the answer's id."""
    done = Item.objects.filter(document=document_id, state=Item.State.DONE, stage__in=_RULED)
    return {item.answer_id: item for item in done.filter(answer__among=answer_ids).order_by("id")}


def rulers(document_id: int, answer_ids: Collection[int]) -> dict[int | None, User]:
    """For each of these answers that has a ruling, the person whose word it now is."""
    ruled = [answer_id for answer_id in ruled_items(document_id, answer_ids) if answer_id]
    made = Decision.objects.filter(answer__among=ruled, resolves=True, undone_by=None).exclude(action="undo")
    return {own.answer_id: own.user for own in made.select_related("user").order_by("id")}


def why_bound(project: Project, user: User, ruler: User | None) -> str:
    """Empty if this person may change the answer."""
    if ruler is None or ruler.id == user.id or project.can_manage:
        return ""
    return (
        f"{ruler.username} settled a dispute or a referral here. Only they or an admin can change that, "
        "but you can reopen it with a note."
    )


def share_ruling(item: Item | None, answer: Answer) -> Item | None:
    """An item for an answer that follows from the one just ruled on, so that the ruling holds for it too."""
    if item is None or item.stage not in _RULED:
        return None
    like = {
        name: getattr(item, name) for name in ("project_id", "document_id", "position", "reason", "stage")
    }
    return Item.objects.create(answer=answer, state=Item.State.WITHDRAWN, **like)  # As an undo will leave it.
