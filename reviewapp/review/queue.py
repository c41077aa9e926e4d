"""Leasing items, and putting together what a reviewer needs to decide one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, Func, Q, QuerySet, Value

from extraction import spans as values
from extraction.scoring.confidence.corrections import suggest
from extraction.text.sentences import sentence_around
from reviewapp.accounts.models import User
from reviewapp.audit.chain import log_access
from reviewapp.db.rows import query
from reviewapp.projects.models import Project
from reviewapp.review import shapes
from reviewapp.review.candidates import ends_of, entries_for, is_judged, options_for
from reviewapp.review.definitions import Definitions
from reviewapp.review.items import Loaded, open_items
from reviewapp.review.models import ANYONE, DEALT_TO, Answer, Item, Span
from reviewapp.review.signals import trial_wanted
from reviewapp.review.verdicts import offered

MARGIN = 1_000  # Characters fetched on each side of a span and its alternatives.
COUNTED = 10_000  # The most items that are counted in each part of the queue.
_URGENT, _LAST = -1, 2**15 - 1  # The last priority of the checks at the front, and of anything.

# The items that a person may take: none that another holds or was given, or that they passed or answered.
_FREE = f"""
state = 'open' AND (holder_id IS NULL OR holder_id = %s OR lease_ends < now()) AND %s <> ALL(skipped_by)
AND (assignee = %s OR {DEALT_TO} = {ANYONE})
AND CASE WHEN stage IN ('referred', 'disputed') AND %s THEN true
    ELSE stage <> 'referred' AND %s <> ALL(answered_by) END
"""
# An admin is dealt a dispute of their own only if no other member could settle it, or if they ask for it.
_UNASKED = """
AND (stage <> 'disputed' OR %s <> ALL(answered_by) OR NOT EXISTS (
    SELECT FROM projects_membership m JOIN accounts_user u ON u.id = m.user_id AND u.is_active
    WHERE m.project_id = review_item.project_id AND m.role <> 'auditor' AND m.user_id <> ALL(answered_by)
))
"""
_TAKE = (
    "UPDATE review_item SET holder_id = %s, lease_ends = now() + %s FROM next WHERE review_item.id = next.id"
)
# One person's part of the queue, or anyone's, up to a priority. It is a range, so that only the partial index
# item_turn has its order. The cost then grows neither with the queue nor with other people's parts of it.
_PART = f"project_id = %s AND {DEALT_TO} >= %s AND ({DEALT_TO}, priority) <= (%s::bigint, %s::smallint)"
_IN_TURN = f"ORDER BY {DEALT_TO}, priority, document_id, position, id"
_HAS_PART = f"SELECT 1 FROM review_item WHERE {_PART} AND state = 'open' {_IN_TURN} LIMIT 1"
_WAITING = f"""
SELECT document_id FROM review_item WHERE {_PART} AND {_FREE} {_UNASKED} {_IN_TURN} LIMIT {COUNTED}
"""
_LEASE = f"""
WITH next AS MATERIALIZED (
    SELECT id FROM review_item WHERE {_PART} AND {_FREE} AND id <> ALL(%s::bigint[]) {{only}}
    {_IN_TURN} LIMIT {{count:d}} FOR NO KEY UPDATE SKIP LOCKED
)
{_TAKE} RETURNING review_item.id
"""
# An item that is being decided is passed over, since waiting for it could deadlock with a merge.
_RENEW = f"""
WITH named AS MATERIALIZED (SELECT * FROM review_item WHERE id = ANY(%s::bigint[])),
kept AS MATERIALIZED (SELECT id FROM named WHERE project_id = %s AND {_FREE}),
next AS MATERIALIZED (
    SELECT id FROM review_item WHERE id IN (TABLE kept) AND {_FREE} FOR NO KEY UPDATE SKIP LOCKED
),
taken AS ({_TAKE}) TABLE kept
"""


@dataclass(frozen=True, slots=True)
class Showing:
    """An item with the text around it. Offsets are the document's; `text` begins at `offset`."""

    item: Item
    document_name: str
    document_length: int
    text: str
    offset: int
    span: values.Span | None  # If its answer has a place. Its alternatives are the options that have one.
    sentence: tuple[int, int]
    paged: bool = False
    options: Sequence[dict[str, Any]] = ()  # In the order that they are numbered.
    ends: Sequence[Span] = ()  # The two of a link, or the one of an attribute.

    def slice(self, start: int, end: int) -> str:
        return self.text[start - self.offset : end - self.offset]


@dataclass(frozen=True, slots=True)
class Waiting:
    items: int
    documents: int
    own_documents: int  # Those among them that were assigned to the person.
    is_cut: bool  # There are more than were counted.


