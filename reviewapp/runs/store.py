"""Writing what a run found: predictions, spans, items and issues, and the batch's audit event.

A new prediction never changes a span that a person has settled.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db import connection

from extraction import spans as values
from extraction.pipeline import Extraction
from reviewapp.audit import chain
from reviewapp.db.tables import copy_rows, reserve_ids, storable, update_rows
from reviewapp.documents.models import Document
from reviewapp.links.intake import Intake
from reviewapp.review.models import RECORDS, WHOLE_DOCUMENT, Item, Prediction, Span
from reviewapp.review.shapes import State, alternatives_to_json
from reviewapp.runs.call_rows import call_row
from reviewapp.runs.issue_lists import IssueLists
from reviewapp.runs.models import IMPORT, Call, Pass, Run
from reviewapp.runs.pairs import match, match_fields
from reviewapp.runs.predictions import SAID, as_json, latest_passes, predictions_of, said, said_before
from reviewapp.runs.router import Router, Ticket

_PLACE = "start end parts label value"
_SPAN = f"id project_id document_id {_PLACE} status settled prediction_id policy_id confidence unproven"
_PREDICTION = f"id span_id document_id run_id {' '.join(SAID)} sketch"
_ITEM = "project_id document_id span_id position reason chance sampled stage"
_REVISED = [*_PLACE.split(), "status", "version", "settled", "prediction", "policy", "confidence", "unproven"]
_IN_THE_TRAIL = (*RECORDS, Span.Status.REJECTED)


def _place(state: State) -> tuple[Any, ...]:
    return state.start, state.end, as_json(state.parts), state.label, state.value


class Store:
    """Collects the changes to some locked documents, and writes them with a few statements."""

    def __init__(self, router: Router, run: Run, documents: Sequence[Document], room: int) -> None:
        """`room` is the most spans and predictions that will be added."""
        self.router, self.run, self.project = router, run, router.project
        self.documents = list(documents)
        self._span_ids: Iterator[int] = iter(reserve_ids(Span, room))
        self._prediction_ids = deque(reserve_ids(Prediction, room + 1))  # The last marks an empty pass.
        self._spans: list[tuple[Any, ...]] = []
        self._predictions: list[tuple[Any, ...]] = []
        self._items: list[tuple[Any, ...]] = []
        self._revised: list[Span] = []
        self._withdrawn: list[int] = []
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
        self._known = set(Pass.objects.filter(document__among=ids).values_list("document", flat=True))
        self._earlier = latest_passes(self._known, run.id)
        self._passes: dict[int, int] = {}  # By document, the id at which its predictions begin.
        self._issues = IssueLists(run, ids)
        self.links = Intake(self.project, router.policy, imported=run.is_import)
        self._imported = _imported(span for spans in self.existing.values() for span in spans)

    def predictions(
        self, document: Document, text: str, result: Extraction, *, replacing: bool, adding: bool = False
    ) -> list[int]:
        """Store what the run found in a document, and give the ids of its predictions.

        With `replacing`, it takes the place of earlier runs of its own sort, engines or imports: their issues
        go, and so do their unsettled spans that it does not repeat. With `adding`, or if it was escalated,
        it adds to what this same run said of the document before.
        """
        existing = self.existing[document.id]
        found = [_cleaned(span) for span in result.spans]
        owners: list[Span | None] = [None] * len(found)
        if existing:
            owners = match_fields(found, existing, match(found, existing), self._fields)
        if result.relations is not None:
            self.links.propose(document.id, result.relations)
        learned = self.router.learned(text, found)
        stored = self._keep(document, found, owners, learned, adding=adding or result.escalated)
        covered = self.router.covered(self.run, document.length, found)
        columns = zip(found, owners, learned, stored, covered, strict=True)
        ids = [self._predict(document, *each) for each in columns]
        if replacing and not result.escalated:
            self._retire_others(document, kept={owner.id for owner in owners if owner})
        self._route_document(document, result.escalated)
        self.note(document, *result.issues)
        self._calls += [call_row(call, self.run, document) for call in result.calls]
        return ids

    def suggest(self, document: Document, found: Sequence[values.Span]) -> int:
        """Add those that touch no span of their label, as no pass over the document. Gives how many."""
        new = [
            s for s, owner in zip(found, match(found, self.existing[document.id]), strict=True) if not owner
        ]
        for span in new:
            self._predict(document, _cleaned(span), None, None, None, covered=False)
        return len(new)

    def add(
        self,
        document: Document,
        state: State,
        settled: str = "",
        prediction_id: int | None = None,
        confidence: float | None = None,
        unproven: bool = False,
    ) -> int:
        span_id = next(self._span_ids)
        routed = (prediction_id, None if settled else self.router.policy.id, confidence, unproven)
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
        if span.settled or before.status in _IN_THE_TRAIL or state.status in RECORDS:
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
        self._issues.add(document.id, issues)

    def clear_conflicts(self, document: Document) -> None:
        self._issues.clear_conflicts(document.id)

    def change(self, document: Document, **fields: bool) -> None:
        for name, value in fields.items():
            setattr(document, name, value)
        self._changed.append(document)
        item = self._open.get((document.id, None))
        if item and (document.complete or (item.reason == Item.Reason.ESCALATED and not document.escalated)):
            self._withdrawn.append(item.id)

    def commit(self, action: str, actor: str = "") -> None:
        ids = [document.id for document in self.documents]
        Item.objects.filter(id__in=self._withdrawn).update(
            state=Item.State.WITHDRAWN, holder=None, lease_ends=None
        )
        update_rows(Span, _REVISED, self._revised)
        update_rows(Document, ["escalated", "complete"], self._changed)
        copy_rows(Span, _SPAN, self._spans)
        copy_rows(Prediction, _PREDICTION, self._predictions)
        copy_rows(Item, _ITEM, self._items)
        # A repeated pass gets a new row, so that the highest id is always a document's latest run.
        Pass.objects.filter(
            id__among=[self._earlier[i].id for i in self._passes if i in self._earlier]
        ).delete()
        passes = ((document_id, self.run.id, first) for document_id, first in self._passes.items())
        copy_rows(Pass, "document_id run_id first_prediction", passes)
        links = self.links.save()
        for document_id, kind in dict.fromkeys(self.links.left_out):
            message = (
                f"A link of the kind {kind} was left out: the project does not let it join those labels."
            )
            self._issues.add(document_id, [values.Issue("invalid_link", message)])
        self._issues.save()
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
        } | ({"links": links} if links else {})
        connection.check_constraints()  # Not at the commit, when reviewers are waiting for the chain.
        chain.append(self.project, action, actor=actor, data=data, documents=ids, spans=self._audited)
        self.router.catch_up(ids)

    @cached_property
    def labels(self) -> set[str]:
        return set(self.project.labels.values_list("name", flat=True))

    @cached_property
    def _fields(self) -> dict[str, str]:
        return dict(self.project.labels.exclude(field="").values_list("name", "field"))

    @cached_property
    def _said_earlier(self) -> dict[int, list[Prediction]]:
        routed = (span.prediction for spans in self.existing.values() for span in spans)
        return predictions_of(self._earlier, {row.id: row for row in routed if row})

    def _keep(
        self,
        document: Document,
        found: Sequence[values.Span],
        owners: Sequence[Span | None],
        learned: Sequence[float | None],
        *,
        adding: bool,
    ) -> Sequence[int | None]:
        """Mark the pass. If the run only repeats itself, give the stored predictions, which it keeps."""
        earlier = self._earlier.get(document.id)
        self._passes[document.id] = (
            earlier.first_prediction if earlier and adding else self._prediction_ids[0]
        )
        if earlier and (document.complete or all(owners)):
            stored = {(row.span_id, *said_before(row)): row.id for row in self._said_earlier[document.id]}
            again = zip(found, owners, learned, strict=True)
            ids = [stored.get((owner and owner.id, *said(span, score))) for span, owner, score in again]
            if set(ids) == set(stored.values()):
                self._passes[document.id] = earlier.first_prediction
                return ids
        return [None] * len(found)

    def _predict(
        self,
        document: Document,
        found: values.Span,
        owner: Span | None,
        learned: float | None,
        stored_id: int | None,
        covered: bool,
    ) -> int:
        prediction_id = stored_id or self._prediction_ids.popleft()
        confidence = found.confidence if learned is None else learned
        held = self.router.holds_queue and owner and owner.status == Span.Status.NEEDS_REVIEW
        status = self.router.status(confidence, found, covered and not held)
        unproven = covered and self.router.policy.distrusts(found.engines)
        state = State(found.start, found.end, found.parts, found.label, found.value, status)
        span_id = owner.id if owner else None
        if owner is None and not document.complete:
            span_id = self.add(document, state, "", prediction_id, confidence, unproven)
        elif owner and not owner.settled and (self.run.is_import or owner.id not in self._imported):
            routed = (prediction_id, self.router.policy.id, confidence, unproven)
            routed_before = (owner.prediction_id, owner.policy_id, owner.confidence, owner.unproven)
            if routed != routed_before or state != State.of(owner):
                alternatives = as_json(alternatives_to_json(found.alternatives))
                renumbered = bool(owner.prediction and as_json(owner.prediction.alternatives) != alternatives)
                owner.prediction_id, owner.policy_id, owner.confidence, owner.unproven = routed
                self.revise(document, owner, state, renumbered=renumbered)
        if span_id and (found.id or found.attributes):
            self.links.place(document.id, found, span_id)
        if stored_id is None:
            identity = (prediction_id, span_id, document.id, self.run.id)
            self._predictions.append((*identity, *said(found, learned), found.sketch or None))
        return prediction_id

    def _retire_others(self, document: Document, kept: set[int]) -> None:
        for span in self.existing[document.id]:
            unclaimed = span.id not in kept and not span.settled and span.prediction
            if unclaimed and (span.id in self._imported) == self.run.is_import:
                self.revise(document, span, replace(State.of(span), status=Span.Status.RETIRED.value))
        self._issues.clear(document.id)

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


def _imported(spans: Iterable[Span]) -> set[int]:
    """Those that stand on an imported prediction. Engines leave them be: no re-run could bring one back."""
    runs = {span.id: span.prediction.run_id for span in spans if span.prediction}
    imports = Run.objects.filter(id__among=set(runs.values()), engines__has_key=IMPORT)
    import_ids = set(imports.values_list("id", flat=True))
    return {span_id for span_id, run_id in runs.items() if run_id in import_ids}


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
