"""Changing the answers of locked documents, and all that follows: their standing, items and trail entries.

Runs, imported truth, label changes and removals all write through a Writer. So does the journal, for whatever
a decision does to other answers than its own.
"""

import random
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS
from django.db.models import Q, QuerySet
from django.db.models.base import ModelState

from extraction.records.names import rows_of
from reviewapp.db.tables import copy_rows, reserve_ids, update_rows
from reviewapp.documents.models import ABSENT, Document
from reviewapp.projects.models import Project
from reviewapp.review.definitions import Definitions
from reviewapp.review.lots import Before, Enrolment
from reviewapp.review.models import GONE, RECORDS, WHOLE_DOCUMENT, Answer, Item
from reviewapp.review.record_checks import hold_back
from reviewapp.review.shapes import State, trail_entries
from reviewapp.review.standing import override_statuses, rows_in

_WAITING, _RETIRED = Answer.Status.NEEDS_REVIEW.value, Answer.Status.RETIRED.value
_IN_THE_TRAIL = (*RECORDS, Answer.Status.REJECTED)
_IDS_AT_A_TIME = 32
_FIELDS = Answer._meta.concrete_fields
_NAMES = [field.attname for field in _FIELDS]
_DEFAULTS = {field.attname: field.get_default() for field in _FIELDS}
_CHANGING = [
    name for name in _NAMES if name not in ("id", "project_id", "document_id", "owner_id", "target_id")
]
_COPIED = [name for name in _NAMES if name not in ("parts", "successors")]
_ITEM_COLUMNS = "project_id document_id answer_id position reason chance sampled stage"
_columns_of = attrgetter(*_CHANGING)


@dataclass(frozen=True, slots=True)
class Request:
    """Why a person is asked to look at something."""

    reason: str
    chance: float = 1
    sampled: bool = False
    stage: str = Item.Stage.ONLY.value


_OF_ONE, _OF_TWO = Request("doubt"), Request("doubt", stage=Item.Stage.FIRST.value)


def for_doubt(project: Project) -> Request:
    """Draws the items that two people review."""
    return _OF_TWO if random.random() < project.double_review_rate else _OF_ONE


