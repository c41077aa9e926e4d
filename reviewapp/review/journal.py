"""The one place that writes decisions, together with the state that they change and their audit events."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.db import connection

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db import rows
from reviewapp.db.tables import reserve_ids
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project, Renaming
from reviewapp.review.checks import note_outcomes
from reviewapp.review.currencies import reread_amounts
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import UNSEEN, Answer, Decision, Item, Remark
from reviewapp.review.shapes import State, trail_entries
from reviewapp.review.signals import check_answered
from reviewapp.review.writer import Writer

PASSIVE = ("skip", "refer", "comment", "undo")  # The actions that give no answer.
DONE = {"state": Item.State.DONE}
MAX_COMMENT = 10_000
_ANSWER_FIELDS = [
    *("start", "end", "parts", "label", "value", "typed", "kind", "single"),
    *("status", "overridden", "version", "settled", "successors", "lot_id"),
]
_ITEM_FIELDS = ["state", "stage", "skipped_by", "answered_by"]
_OPEN_ITEM = (
    "SELECT 1 FROM review_item WHERE document_id = %s AND state = 'open' ORDER BY document_id, state LIMIT 1"
)
_STRUCTURED = """
SELECT DISTINCT document_id FROM review_answer WHERE document_id = ANY(%s::bigint[]) AND kind <> 'span'
"""
_Change = tuple[Answer | Item | Document, list[str]]  # A row, and those of its fields that are to be saved.


@dataclass(frozen=True, slots=True)
class Context:
    """What comes with a decision besides the verdict."""

    key: str | None = None  # Repeating a key returns the first result.
    comment: str = ""
    time_spent_ms: int | None = None
    keystrokes: int | None = None

    def __post_init__(self) -> None:
        if self.key is not None and not (0 < len(self.key) <= 200 and self.key.isprintable()):
            raise InputError("An idempotency key is 1 to 200 printable characters.")
        if len(self.comment) > MAX_COMMENT or "\0" in self.comment:
            raise InputError(f"A comment has at most {MAX_COMMENT:,} characters, and no NUL.")
        if not all(0 <= (count or 0) < 2**31 for count in (self.time_spent_ms, self.keystrokes)):
            raise InputError("time_spent_ms and keystrokes must be from 0 to 2,147,483,647.")


class Journal:
    """One batch of decisions by one person. Use it in a transaction, with the documents locked: call `record`
    for each decision, and `close` last of all."""

    def __init__(self, project: Project, user: User, source: str, context: Context) -> None:
        self.project, self.user, self.source, self.context = project, user, source, context
        self.definitions = Definitions(project)
        self.batch = uuid.uuid4()
        self.decisions: list[Decision] = []
        self._events: list[dict[str, Any]] = []
        self._may_be_finished: set[int] = set()  # Documents.
        self._reserved: Iterator[int] | None = None
        self._written = 0  # The decisions that were recorded before `expect`.
        self._changed: list[_Change] = []
        self._remarks: list[Remark] = []

    def expect(self, most: int) -> None:
        """Call it before recording many decisions. They are then written by `close`, in a few statements, so
        until then the database shows nothing of them."""
        self._reserved, self._written = iter(reserve_ids(Decision, most)), len(self.decisions)

    def earlier(self, action: str = "", **target: int) -> Decision | None:
        """The decision that this key already made. It must have been about the same `target`."""
        if self.context.key is None:
            return None
        used = rows.query(
            "SELECT id FROM review_decision WHERE user_id = %s AND key = %s", self.user.id, self.context.key
        )
        found = Decision.objects.get(id=used[0][0]) if used else None
        if found is None:
            return None
        same = all(getattr(found, name) == value for name, value in target.items())
        unlike = found.action != action and (found.action in PASSIVE or action in PASSIVE)
        if found.project_id != self.project.id or not same or unlike:
            raise InputError("This idempotency key was already used for another decision. Send a new key.")
        return found

    def record(
        self,
        action: str,
        document: Document,
        answer: Answer | None = None,
        item: Item | None = None,
        *,
        state: State | None = None,
        resolves: bool = True,
        answer_changes: dict[str, Any] | None = None,
        item_changes: dict[str, Any] | None = None,
        document_changes: dict[str, Any] | None = None,
        undoes: Decision | None = None,
    ) -> Decision:
        """Append a decision. With `resolves`, what the person said becomes the answer's state."""
        first = not self.decisions
        before = State.shown(answer) if answer else None
        decision = Decision(
            project=self.project,
            document=document,
            answer=answer,
            item=item,
            prediction_id=answer.prediction_id if answer else None,
            policy_id=self.project.policy_id,
            user=self.user,
            action=action,
            source=self.source,
            before=_snapshot(document, answer, item, document_changes or {}),
            after=state.as_json() if state else None,
            resolves=resolves and state is not None,
            batch=self.batch,
            undoes=undoes,
            key=self.context.key if first else None,
            time_spent_ms=self.context.time_spent_ms if first else None,
            keystrokes=self.context.keystrokes if first else None,
        )
        changed = []
        if answer and state:
            changed.append(self._settle(answer, state if resolves else None, answer_changes or {}))
        if item and item_changes:
            changed.append(_change(item, {"holder_id": None, "lease_ends": None} | item_changes))
        if document_changes:
            changed.append(_change(document, document_changes))
        if self._reserved is None:
            rows.insert(decision, *changed)
        else:
            decision.id = next(self._reserved)
            self._changed += changed

        comment = self.context.comment if first else ""
        value_before = before.value if before else None
        value = state.value if state else value_before
        if comment or value != value_before:
            self._remarks.append(
                Remark(decision=decision, comment=comment, value_before=value_before, value=value)
            )
        closes_item = item and item_changes and item.state != Item.State.OPEN
        if closes_item or (answer and decision.resolves and answer.start is None):
            self._may_be_finished.add(document.id)
        self._events.append(self._event(decision, before, comment, value, document_changes or {}))
        self.decisions.append(decision)
        return decision

    def close(self) -> None:
        if self._reserved is not None:
            rows.insert_many(self.decisions[self._written :], self._changed)
        Remark.objects.bulk_create(self._remarks, batch_size=1000)
        wants_a_look = note_outcomes(self.project, self.decisions)
        last_events = {event["documents"][0]: event for event in self._events}
        self._carry_through(last_events)
        for document_id in self._may_be_finished:
            if not rows.query(_OPEN_ITEM, document_id):
                last_events[document_id]["data"]["finished"] = [document_id]
        if wants_a_look:
            check_answered.send(Journal, project=self.project)
        if len(self._events) == 1:
            chain.append(self.project, actor=self.user.username, **self._events[0])
        elif self._events:
            connection.check_constraints()  # Not at the commit, when others are waiting for the chain.
            chain.append_many(self.project, self._events, actor=self.user.username)

    def _carry_through(self, last_events: dict[int, dict[str, Any]]) -> None:
        """Work out what the decisions do to other answers. Among plain spans, that is nothing."""
        resolved = [decision for decision in self.decisions if decision.resolves]
        ids = {decision.document_id for decision in resolved if _may_reach_others(decision)}
        if plain := {decision.document_id for decision in resolved} - ids:
            ids.update(id for (id,) in rows.query(_STRUCTURED, list(plain)))
        if not ids:
            return
        documents = {decision.document_id: decision.document for decision in resolved}
        decided = {decision.answer_id: decision.answer for decision in resolved}
        repriced = [decision.document for decision in resolved if "currency" in decision.before]
        around = None if repriced else [id for id in decided if id]
        writer = Writer(self.project, (documents[id] for id in ids), around=around)
        writer.definitions = self.definitions
        for decision in resolved:
            if decision.before.get("kind") == Answer.Kind.CELL and "owner" not in decision.before["span"]:
                writer.vacate(decision.document_id, decision.before["span"]["label"])
        for document in repriced:
            reread_amounts(writer, document)
        for entry in writer.flush():
            last_events[entry["document"]]["answers"].append(entry)
        self._may_be_finished |= writer.closed_in
        for answer in (answer for id in ids for answer in writer.everything(id)):
            if own := decided.get(answer.id):
                own.status, own.overridden, own.version = answer.status, answer.overridden, answer.version

    def _settle(self, answer: Answer, state: State | None, changes: dict[str, Any]) -> _Change:
        if state:
            is_same_kind = state.label == answer.label and answer.status != Answer.Status.RETIRED
            state.write_to(answer)
            answer.version += 1
            if state.status in UNSEEN:
                answer.lot_id = None  # No draw could reach it meanwhile.
            if not is_same_kind:
                self.definitions.classify(answer)
        answer.settled = Answer.Settled.BULK if self.source == Decision.Source.BULK else Answer.Settled.PERSON
        for name, value in changes.items():
            setattr(answer, name, value)
        return answer, _ANSWER_FIELDS

    def _event(
        self,
        decision: Decision,
        before: State | None,
        comment: str,
        value: str | None,
        changes: dict[str, Any],
    ) -> dict[str, Any]:
        answer, salt = decision.answer, decision.document.salt
        data = {
            "decision": decision.id,
            "item": decision.item_id,
            answer.kind if answer and answer.start is None else "span": decision.answer_id,
            "source": decision.source,
            "batch": str(self.batch),
            "before": decision.before.get("span"),
            "answer": decision.after and decision.after | {"value": chain.seal(salt, value)},
            "revalued": (before is not None and before.value != value) or None,
            "in_field": decision.before.get("kind") == Answer.Kind.CELL or None,
            "comment": chain.seal(salt, comment or None),
            "policy": decision.policy_id,
            "time_spent_ms": decision.time_spent_ms,
            "undoes": decision.undoes_id,
            "complete": changes.get("complete"),
            "row_order": changes.get("row_order"),
            "party_to_dispute": _is_party(decision) or None,
        }
        return {
            "action": f"decision.{decision.action}",
            "data": {name: value for name, value in data.items() if value is not None},
            "documents": [decision.document_id],
            "answers": trail_entries(answer, State.of(answer), before, salt)
            if answer and decision.resolves
            else [],
        }


