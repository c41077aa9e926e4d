"""Writing what a run found: predictions, spans, items and issues, and the batch's audit event.

A new prediction never changes a span that a person has settled.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import orjson
from django.db import connection

from extraction import spans as values
from extraction.pipeline import Extraction
from reviewapp.audit import chain
from reviewapp.db.tables import copy_rows, reserve_ids, storable, update_rows
from reviewapp.documents.models import Document
from reviewapp.review.models import RECORDS, WHOLE_DOCUMENT, Issue, Item, Prediction, Span
from reviewapp.review.shapes import State, alternatives_to_json
from reviewapp.runs.models import Call, Pass, Run
from reviewapp.runs.pairs import match
from reviewapp.runs.router import Router, Ticket

_PLACE = "start end parts label value"
_SPAN = f"id project_id document_id {_PLACE} status settled prediction_id policy_id confidence"
_PREDICTION = (
    f"id span_id document_id run_id {_PLACE} confidence start_confidence end_confidence learned_confidence "
    "flags notes alternatives engines sketch"
)
_ITEM = "project_id document_id span_id position reason chance sampled stage"
_REVISED = [*_PLACE.split(), "status", "version", "settled", "prediction", "policy", "confidence"]


def _json(value: object) -> str:
    return orjson.dumps(value).decode() if value else "[]"


def _place(state: State) -> tuple[Any, ...]:
    return state.start, state.end, _json(state.parts), state.label, state.value


class Store:
    """Collects the changes to some locked documents, and writes them with a few statements."""

    def __init__(self, router: Router, run: Run, documents: Sequence[Document], room: int) -> None:
        """`room` is the most spans and predictions that will be added."""
        self.router, self.run, self.project = router, run, router.project
        self.documents = list(documents)
        self._span_ids: Iterator[int] = iter(reserve_ids(Span, room))
        self._prediction_ids: Iterator[int] = iter(reserve_ids(Prediction, room))
        self._spans: list[tuple[Any, ...]] = []
        self._predictions: list[tuple[Any, ...]] = []
        self._items: list[tuple[Any, ...]] = []
        self._revised: list[Span] = []
        self._withdrawn: list[int] = []
        self._issues: list[Issue] = []
        self._calls: list[Call] = []
        self._audited: list[dict[str, Any]] = []
        self._changed: list[Document] = []
        ids = [document.id for document in documents]
        self.existing: dict[int, list[Span]] = defaultdict(list)
        for span in Span.objects.filter(document__among=ids).select_related("prediction"):
            if span.settled or span.status != Span.Status.RETIRED:
                self.existing[span.document_id].append(span)
        waiting = Item.objects.filter(document__among=ids, state=Item.State.OPEN)
        self._open = {(item.document_id, item.span_id): item for item in waiting}
        self._passed = set(Pass.objects.filter(document__among=ids).values_list("document", "run"))
        self._known = {document_id for document_id, _ in self._passed}

    def predictions(self, document: Document, text: str, result: Extraction, *, replacing: bool) -> None:
        """With `replacing`, unsettled spans that the engines once found, and now do not, are retired."""
        existing = self.existing[document.id]
        owners = match(result.spans, existing) if existing else [None] * len(result.spans)
        for found, owner, learned in zip(
            result.spans, owners, self.router.learned(text, result.spans), strict=True
        ):
            self._predict(document, _cleaned(found), owner, learned)
        if replacing and not result.escalated:
            kept = {owner.id for owner in owners if owner}
            for span in existing:
                if (
                    not span.settled
                    and span.id not in kept
                    and span.prediction
                    and span.prediction.engines != ["import"]
                ):
                    self.revise(document, span, replace(State.of(span), status=Span.Status.RETIRED.value))
        self._route_document(document, result.escalated)
        if (document.id, self.run.id) not in self._passed or result.escalated:
            self.note(document, *result.issues)
        for call in result.calls:
            logged = asdict(call) | {"output": storable(call.output), "model": storable(call.model)}
            self._calls.append(Call(project=self.project, run=self.run, document=document, **logged))

    def add(
        self,
        document: Document,
        state: State,
        settled: str = "",
        prediction_id: int | None = None,
        confidence: float | None = None,
    ) -> int:
        span_id = next(self._span_ids)
        routed = (prediction_id, None if settled else self.router.policy.id, confidence)
        self._spans.append(
            (span_id, self.project.id, document.id, *_place(state), state.status, settled, *routed)
        )
        if settled or state.status in RECORDS:
            self._audited.append(state.audited(span_id, 1, document.id, document.salt))
        if not settled:
            self._queue(document, span_id, state.start, self.router.ticket(state.status))
        return span_id

    def revise(self, document: Document, span: Span, state: State, *, renumbered: bool = False) -> None:
        """Change an unsettled span, and its place in the queue. The caller may have set its other fields.

        `renumbered` says that its alternatives are no longer those that a reviewer may be looking at.
        """
        before, item = State.of(span), self._open.get((document.id, span.id))
        self._revised.append(span)
        if state == before and not (renumbered and item):
            return
        state.write_to(span)
        span.version += 1
        if span.settled or before.status in RECORDS or state.status in RECORDS:
            entry = state.audited(span.id, span.version, document.id, document.salt)
            self._audited.append(entry | {"was": before.status})
        routed = not span.settled and state.status != Span.Status.RETIRED
        # An item that was drawn at random stays, or the sample would no longer be one.
        if (
            item
            and routed
            and (item.sampled or item.stage == Item.Stage.REFERRED or state.status == before.status)
        ):
            if item.holder_id is None:
                return
            # Its holder saw the span as it was. Under a new id, their answer cannot land on what it is now.
            ticket: Ticket | None = Ticket(item.reason, item.chance, item.sampled, item.stage)
        else:
            ticket = self.router.ticket(state.status) if routed else None
        if item:
            self._withdrawn.append(item.id)
        self._queue(document, span.id, state.start, ticket)

    def note(self, document: Document, *issues: values.Issue) -> None:
        for issue in issues:
            words = {
                name: storable(getattr(issue, name) or "") for name in ("kind", "message", "raw", "label")
            }
            self._issues.append(
                Issue(document=document, run=self.run, line=issue.line, candidates=issue.candidates, **words)
            )

    def change(self, document: Document, **fields: bool) -> None:
        for name, value in fields.items():
            setattr(document, name, value)
        self._changed.append(document)
        item = self._open.get((document.id, None))
        if item and (document.complete or (item.reason == Item.Reason.ESCALATED and not document.escalated)):
            self._withdrawn.append(item.id)

    def commit(self, action: str, actor: str = "", *, passed: bool = False) -> None:
        """With `passed`, the run counts as having gone over the documents."""
        ids = [document.id for document in self.documents]
        Item.objects.filter(id__in=self._withdrawn).update(
            state=Item.State.WITHDRAWN, holder=None, lease_ends=None
        )
        update_rows(Span, _REVISED, self._revised)
        update_rows(Document, ["escalated", "complete"], self._changed)
        copy_rows(Span, _SPAN, self._spans)
        copy_rows(Prediction, _PREDICTION, self._predictions)
        copy_rows(Item, _ITEM, self._items)
        if passed:
            fresh = ((i, self.run.id) for i in ids if (i, self.run.id) not in self._passed)
            copy_rows(Pass, "document_id run_id", fresh)
        Issue.objects.bulk_create(self._issues, batch_size=1000)
        Call.objects.bulk_create(self._calls, batch_size=1000)
        withdrawn = set(self._withdrawn)
        busy = {row[1] for row in self._items} | {
            i.document_id for i in self._open.values() if i.id not in withdrawn
        }
        policy = self.router.policy
        data = {
            "run": self.run.id,
            "engines": self.run.engines,
            "policy": policy.id,
            "policy_version": policy.version,
            "certified": policy.certified,
            "queued": len(self._items),
            "finished": [document_id for document_id in ids if document_id not in busy],
        }
        connection.check_constraints()  # Not at the commit, when reviewers are waiting for the chain.
        chain.append(self.project, action, actor=actor, data=data, documents=ids, spans=self._audited)

    def _predict(
        self, document: Document, found: values.Span, owner: Span | None, learned: float | None
    ) -> None:
        prediction_id = next(self._prediction_ids)
        confidence = found.confidence if learned is None else learned
        status = self.router.status(confidence, found.flags)
        state = State(found.start, found.end, found.parts, found.label, found.value, status)
        span_id = owner.id if owner else None
        if owner is None and not document.complete:
            span_id = self.add(document, state, "", prediction_id, confidence)
        elif owner and not owner.settled:
            alternatives = orjson.loads(_json(alternatives_to_json(found.alternatives)))
            renumbered = bool(owner.prediction and owner.prediction.alternatives != alternatives)
            owner.prediction_id, owner.policy_id = prediction_id, self.router.policy.id
            owner.confidence = confidence
            self.revise(document, owner, state, renumbered=renumbered)
        scores = (found.confidence, found.start_confidence, found.end_confidence, learned)
        said = (
            _json(found.flags),
            found.notes,
            _json(alternatives_to_json(found.alternatives)),
            _json(found.engines),
            found.sketch or None,
        )
        self._predictions.append(
            (prediction_id, span_id, document.id, self.run.id, *_place(state), *scores, *said)
        )

    def _route_document(self, document: Document, escalated: bool) -> None:
        first_time = document.id not in self._known
        asked = (
            not first_time and document.items.filter(span=None).exclude(state=Item.State.WITHDRAWN).exists()
        )
        if not document.complete and not asked:
            self._queue(document, None, WHOLE_DOCUMENT, self.router.document_ticket(escalated, first_time))
        if escalated != document.escalated:
            self.change(document, escalated=escalated)

    def _queue(self, document: Document, span_id: int | None, position: int, ticket: Ticket | None) -> None:
        if ticket:
            why = (ticket.reason, ticket.chance, ticket.sampled, ticket.stage)
            self._items.append((self.project.id, document.id, span_id, position, *why))


def _cleaned(found: values.Span) -> values.Span:
    """A model's words may hold what Postgres cannot store."""
    words = "".join((found.label, found.notes, found.value or "", *(a.rationale for a in found.alternatives)))
    if len(found.label) <= 100 and storable(words) == words:
        return found
    return replace(
        found,
        label=storable(found.label)[:100],
        notes=storable(found.notes),
        value=found.value and storable(found.value),
        alternatives=tuple(replace(a, rationale=storable(a.rationale)) for a in found.alternatives),
    )