def lease(
    *,
    project: Project,
    user: User,
    count: int = 1,
    besides: Sequence[int] = (),
    among: QuerySet[Item] | None = None,
) -> list[Showing]:
    """Lease the next items. One that the user already holds comes again, unless it is in `besides`.

    Random checks that anyone may answer come first, then the user's own documents, and then nobody's.
    """
    if project.trial_is_due:
        trial_wanted.send_robust(Project, project=project)
    only, only_parameters = _UNASKED, (user.id,)
    if among is not None:
        if among.query.is_empty():
            return []
        subquery, only_parameters = among.order_by().values("id").query.sql_with_params()  # type: ignore[assignment]
        only = f"AND id IN ({subquery})"
    parts, own = [_part(project, ANYONE)], _part(project, user.id)
    if query(_HAS_PART, *own):
        parts = [_part(project, ANYONE, _URGENT), own, *parts]

    def take() -> list[int]:
        leased: list[int] = []
        for part in parts:
            if len(leased) < count:
                statement = _LEASE.format(only=only, count=count - len(leased))
                wanted = [*part, *_free(project, user), [*besides, *leased], *only_parameters, *_take(user)]
                leased += [item_id for (item_id,) in query(statement, *wanted, prepared=among is None)]
        return leased

    # Something else may close an item between its lease and its showing, which must not read as the end.
    while item_ids := take():
        if shown := show(project, user, item_ids):
            return shown
    return []


def waiting_for(project: Project, user: User) -> Waiting:
    """What `lease` could deal this person now."""
    own, others = (
        query(_WAITING, *_part(project, person), *_free(project, user), user.id)
        for person in (user.id, ANYONE)
    )
    is_cut = COUNTED in (len(own), len(others))
    return Waiting(len(own) + len(others), len({*own, *others}), len(set(own)), is_cut)


def renew(*, project: Project, user: User, item_ids: Sequence[int]) -> set[int]:
    """Lease these items anew, and give those that the user keeps.

    One that was let go is taken again while it is free: a closing tab releases what another tab also shows.
    """
    free = _free(project, user)
    return {item_id for (item_id,) in query(_RENEW, list(item_ids), project.id, *free, *free, *_take(user))}


def show(project: Project, user: User, item_ids: Sequence[int]) -> list[Showing]:
    """Items as they stand now, in the queue's order. It counts as opening their documents."""
    if not item_ids:
        return []
    definitions = Definitions(project)
    showings = [_showing(project, definitions, found) for found in open_items(project, item_ids)]
    log_access(project, user.username, (shown.item.document_id for shown in showings), "queue")
    return showings


def skipped(project: Project, user: User) -> QuerySet[Item]:
    return Item.objects.filter(Q(project=project, state=Item.State.OPEN, skipped_by__contains=[user.id]))


def bring_back_skipped(*, project: Project, user: User) -> int:
    """A skipped item goes to someone else, but a reviewer who works alone needs it back."""
    user_id = Func(Value(user.id), template="%(expressions)s::bigint")
    return skipped(project, user).update(skipped_by=Func(F("skipped_by"), user_id, function="array_remove"))


def _part(project: Project, person: int, last_priority: int = _LAST) -> tuple[int, int, int, int]:
    return project.id, person, person, last_priority


def _free(project: Project, user: User) -> tuple[int, int, int, bool, int]:
    return user.id, user.id, user.id, project.can_manage, user.id


def _take(user: User) -> tuple[int, timedelta]:
    return user.id, timedelta(seconds=settings.LEASE_SECONDS)


def _showing(project: Project, definitions: Definitions, found: Loaded) -> Showing:
    item, name, length, _, paged = found
    if item.answer is None:
        text = found.excerpt(0, MARGIN)
        return Showing(item, name, length, text, 0, None, (0, len(text)))
    span, ends = item.span, ends_of(item.answer)
    schema = definitions.schema if item.answer.kind == Answer.Kind.CELL else None
    has_entries = is_judged(schema, item.answer)
    if schema and has_entries:
        _keep_options(item, entries_for(schema, item.answer, lambda: found.excerpt(0, length)))
    elif span is None:
        _keep_options(item, options_for(project, item.answer, ends, lambda: found.excerpt(0, length)))
    options = offered(item.answer, item)
    own = [(one.start, one.end) for one in ([span] if span else ends)]
    places = [*own, *((row["start"], row["end"]) for row in options if row["start"] is not None)] or [(0, 0)]
    offset = max(min(start for start, _ in places) - MARGIN, 0)
    text = found.excerpt(offset, max(end for _, end in places) + MARGIN)
    if span and not has_entries and item.suggested is None and project.corrections:
        _keep_options(item, _learned_corrections(project, span, text, offset))
        options = offered(span, item)
    value = None
    if span:
        placed = (row for row in options if row["start"] is not None)
        alternatives = shapes.alternatives_from_json(placed, text, offset)
        value = replace(shapes.current(span, text, offset), alternatives=alternatives)
    sentence = (offset, offset)
    if own:
        start, end = sentence_around(text, min(own)[0] - offset, max(end for _, end in own) - offset)
        sentence = (start + offset, end + offset)
    return Showing(item, name, length, text, offset, value, sentence, paged, options, ends)


def _learned_corrections(project: Project, span: Span, text: str, offset: int) -> list[dict[str, Any]]:
    found = (
        []
        if span.parts
        else suggest(project.corrections, text, span.start - offset, span.end - offset, span.label)
    )
    return shapes.alternatives_to_json(replace(a, start=a.start + offset, end=a.end + offset) for a in found)


def _keep_options(item: Item, options: list[dict[str, Any]]) -> None:
    """They are stored with the item, so that a number means what it did when it was shown."""
    if options != (item.suggested or []):
        item.suggested = options
        # They quote the document, so an item that an erasure has just withdrawn must not get them.
        Item.objects.filter(id=item.id, state=Item.State.OPEN).update(suggested=options)