class Writer:
    """Change the answers that it gives, in memory and by their own statuses, and then call `flush` once."""

    def __init__(
        self,
        project: Project,
        documents: Iterable[Document],
        *,
        room: int = 0,
        around: Collection[int] | None = None,
        spot_check_rate: float = 0,
    ) -> None:
        """`room` is about how many answers will be added. With `around`, it loads only those answers and the
        ones that they can affect. `spot_check_rate` is for the answers that are newly accepted."""
        self.project, self.definitions = project, Definitions(project)
        self.documents = {document.id: document for document in documents}
        self.queued = 0
        self.closed_in: set[int] = set()  # The documents in which an item left the queue.
        self._spot_check_rate = spot_check_rate
        self._ids = deque(reserve_ids(Answer, room))
        self._answers: dict[int, list[Answer]] = defaultdict(list)
        self._stored: dict[int, Before] = {}
        self._columns: dict[int, tuple[Any, ...]] = {}
        self._vacated: dict[int, set[str]] = defaultdict(set)
        self._renumbered: set[int] = set()
        self._renamed: set[int] = set()
        self._new_items: list[tuple[Any, ...]] = []
        self._changed_items: list[Item] = []
        for answer in self._load(around):
            self._stored[answer.id] = Before(
                State.of(answer), State.shown(answer), answer.source, answer.confidence
            )
            self._columns[answer.id] = _columns_of(answer)
            answer.status, answer.overridden = answer.own_status, ""
            self._answers[answer.document_id].append(answer)
        items = Item.objects.filter(Q(state=Item.State.OPEN) | Q(paused=True), document__among=self.documents)
        if around is not None:
            items = items.filter(Q(answer__among=self._stored) | Q(answer=None))
        self._items = {(item.document_id, item.answer_id): item for item in items.order_by("id")}

    def everything(self, document_id: int) -> list[Answer]:
        return self._answers[document_id]

    def in_play(self, document_id: int) -> list[Answer]:
        """Those that stand, wait or were settled, unless their label has been removed."""
        answers = self._answers[document_id]
        return [own for own in answers if not own.removal_id and (own.settled or own.status != _RETIRED)]

    def add(self, document: Document, state: State, **columns: Any) -> Answer:
        if not self._ids:
            self._ids.extend(reserve_ids(Answer, _IDS_AT_A_TIME))
        answer = _new_answer()
        identity = {"id": self._ids.popleft(), "project_id": self.project.id, "document_id": document.id}
        vars(answer).update(identity, owner_id=state.owner, target_id=state.target, **columns)
        state.write_to(answer)
        self.definitions.classify(answer)
        self._answers[document.id].append(answer)
        return answer

    def vacate(self, document_id: int, label: str) -> None:
        """An answer had this label, and has another now."""
        self._vacated[document_id].add(label)

    def renumber(self, answer: Answer) -> None:
        """Its alternatives are no longer those that a reviewer may be looking at."""
        if (answer.document_id, answer.id) in self._items:
            self._renumbered.add(answer.id)

    def rename(self, answer: Answer, label: str) -> None:
        """One that waits keeps its version and its item, so that its holder's verdict still counts."""
        answer.label = label
        self._renamed.add(answer.id)

    def reading_item(self, document: Document) -> Item | None:
        return self._items.get((document.id, None))

    def ask_to_read(self, document: Document, request: Request) -> None:
        self._queue(document.id, None, WHOLE_DOCUMENT, request)

    def withdraw(self, item: Item) -> None:
        self._set(item, Item.State.WITHDRAWN, paused=False)
        self._items.pop((item.document_id, item.answer_id), None)

    def flush(self) -> list[dict[str, Any]]:
        """Write it all, and give the entries for the trail."""
        entries: list[dict[str, Any]] = []
        contested, enrolment = set(), Enrolment(self.project, self._stored, self._spot_check_rate)
        for document in self.documents.values():
            contested |= self._work_out(document)
        if self.definitions.fields and (schema := self.definitions.schema) and schema.is_declared:
            queued = {
                answer_id for (_, answer_id), item in self._items.items() if item.state == Item.State.OPEN
            }
            contested |= hold_back(self.project, schema, self.documents, self._answers, queued)
        for document in self.documents.values():
            enrolment.note(self._answers[document.id])
        drawn = enrolment.save()
        for document in self.documents.values():
            answers = self._answers[document.id]
            starts = {answer.id: answer.start for answer in answers}
            for answer in answers:
                self._requeue(
                    answer, starts, is_contested=answer.id in contested, is_drawn=answer.id in drawn
                )
                entries += self._versioned(answer, document)
            if reading := self.reading_item(document):
                self._pause(reading, document.state in ABSENT)
        self._write()
        return entries

    def finished(self) -> list[int]:
        """After `flush`, the documents in which no item is open."""
        busy = {item.document_id for item in self._items.values() if item.state == Item.State.OPEN}
        busy.update(document_id for _, document_id, *_ in self._new_items)
        return [
            id for id, document in self.documents.items() if id not in busy and document.state not in ABSENT
        ]

    def newly_finished(self) -> list[int]:
        """Those of the finished documents in which this writer took an item from the queue."""
        return sorted(self.closed_in.intersection(self.finished()))

    def _load(self, around: Collection[int] | None) -> QuerySet[Answer]:
        answers = Answer.objects.filter(document__among=self.documents)
        if around is not None:
            answers = answers.filter(id__among=_neighbourhood(answers, set(around)))
        return answers.select_related("prediction").defer("prediction__sketch").order_by("id")

    def _work_out(self, document: Document) -> set[int]:
        answers, is_removed = self._answers[document.id], document.state in ABSENT
        for answer in answers:
            self.definitions.classify(answer)
        if self._stored:
            self._keep_ends(answers)
        if self.definitions.fields and not is_removed:
            self._ask_about_gaps(document)
        if is_removed or any(answer.kind != "span" or answer.removal_id for answer in answers):
            return override_statuses(answers, self.definitions, removed=is_removed)
        return set()

    def _keep_ends(self, answers: list[Answer]) -> None:
        """A span with a person's link or attribute is not dropped with its source, but waits for review.

        Nor is it accepted unseen once it waits: that answer is ground truth only when the span is too.
        """
        decided = [own for own in answers if own.owner_id and own.settled in ("person", "bulk")]
        ends = {id for own in decided if own.status != _RETIRED for id in (own.owner_id, own.target_id)}
        vouched = {id for own in decided if own.status == "verified" for id in (own.owner_id, own.target_id)}
        for span in (own for own in answers if own.id in ends and own.id in self._stored):
            was = self._stored[span.id].own.status
            is_dropped = span.status == _RETIRED != was and not span.successors
            if is_dropped or (span.id in vouched and (was, span.status) == (_WAITING, "auto_accepted")):
                span.status = _WAITING

    def _ask_about_gaps(self, document: Document) -> None:
        """A field that has lost its value is asked about. So is a set that nobody has called complete, and a
        cell that a row lacks."""
        fields = self.definitions.fields
        cells: dict[str, list[Answer]] = {name: [] for name in self._vacated[document.id] if name in fields}
        rows = rows_in(self._answers[document.id])
        if rows and (schema := self.definitions.schema):
            cells |= {name: [] for row in sorted(rows) for name in schema.cells_of_row(row)}
        for answer in self._answers[document.id]:
            if answer.label in fields and not answer.owner_id and not answer.removal_id:
                cells.setdefault(answer.label, []).append(answer)
        for name, answers in cells.items():
            if "[" in name and not rows.issuperset(rows_of(name)):
                continue
            field, live = fields[name], [own for own in answers if own.status not in GONE]
            blanks = [own for own in live if own.is_blank]
            if not (live if field.field == "one" else blanks):
                self.add(document, State.placeless(name, None, _WAITING))
            is_lacking = field.required and len(blanks) == len(live)
            was_wrong = any(own.status == "rejected" and own.settled == "person" for own in answers)
            is_open = any(own.status == _WAITING and not own.is_blank for own in live)
            for blank in blanks:
                if is_lacking or was_wrong:
                    blank.source = None  # No trust in its source could accept it.
                if blank.status == Answer.Status.AUTO_ACCEPTED and (
                    is_lacking or was_wrong or (is_open and not blank.single)
                ):
                    blank.status = _WAITING

    def _requeue(
        self, answer: Answer, starts: dict[int, int | None], *, is_contested: bool, is_drawn: bool
    ) -> None:
        item, stored = self._items.get((answer.document_id, answer.id)), self._stored.get(answer.id)
        status = answer.own_status
        request = None
        if item and stored and self._has_changed(answer, stored):
            request = self._replace(item, answer, stored)
            item = self._items.get((answer.document_id, answer.id))
        if answer.status == _RETIRED:
            if item:
                self._pause(item, True) if answer.overridden else self.withdraw(item)
            return
        is_asked = is_contested or status == _WAITING
        if item and is_drawn:
            item.sampled = True
            self._changed_items.append(item)
        if item:
            is_moot = not is_asked and item.reason == "doubt" and not _stays_with_people(item)
            self.withdraw(item) if is_moot else self._pause(item, False)
            return
        if is_drawn:
            reason = Item.Reason.DOUBT if is_asked else Item.Reason.SPOT_CHECK
            request = Request(
                reason.value, self._spot_check_rate, True, (request or for_doubt(self.project)).stage
            )
        elif request is None and is_asked:
            request = for_doubt(self.project)
        if request:
            self._queue(answer.document_id, answer.id, _position(answer, starts), request)

    def _has_changed(self, answer: Answer, stored: Before) -> bool:
        if answer.id in self._renamed and answer.own_status == stored.own.status:
            return False
        return answer.id in self._renumbered or State.of(answer) != stored.own

    def _replace(self, item: Item, answer: Answer, stored: Before) -> Request | None:
        """Withdraw a changed answer's item unless it may stay, and give any request that replaces it."""
        is_routed = not answer.settled and answer.own_status != _RETIRED
        may_stay = is_routed and (_stays_with_people(item) or answer.own_status == stored.own.status)
        if may_stay and item.holder_id is None:
            return None
        self.withdraw(item)
        # Its holder saw the answer as it was. Under a new id, their verdict cannot land on what it is now.
        return Request(item.reason, item.chance, item.sampled, item.stage) if may_stay else None

    def _pause(self, item: Item, paused: bool) -> None:
        if item.paused != paused:
            self._set(item, Item.State.WITHDRAWN if paused else Item.State.OPEN, paused=paused)

    def _set(self, item: Item, state: str, *, paused: bool) -> None:
        if item.state == Item.State.OPEN:
            self.closed_in.add(item.document_id)
        item.state, item.paused, item.holder_id, item.lease_ends = state, paused, None, None
        self._changed_items.append(item)

    def _queue(self, document_id: int, answer_id: int | None, position: int, request: Request) -> None:
        why = (request.reason, request.chance, request.sampled, request.stage)
        self._new_items.append((self.project.id, document_id, answer_id, position, *why))
        self.queued += 1

    def _versioned(self, answer: Answer, document: Document) -> list[dict[str, Any]]:
        """Count a change in the answer's version. The trail says nothing of answers that only wait."""
        stored = self._stored.get(answer.id)
        if stored is None:
            is_told = answer.status in _IN_THE_TRAIL
            return trail_entries(answer, State.shown(answer), None, document.salt) if is_told else []
        now, before = State.shown(answer), stored.shown
        is_told = now.status in _IN_THE_TRAIL or before.status in _IN_THE_TRAIL
        is_unseen = now.status == before.status and (now.status == _RETIRED or answer.id in self._renamed)
        if (now == before and answer.id not in self._renumbered) or (is_unseen and not is_told):
            return []
        answer.version += 1
        return trail_entries(answer, now, before, document.salt) if is_told else []

    def _write(self) -> None:
        changed, new = [], []
        for answer in (answer for answers in self._answers.values() for answer in answers):
            if answer.id not in self._stored:
                new.append(answer)
            elif _columns_of(answer) != self._columns[answer.id]:
                changed.append(answer)
        update_rows(Item, ["state", "paused", "sampled", "holder_id", "lease_ends"], self._changed_items)
        update_rows(Answer, _CHANGING, changed)
        copied = attrgetter(*_COPIED)
        rows = ((*copied(answer), orjson.dumps(answer.parts).decode()) for answer in new)
        if new:
            copy_rows(Answer, " ".join([*_COPIED, "parts"]), rows)
        if self._new_items:
            copy_rows(Item, _ITEM_COLUMNS, self._new_items)


