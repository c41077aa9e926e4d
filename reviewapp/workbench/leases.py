"""The items that a page holds: the one on show, and those ready behind it."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from reviewapp.accounts.models import User
from reviewapp.projects.models import Project, Role
from reviewapp.review import queue
from reviewapp.review.models import Item
from reviewapp.workbench.answers import item_conflict

AHEAD = 8  # Enough for the fastest reviewer on a slow connection.
_SHARES = 3


def top_up(
    *,
    project: Project,
    user: User,
    held: Sequence[int],
    unsaved: Sequence[int],
    among: QuerySet[Item] | None,
    open_items: int,
) -> list[queue.Showing]:
    """Lease more items, but leave some of a short queue to the rest of the team."""
    team = project.memberships.exclude(role=Role.AUDITOR).exclude(user=user)[: _SHARES - 1].count() + 1
    wanted = min(AHEAD, max(ceil(open_items / team), 1)) - len(held)
    if wanted <= 0:
        return []
    return queue.lease(project=project, user=user, count=wanted, besides=[*held, *unsaved], among=among)


def renew(*, project: Project, user: User, held: Sequence[int]) -> dict[int, str]:
    """Extend the leases. Gives the items that are no longer the user's, each with the reason."""
    if not held:
        return {}
    kept = queue.renew(project=project, user=user, item_ids=held)
    lost = Item.objects.filter(project=project, id__in=set(held) - kept)
    return {item.id: str(item_conflict(item)) for item in lost}


def leased_until(project: Project, user: User, held: Sequence[int]) -> datetime | None:
    latest: datetime | None = _own(project, user, held).aggregate(latest=Max("lease_ends"))["latest"]
    return latest


def give_back(*, project: Project, user: User, held: Sequence[int], until: datetime) -> None:
    """A page says goodbye after its successor has loaded, and must not release what that one holds."""
    own = _own(project, user, held).filter(lease_ends__lte=until)
    with transaction.atomic():
        unlocked = own.select_for_update(skip_locked=True, no_key=True).values("id")
        Item.objects.filter(id__in=unlocked).update(holder=None, lease_ends=None)


def why_idle(project: Project, user: User, summary: dict[str, int], filtered: bool) -> dict[str, Any]:
    """What the page needs to say why it has no item, and what to do next."""
    passed = queue.skipped(project, user)[:1000].count() if summary["open_items"] else 0
    return {"project": project, "counts": summary, "skipped": passed, "filtered": filtered}


def _own(project: Project, user: User, held: Sequence[int]) -> QuerySet[Item]:
    return Item.objects.filter(project=project, id__in=held, holder=user, state=Item.State.OPEN)
