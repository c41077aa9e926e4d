"""The cards that a page holds: the one on show, and those ready behind it.

A card is one item, or all the items of a record. A record's card has its document's id, negated.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from math import ceil
from typing import Any

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from reviewapp.accounts.models import User
from reviewapp.db.rows import query
from reviewapp.projects.models import Project, Role
from reviewapp.review import queue
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import Answer, Item
from reviewapp.workbench.answers import item_conflict

AHEAD = 8  # Enough for the fastest reviewer on a slow connection.
_RECORDS_AHEAD = 2  # The one on show, and the next.
_SHARES = 3


@dataclass
class Hand:
    """What one person is dealt."""

    project: Project
    user: User
    definitions: Definitions = field(init=False)

    def __post_init__(self) -> None:
        self.definitions = Definitions(self.project)

    def is_of_a_record(self, item: Item) -> bool:
        """In a project of nothing but fields, a document is read in full on the screen of its record."""
        if item.answer is None:
            return bool(self.definitions.fields) and self.definitions.has_only_fields
        return item.answer.kind == Answer.Kind.CELL and not item.answer.owner_id

    def card_of(self, item: Item) -> int:
        return -item.document_id if self.is_of_a_record(item) else item.id

    def items_of(self, cards: Sequence[int]) -> QuerySet[Item]:
        """Those of a record are the ones that are open."""
        own = Q(id__in=[card for card in cards if card > 0])
        if documents := [-card for card in cards if card < 0]:
            cells = Q(answer__kind=Answer.Kind.CELL, answer__owner=None)
            of_a_record = cells | Q(answer=None) if self.definitions.has_only_fields else cells
            own |= Q(of_a_record, document__in=documents, state=Item.State.OPEN)
        return Item.objects.filter(own, project=self.project)

    def top_up(
        self, *, held: Sequence[int], unsaved: Sequence[int], among: QuerySet[Item] | None, open_items: int
    ) -> list[queue.Showing]:
        """Lease more cards, each given by an item of its own. Some of a short queue is left to the team."""
        others = self.project.memberships.exclude(role=Role.AUDITOR).exclude(user=self.user)
        share = ceil(open_items / (others[: _SHARES - 1].count() + 1))
        besides = [*held, *unsaved]
        if self.definitions.fields:
            return self._with_records(held, besides, among, share)
        wanted = min(AHEAD, max(share, 1)) - len(held)
        if wanted <= 0:
            return []
        return queue.lease(project=self.project, user=self.user, count=wanted, besides=besides, among=among)

    def renew(self, held: Sequence[int]) -> dict[int, str]:
        """Extend the leases. Gives the cards that are no longer the user's, each with the reason."""
        if not held:
            return {}
        items = list(self.items_of(held).select_related("answer"))
        kept = queue.renew(project=self.project, user=self.user, item_ids=[item.id for item in items])
        lost = dict.fromkeys((card for card in held if card < 0), "Nothing in it waits for you any more.")
        for item in items:
            if item.id in kept:
                lost.pop(-item.document_id, None)
            elif item.id in held:
                lost[item.id] = str(item_conflict(item))
        return lost

    def leased_until(self, held: Sequence[int]) -> datetime | None:
        latest: datetime | None = self._own(held).aggregate(latest=Max("lease_ends"))["latest"]
        return latest

    def give_back(self, held: Sequence[int], until: datetime) -> None:
        """A page says goodbye after its successor has loaded, and must not release what that one holds."""
        own = self._own(held).filter(lease_ends__lte=until)
        with transaction.atomic():
            unlocked = own.select_for_update(skip_locked=True, no_key=True, of=["self"]).values("id")
            Item.objects.filter(id__in=unlocked).update(holder=None, lease_ends=None)

    def why_idle(self, summary: dict[str, int], filtered: bool) -> dict[str, Any]:
        """What the page needs to say why it has no item, and what to do next."""
        passed = queue.skipped(self.project, self.user)[:1000].count() if summary["open_items"] else 0
        return {"project": self.project, "counts": summary, "skipped": passed, "filtered": filtered}

    def _own(self, held: Sequence[int]) -> QuerySet[Item]:
        return self.items_of(held).filter(holder=self.user, state=Item.State.OPEN)

    def _with_records(
        self, held: Sequence[int], besides: Sequence[int], among: QuerySet[Item] | None, share: int
    ) -> list[queue.Showing]:
        """One at a time, since an item of a record brings all the others."""
        cards, dealt = list(held), list[queue.Showing]()
        taken = list(self.items_of(besides).values_list("id", flat=True))
        in_hand = self.items_of(held).count()
        while len(cards) < AHEAD and sum(card < 0 for card in cards) < _RECORDS_AHEAD:
            if cards and in_hand >= share:
                break
            with _dealing(self.project):
                leased = queue.lease(project=self.project, user=self.user, besides=taken, among=among)
                if not leased:
                    break
                cards.append(self.card_of(leased[0].item))
                ids = list(self.items_of(cards[-1:]).values_list("id", flat=True))
                queue.renew(project=self.project, user=self.user, item_ids=ids)
            dealt += leased
            taken += ids
            in_hand += len(ids)
        return dealt


@contextmanager
def _dealing(project: Project) -> Iterator[None]:
    """Else two people could each take a part of one record.

    It is no transaction, since a lease may first draw checks and wait for them.
    """
    query("SELECT pg_advisory_lock(hashtext('dealing'), %s::int)", project.id)
    try:
        yield
    finally:
        query("SELECT pg_advisory_unlock(hashtext('dealing'), %s::int)", project.id)