def _new_answer() -> Answer:
    """With every default. It is filled as an unpickled one is, since `Answer()` takes ten times as long."""
    answer = Answer.__new__(Answer)
    vars(answer).update(_DEFAULTS, successors=[], _state=ModelState())
    answer._state.adding, answer._state.db = False, DEFAULT_DB_ALIAS
    return answer


def _stays_with_people(item: Item) -> bool:
    """Without an item that was drawn at random, its sample would no longer be one."""
    return item.sampled or item.stage == Item.Stage.REFERRED


def _position(answer: Answer, starts: dict[int, int | None]) -> int:
    """A link or an attribute comes after its spans, and a cell with no evidence after all that have some."""
    if answer.start is not None:
        return answer.start
    own = [starts.get(id or 0) for id in (answer.owner_id, answer.target_id)]
    return max((start for start in own if start is not None), default=WHOLE_DOCUMENT - 1)


def _neighbourhood(answers: QuerySet[Answer], ids: set[int]) -> set[int]:
    """These, their document's fields, the links and attributes of all those, and the spans that they join."""
    related = list(answers.filter(~Q(kind="span")).values_list("id", "owner", "target"))
    ids |= {id if owner is None else owner for id, owner, _ in related if owner is None or id in ids}
    near = [row for row in related if row[1] in ids or row[2] in ids]
    return ids.union(id for row in near for id in row if id)