def _may_reach_others(decision: Decision) -> bool:
    """Whether it needs the writer even if its document has no cell and no link left."""
    answer, before = decision.answer, decision.before["span"]
    assert answer
    is_unasked = answer.status == Answer.Status.NEEDS_REVIEW and decision.item is None
    was_cell = decision.before.get("kind", "span") != "span" and before["label"] != answer.label
    return is_unasked or was_cell or "currency" in decision.before


def _is_party(decision: Decision) -> bool:
    """An admin may settle a dispute in which one of the answers is their own."""
    item = decision.before.get("item", {})
    settles = decision.resolves and item.get("stage") in (Item.Stage.DISPUTED, Item.Stage.REFERRED)
    return settles and decision.action != "undo" and decision.user_id in item["answered_by"]


def _snapshot(
    document: Document, answer: Answer | None, item: Item | None, document_changes: dict[str, Any]
) -> dict[str, Any]:
    before = {name: getattr(document, name) for name in ("complete", *document_changes)}
    if answer:
        before |= {
            "span": State.of(answer).as_json(),
            "settled": answer.settled,
            "confidence": answer.confidence,
        }
        if answer.kind != Answer.Kind.SPAN:
            before["kind"] = answer.kind
    if item:
        before["item"] = {name: getattr(item, name) for name in _ITEM_FIELDS}
    return before


def _change(row: Item | Document, changes: dict[str, Any]) -> _Change:
    for name, value in changes.items():
        setattr(row, name, value)
    return row, list(changes)


def said_in(decision: Decision, answer: Answer) -> State:
    """What a decision said, with its value, while `answer` is still as that decision saw or left it."""
    remark = getattr(decision, "remark", None)
    state = State.from_json(decision.after or {}, remark.value if remark else answer.value)
    return renamed(state, decision, answer)


def renamed(state: State, decision: Decision, answer: Answer) -> State:
    """A state that the decision holds, with its label's present name. That is empty if it was removed."""
    if state.label == answer.label:
        return state
    renamings = Renaming.since(decision.project_id, decision.created_at)
    return replace(state, label=Renaming.follow(renamings, state.label))


def unborn(document: Document, state: State) -> Answer:
    """A new answer starts out retired, so that undoing its decision is like undoing any other."""
    ends = {"owner_id": state.owner, "target_id": state.target}
    answer = Answer(project_id=document.project_id, document=document, version=0, **ends)
    state.with_status(Answer.Status.RETIRED).write_to(answer)
    if state.start is None:
        answer.kind = Answer.Kind.LINK if state.target else Answer.Kind.CELL
    answer.save()
    return answer
