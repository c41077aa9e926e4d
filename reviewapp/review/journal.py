"""The one place that writes decisions, the state that they change, and their audit events."""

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
from reviewapp.review.cells import displaced
from reviewapp.review.checks import INSPECTIONS
from reviewapp.review.models import Decision, Item, Remark, Span
from reviewapp.review.shapes import State, audited
from reviewapp.review.signals import check_answered

# The actions that give no answer about a span or a document.
PASSIVE = ("skip", "refer", "comment", "undo", "link", "describe")
MAX_COMMENT = 10_000
_SPAN_FIELDS = ["start", "end", "parts", "label", "value", "status", "version", "settled", "successors"]
_OPEN_ITEM = (
    "SELECT 1 FROM review_item WHERE document_id = %s AND state = 'open' ORDER BY document_id, state LIMIT 1"
)
_ITEM_FIELDS = ["state", "stage", "skipped_by", "answered_by"]

_Change = tuple[Span | Item | Document, list[str]]  # A row, and those of its fields that are to be saved.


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
        self.batch = uuid.uuid4()
        self.decisions: list[Decision] = []
        self._events: list[dict[str, Any]] = []
        self._closed_in: dict[int, dict[str, Any]] = {}  # By document, the last event to close an item.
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
        span: Span | None = None,
        item: Item | None = None,
        *,
        answer: State | None = None,
        resolves: bool = True,
        span_changes: dict[str, Any] | None = None,
        item_changes: dict[str, Any] | None = None,
        complete: bool | None = None,
        undoes: Decision | None = None,
        kept: dict[str, Any] | None = None,
        told: dict[str, Any] | None = None,
    ) -> Decision:
        """Append a decision. With `resolves`, the answer becomes the span's state.

        One that changes another app's rows has `kept`, for its undo, and `told`, for its event.
        """
        first = not self.decisions
        resolves = resolves and answer is not None
        value_before = span.value if span else None
        decision = Decision(
            project=self.project,
            document=document,
            span=span,
            item=item,
            prediction_id=span.prediction_id if span else None,
            policy_id=self.project.policy_id,
            user=self.user,
            action=action,
            source=self.source,
            before=_snapshot(document, span, item) | (kept or {}),
            after=answer.as_json() if answer else None,
            resolves=resolves,
            batch=self.batch,
            undoes=undoes,
            key=self.context.key if first else None,
            time_spent_ms=self.context.time_spent_ms if first else None,
            keystrokes=self.context.keystrokes if first else None,
        )
        changed = []
        if span and answer:
            changed.append(self._settle(span, answer if resolves else None, span_changes or {}))
        if item and item_changes:
            changed.append(_change(item, {"holder_id": None, "lease_ends": None} | item_changes))
        if complete is not None:
            changed.append(_change(document, {"complete": complete}))
        if self._reserved is None:
            rows.insert(decision, *changed)
        else:
            decision.id = next(self._reserved)
            self._changed += changed
        comment = self.context.comment if first else ""
        value = answer.value if answer else value_before
        if comment or value != value_before:
            self._remarks.append(
                Remark(decision=decision, comment=comment, value_before=value_before, value=value)
            )
        event = self._event(decision, document, comment, value, complete)
        event["data"] |= told or {}
        if item and item_changes and item.state != Item.State.OPEN:
            self._closed_in[document.id] = event
        self._events.append(event)
        self.decisions.append(decision)
        return decision

    def close(self) -> None:
        if self._reserved is not None:
            rows.insert_many(self.decisions[self._written :], self._changed)
        elif self.source != Decision.Source.BULK:
            self._reject_displaced()
        Remark.objects.bulk_create(self._remarks, batch_size=1000)
        for document_id, event in self._closed_in.items():
            if not rows.query(_OPEN_ITEM, document_id):
                event["data"]["finished"] = [document_id]
        if any(decision.item and decision.item.priority in INSPECTIONS for decision in self.decisions):
            check_answered.send(Journal, project=self.project)
        if len(self._events) == 1:
            chain.append(self.project, actor=self.user.username, **self._events[0])
        elif self._events:
            connection.check_constraints()  # Not at the commit, when others are waiting for the chain.
            chain.append_many(self.project, self._events, actor=self.user.username)

    def _reject_displaced(self) -> None:
        for decision, rival in displaced(list(self.decisions)):
            item = rival.items.filter(state=Item.State.OPEN).select_for_update(no_key=True).first()
            rejected = replace(State.of(rival), status=Span.Status.REJECTED.value)
            self.record(
                "reject", decision.document, rival, item, answer=rejected, item_changes={"state": "done"}
            )

    def _settle(self, span: Span, state: State | None, changes: dict[str, Any]) -> _Change:
        if state:
            state.write_to(span)
            span.version += 1
        span.settled = Span.Settled.BULK if self.source == Decision.Source.BULK else Span.Settled.PERSON
        for name, value in changes.items():
            setattr(span, name, value)
        return span, _SPAN_FIELDS

    def _event(
        self, decision: Decision, document: Document, comment: str, value: str | None, complete: bool | None
    ) -> dict[str, Any]:
        data = {
            "decision": decision.id,
            "item": decision.item_id,
            "span": decision.span_id,
            "source": decision.source,
            "batch": str(self.batch),
            "before": decision.before.get("span"),
            "answer": decision.after and decision.after | {"value": chain.seal(document.salt, value)},
            "comment": chain.seal(document.salt, comment or None),
            "policy": decision.policy_id,
            "time_spent_ms": decision.time_spent_ms,
            "undoes": decision.undoes_id,
            "complete": complete,
            "party_to_dispute": _is_party(decision) or None,
        }
        changed = (
            [audited(decision.span, document.salt) if decision.span else {}] if decision.resolves else []
        )
        for state in changed:
            state["was"] = decision.before["span"]["status"]
        return {
            "action": f"decision.{decision.action}",
            "data": {name: value for name, value in data.items() if value is not None},
            "documents": [document.id],
            "spans": changed,
        }


def _is_party(decision: Decision) -> bool:
    """An admin may settle a dispute in which one of the answers is their own."""
    item = decision.before.get("item", {})
    settles = decision.resolves and item.get("stage") in (Item.Stage.DISPUTED, Item.Stage.REFERRED)
    return settles and decision.action != "undo" and decision.user_id in item["answered_by"]


def _snapshot(document: Document, span: Span | None, item: Item | None) -> dict[str, Any]:
    before: dict[str, Any] = {"complete": document.complete}
    if span:
        before |= {"span": State.of(span).as_json(), "settled": span.settled, "confidence": span.confidence}
    if item:
        before["item"] = {name: getattr(item, name) for name in _ITEM_FIELDS}
    return before


def _change(row: Item | Document, changes: dict[str, Any]) -> _Change:
    for name, value in changes.items():
        setattr(row, name, value)
    return row, list(changes)


def answer_of(decision: Decision, span: Span) -> State:
    """A decision's answer with its value, while `span` is still as that decision saw or left it."""
    remark = getattr(decision, "remark", None)
    return renamed(
        State.from_json(decision.after or {}, remark.value if remark else span.value), decision, span
    )


def renamed(state: State, decision: Decision, span: Span) -> State:
    """A state that the decision holds, with its label's present name. That is empty if it was removed."""
    if state.label == span.label:
        return state
    renamings = Renaming.since(decision.project_id, decision.created_at)
    return replace(state, label=Renaming.follow(renamings, state.label))
