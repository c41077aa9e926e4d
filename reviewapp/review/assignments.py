"""Giving documents to people. That settles whom the queue deals them to, and never who may decide them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import ABSENT, Document
from reviewapp.documents.texts import documents_of, stored_documents
from reviewapp.projects.models import Project, Role
from reviewapp.review.models import ANYONE, Assignment, Item, dealt_to

MOST = 20_000  # Documents in one step, whose reviewers wait while it lasts.
UNFINISHED = ~Q(state=Document.State.DONE) | Q(
    Exists(Item.objects.filter(document=OuterRef("id"), state=Item.State.OPEN))
)


@dataclass(frozen=True, slots=True)
class Share:
    """The documents that one person was given."""

    given: int
    left: int

    @property
    def finished(self) -> int:
        return self.given - self.left


def reviewers_of(project: Project) -> QuerySet[User]:
    """The people who can be given documents."""
    members = project.memberships.exclude(role=Role.AUDITOR).values("user")
    return User.objects.filter(Q(id__in=members) | Q(is_superuser=True), is_active=True).order_by("username")


def assignments_of(project: Project) -> QuerySet[Assignment]:
    """A removed document keeps its person for when it is restored, and is left out here."""
    return Assignment.objects.filter(project=project).exclude(document__state__in=ABSENT)


def shares_of(project: Project, user: User | None = None) -> dict[int, Share]:
    """Return the share of everyone who has one, or of this user alone, keyed by the user's id."""
    assigned = assignments_of(project).filter(**{"user": user} if user else {})
    waiting = Item.objects.filter(document=OuterRef("document"), state=Item.State.OPEN)
    unfinished = ~Q(document__state=Document.State.DONE) | Q(Exists(waiting))
    rows = assigned.values_list("user").annotate(given=Count("*"), left=Count("user", filter=unfinished))
    return {user_id: Share(given, left) for user_id, given, left in rows}


def chosen_ids(documents: QuerySet[Document]) -> list[int]:
    ids = list(documents.order_by("id").values_list("id", flat=True)[: MOST + 1])
    if len(ids) > MOST:
        raise InputError(f"At most {MOST:,} documents are assigned in one step. Choose fewer at a time.")
    return ids


@transaction.atomic
def assign(
    *, project: Project, user: User, people: Sequence[User], documents: QuerySet[Document]
) -> dict[str, int]:
    """Share the documents evenly among the people, and return how many each has of them, by name.

    With no people, they go back to anyone.
    """
    _lock_members(project)
    able = set(reviewers_of(project).values_list("id", flat=True))
    for person in people:
        if person.id not in able:
            raise InputError(f"{person.username} is not an active reviewer or admin of this project.")
    ids = _lock(documents_of(project).filter(id__among=chosen_ids(documents)))
    team = sorted(set(people), key=lambda person: person.username)
    if not team:
        _note(project, user.username, None, _give(project, None, ids))
        return {}
    shares = _even_shares(ids, team)
    moved = {person: _give(project, person, share) for person, share in shares.items()}
    for person, share in moved.items():
        _note(project, user.username, person, share)
    return {person.username: len(share) for person, share in shares.items()}


def release(*, project: Project, member: User, actor: str) -> None:
    """Whatever was given to someone who can no longer review goes back to anyone."""
    _lock_members(project)
    ids = _lock(stored_documents(project).filter(assignment__user=member))
    _note(project, actor, None, _give(project, None, ids))


def _lock_members(project: Project) -> None:
    """A change of membership takes the same lock, so nobody is given documents as they leave."""
    Project.objects.select_for_update(no_key=True).only("id").get(id=project.id)


def _lock(documents: QuerySet[Document]) -> list[int]:
    """Whoever adds an item holds its document, so none is added with the person that it had before."""
    locked = documents.order_by("id").select_for_update(no_key=True, of=["self"])
    return list(locked.values_list("id", flat=True))


def _even_shares(ids: Sequence[int], team: Sequence[User]) -> dict[User, list[int]]:
    """Those with the most to settle are dealt first, to and fro, which evens the work as well."""
    items = Item.objects.filter(document__among=ids, state=Item.State.OPEN)
    waiting = dict(items.values_list("document").annotate(count=Count("*")))
    turns = [*team, *reversed(team)]
    shares: dict[User, list[int]] = {person: [] for person in team}
    for place, document_id in enumerate(sorted(ids, key=lambda id: -waiting.get(id, 0))):
        shares[turns[place % len(turns)]].append(document_id)
    return shares


def _give(project: Project, person: User | None, ids: Collection[int]) -> list[int]:
    """Return the documents that were not this person's already."""
    assignee = person.id if person else ANYONE
    before = dict(Assignment.objects.filter(document__among=ids).values_list("document", "user"))
    moved = sorted(id for id in ids if before.get(id, ANYONE) != assignee)
    Assignment.objects.filter(document__among=moved).delete()
    items = Item.objects.filter(document__among=moved)  # Closed ones too, which an undo may open again.
    items.update(assignee=assignee)
    if person:
        rows = (Assignment(project=project, document_id=id, user=person) for id in moved)
        Assignment.objects.bulk_create(rows, batch_size=2000)
        theirs = items.alias(dealt_to=dealt_to()).filter(dealt_to=assignee, holder__isnull=False)
        theirs.exclude(holder=person).update(holder=None, lease_ends=None)
    return moved


def _note(project: Project, actor: str, person: User | None, ids: Sequence[int]) -> None:
    if ids and person:
        chain.append(project, "assignment.made", actor=actor, data={"member": person.username}, documents=ids)
    elif ids:
        chain.append(project, "assignment.ended", actor=actor, documents=ids)
