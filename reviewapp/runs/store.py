"""Storing what a run found: its predictions, the answers that they make or change, and its issues and calls.

A new prediction never changes an answer that a person has settled.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db import connection

from extraction import spans as values
from extraction.pipeline import Extraction
from extraction.records.names import outside_tables
from reviewapp.audit import chain
from reviewapp.db.tables import copy_rows, reserve_ids, storable, update_rows
from reviewapp.documents.models import Document
from reviewapp.projects.trust import IMPORT
from reviewapp.review.currencies import fill_in_amounts
from reviewapp.review.models import GONE, Answer, Item, Prediction
from reviewapp.review.records import is_field
from reviewapp.review.shapes import State, alternatives_to_json
from reviewapp.review.verdicts import MAX_VALUE
from reviewapp.review.writer import Writer
from reviewapp.runs.call_rows import call_row
from reviewapp.runs.connections import Connections
from reviewapp.runs.issue_lists import IssueLists
from reviewapp.runs.models import NO_END, Call, Pass, Run
from reviewapp.runs.pairs import closing, lined_up, match, owner_in_cell
from reviewapp.runs.predictions import (
    SAID,
    Proposal,
    as_json,
    latest_passes,
    predictions_of,
    said,
    said_before,
    state_of,
)
from reviewapp.runs.router import Router, Routing

_PREDICTION = f"id answer_id document_id run_id {' '.join(SAID)} sketch"
_IDS_AT_A_TIME = 64
_ASKED = Routing(Answer.Status.NEEDS_REVIEW.value, None, False)


class Store:
    """Collects the changes to some locked documents, and writes them with a few statements."""

    def __init__(self, router: Router, run: Run, documents: Sequence[Document], room: int = 0) -> None:
        """`room` is about how many answers and predictions will be added."""
        self.router, self.run, self.project = router, run, router.project
        self.writer = Writer(
            self.project, documents, room=room, spot_check_rate=router.policy.spot_check_rate
        )
        self.fields = self.writer.definitions.fields
        ids = list(self.writer.documents)
        self._issues = IssueLists(run, ids)
        self.connections = Connections(self.writer, self._issues, imported=run.is_import)
        self._prediction_ids = deque(reserve_ids(Prediction, room))
        self._predictions: list[tuple[Any, ...]] = []
        self._calls: list[Call] = []
        self._changed: list[Document] = []
        self._known = set(Pass.objects.filter(document__among=ids).values_list("document", flat=True))
        self._earlier = latest_passes(self._known, run.id)
        self._passes: dict[int, int] = {}  # By document, the id at which its predictions begin.
        self._routed_on = {
            answer.id: answer.prediction
            for id in ids
            for answer in self.writer.everything(id)
            if answer.prediction
        }
        self._imported = _imported(self._routed_on)

    def predictions(
        self, document: Document, text: str, result: Extraction, *, replacing: bool, adding: bool = False
    ) -> list[int]:
        """Store what the run found in a document, and give the ids of its predictions.

        With `replacing`, it takes the place of earlier runs of its own sort, engines or imports: their issues
        go, and so do their unsettled answers that it does not repeat. With `adding`, or if it was escalated,
        it adds to what this same run said of the document before.
        """
        existing = self.writer.in_play(document.id)
        result = lined_up(result, existing)
        found = [_cleaned(span) for span in result.spans]
        owners = self.owners(found, existing) if existing else [None] * len(found)
        learned = self.router.learned(text, found)
        stored = self._keep(document, found, owners, learned, adding=adding or result.escalated)
        columns = zip(found, owners, learned, stored, strict=True)
        made = [self._predict(document, *each) for each in columns]
        if replacing and not result.escalated:
            self._issues.clear(document.id)
        if result.fields or result.relations or any(span.attributes for span in found):
            spans = [(span, answer) for span, (_, answer) in zip(found, made, strict=True) if answer]
            proposals = [
                *self._unplaced(result),
                *self.connections.proposed(document, spans, result.relations or ()),
            ]
            made += self._predict_placeless(document, proposals, {answer.id for _, answer in spans})
        kept = {answer.id for _, answer in made if answer}
        if replacing and not result.escalated:
            self._retire_others(existing, kept)
        for answer in existing if result.is_record else ():
            if answer.prediction_id and is_field(answer) and not (answer.settled or answer.id in kept):
                answer.status = Answer.Status.RETIRED
        in_rows = (name for name in result.fields or () if "[" in name and not closing(name, existing))
        names = dict.fromkeys(
            (*outside_tables(self.fields), *(name for name in in_rows if name in self.fields))
        )
        self.leave_blanks(document, names, found, unsure=names if result.escalated else result.unsure)
        if document.currency:
            fill_in_amounts(
                self.writer, document, (answer for _, answer in made if answer and answer.value is None)
            )
        self.route_document(document, escalated=result.escalated)
        self.note(document, *result.issues)
        self._calls += [call_row(call, self.run, document) for call in result.calls]
        return [prediction_id for prediction_id, _ in made]

    def suggest(self, document: Document, found: Sequence[values.Span]) -> int:
        """Add those that belong to no answer yet, as no pass over the document. Gives how many."""
        owners = self.owners(found, self.writer.in_play(document.id))
        new = [span for span, owner in zip(found, owners, strict=True) if not owner]
        for span in new:
            self._predict(document, _cleaned(span), None, None, None, is_guess=True)
        return len(new)

    def suggest_link(self, document: Document, link: Proposal) -> None:
        """The same for a link, which the document must not have yet."""
        self._predict(document, link, None, None, None, is_guess=True)

    def leave_blanks(
        self,
        document: Document,
        names: Iterable[str],
        found: Sequence[values.Span],
        *,
        unsure: Collection[str],
    ) -> None:
        """Say of these fields that they have no value, or no more, than the run left them with."""
        cells = defaultdict(list)
        for own in self.writer.in_play(document.id):
            if not own.owner_id and own.status not in GONE:
                cells[own.label].append(own)
        for name in names:
            live, is_sure = cells[name], name not in unsure
            blank = next((own for own in live if own.is_blank), None)
            has_values = any(not own.is_blank for own in live)
            if has_values and self.fields[name].field == "one":
                continue
            was_overruled = not has_values and any(span.label == name for span in found)
            status, source, _ = (
                self.router.route_blank(self.run, name) if is_sure and not was_overruled else _ASKED
            )
            if blank is None:
                self.writer.add(document, State.placeless(name, None, status), source=source)
            elif not blank.settled:
                blank.status, blank.source = status, source

    def owners(self, found: Sequence[values.Span | State], existing: Sequence[Answer]) -> list[Answer | None]:
        """For each of these, the answer to which it belongs, if there is one."""
        owners = match(found, existing)
        for index, span in enumerate(found):
            is_dependent = isinstance(span, State) and span.owner
            if (field := self.fields.get(span.label)) and not is_dependent:
                cell = [own for own in existing if own.label == span.label and not own.owner_id]
                taken = {owner.id for owner in owners if owner}
                state = span if isinstance(span, State) else state_of(span, "")
                is_single, overlapped = field.field == "one", owners[index]
                owners[index] = owner_in_cell(
                    state, cell, single=is_single, overlapped=overlapped, taken=taken
                )
                owners[index] = closing(span.label, existing) or owners[index]
        return owners

    def route_document(self, document: Document, *, escalated: bool) -> None:
        first_time = document.id not in self._known
        asked = (
            not first_time and document.items.filter(answer=None).exclude(state=Item.State.WITHDRAWN).exists()
        )
        if not document.complete and not asked and (request := self.router.reading(escalated, first_time)):
            self.writer.ask_to_read(document, request)
        if escalated != document.escalated:
            self.change(document, escalated=escalated)

    def note(self, document: Document, *issues: values.Issue) -> None:
        if issues:
            self._issues.add(document.id, issues)

    def clear_conflicts(self, document: Document) -> None:
        self._issues.clear_conflicts(document.id)

    def change(self, document: Document, **fields: bool) -> None:
        for name, value in fields.items():
            setattr(document, name, value)
        self._changed.append(document)
        item = self.writer.reading_item(document)
        if item and (document.complete or (item.reason == Item.Reason.ESCALATED and not document.escalated)):
            self.writer.withdraw(item)

    def write(self) -> list[dict[str, Any]]:
        """Gives the entries for the trail, for a caller that has an event of its own."""
        entries = self.writer.flush()
        update_rows(Document, ["escalated", "complete"], self._changed)
        copy_rows(Prediction, _PREDICTION, self._predictions)
        # A repeated pass gets a new row, so that the highest id is always a document's latest run.
        Pass.objects.filter(
            id__among=[self._earlier[i].id for i in self._passes if i in self._earlier]
        ).delete()
        passes = ((document_id, self.run.id, first) for document_id, first in self._passes.items())
        copy_rows(Pass, "document_id run_id first_prediction", passes)
        self._issues.save()
        Call.objects.bulk_create(self._calls, batch_size=1000)
        connection.check_constraints()  # Not at the commit, when reviewers are waiting for the chain.
        return entries

    def commit(self, action: str, actor: str = "") -> None:
        entries, ids, policy = self.write(), list(self.writer.documents), self.router.policy
        data = {
            "run": self.run.id,
            "engines": self.run.engines,
            "policy": policy.id,
            "policy_version": policy.version,
            "certified": policy.certified,
            "queued": self.writer.queued,
            "finished": self.writer.finished(),
        }
        chain.append(self.project, action, actor=actor, data=data, documents=ids, answers=entries)
        self.router.catch_up(ids)

    @cached_property
    def _said_earlier(self) -> dict[int, list[Prediction]]:
        return predictions_of(self._earlier, {row.id: row for row in self._routed_on.values()})

    def _next_prediction(self) -> int:
        """The id that the next prediction will have."""
        if not self._prediction_ids:
            self._prediction_ids.extend(reserve_ids(Prediction, _IDS_AT_A_TIME))
        return self._prediction_ids[0]

    def _unplaced(self, result: Extraction) -> Iterable[Proposal]:
        for name, own in (result.fields or {}).items():
            for one in own:
                if name in self.fields and one.span is None and one.value.strip():
                    value = storable(one.value)[:MAX_VALUE]
                    flags = one.flags if one.engines else (values.NOT_IN_TEXT,)
                    yield Proposal(
                        name,
                        value,
                        one.confidence,
                        one.engines or (IMPORT,),
                        flags,
                        notes=storable(one.notes),
                    )

    def _predict_placeless(
        self, document: Document, proposals: Sequence[Proposal], taken: set[int]
    ) -> list[tuple[int, Answer | None]]:
        rows: dict[tuple[Any, ...], list[Answer]] = defaultdict(list)
        for answer in self.writer.everything(document.id):
            is_in_play = not answer.removal_id and (answer.settled or answer.status != Answer.Status.RETIRED)
            if answer.target_id or (is_in_play and answer.kind == Answer.Kind.CELL):
                rows[answer.label, answer.owner_id, answer.target_id].append(answer)
        made = []
        for proposal in {state_of(one, "").key: one for one in proposals}.values():
            alike = rows[proposal.label, proposal.owner, proposal.target]
            owner = alike[0] if alike and proposal.target else None
            if not proposal.target:
                is_single = bool(proposal.owner) or self.fields[proposal.label].field == "one"
                owner = owner_in_cell(
                    state_of(proposal, ""), alike, single=is_single, overlapped=None, taken=taken
                )
                owner = closing(proposal.label, self.writer.everything(document.id)) or owner
            stored_id = self._repeated(document, proposal, owner) if owner else None
            made.append(self._predict(document, proposal, owner, None, stored_id))
            taken.update(answer.id for _, answer in made[-1:] if answer)
        return made

    def _repeated(self, document: Document, proposal: Proposal, owner: Answer) -> int | None:
        """The id of the prediction that the answer has, if this pass has it and it says the same."""
        earlier = self._routed_on.get(owner.id)
        if earlier is None or earlier.run_id != self.run.id or earlier.id < self._passes[document.id]:
            return None
        return earlier.id if said_before(earlier) == said(proposal, None) else None

    def _keep(
        self,
        document: Document,
        found: Sequence[values.Span],
        owners: Sequence[Answer | None],
        learned: Sequence[float | None],
        *,
        adding: bool,
    ) -> Sequence[int | None]:
        """Mark the pass. If the run only repeats itself, give the stored predictions, which it keeps."""
        earlier = self._earlier.get(document.id)
        if earlier and earlier.last_prediction != NO_END:  # What follows it in this run was taken back.
            earlier = None
        self._passes[document.id] = (
            earlier.first_prediction if earlier and adding else self._next_prediction()
        )
        if earlier and (document.complete or all(owners)):
            stored = {(row.answer_id, *said_before(row)): row.id for row in self._said_earlier[document.id]}
            again = zip(found, owners, learned, strict=True)
            ids = [stored.get((owner and owner.id, *said(span, score))) for span, owner, score in again]
            if set(ids) == set(stored.values()):
                self._passes[document.id] = earlier.first_prediction
                return ids
        return [None] * len(found)

    def _predict(
        self,
        document: Document,
        found: values.Span | Proposal,
        owner: Answer | None,
        learned: float | None,
        stored_id: int | None,
        *,
        is_guess: bool = False,
    ) -> tuple[int, Answer | None]:
        """Gives the prediction's id and its answer. A span in a document read in full has no answer."""
        prediction_id = stored_id or self._next_prediction()
        confidence = found.confidence if learned is None else learned
        status, source, unproven = _ASKED if is_guess else self.router.route(self.run, confidence, found)
        state = state_of(found, status)
        routing = {
            "prediction_id": prediction_id,
            "policy_id": self.router.policy.id,
            "confidence": confidence,
            "source": source,
            "unproven": unproven,
        }
        if owner is None:
            if not document.complete or state.start is None or state.label in self.fields:
                owner = self.writer.add(document, state, **routing)
        elif not owner.settled and (
            self.run.is_import or owner.id not in self._imported or owner.status in GONE
        ):
            self._reroute(owner, found, state, routing)
        if stored_id is None:
            identity = (self._prediction_ids.popleft(), owner and owner.id, document.id, self.run.id)
            sketch = None if isinstance(found, Proposal) else found.sketch or None
            self._predictions.append((*identity, *said(found, learned), sketch))
        return prediction_id, owner

    def _reroute(
        self, owner: Answer, found: values.Span | Proposal, state: State, routing: dict[str, Any]
    ) -> None:
        earlier = self._routed_on.get(owner.id)
        alternatives = () if isinstance(found, Proposal) else found.alternatives
        if earlier and as_json(earlier.alternatives) != as_json(alternatives_to_json(alternatives)):
            self.writer.renumber(owner)
        for name, value in routing.items():
            setattr(owner, name, value)
        state.write_to(owner)

    def _retire_others(self, existing: Sequence[Answer], kept: Collection[int]) -> None:
        for answer in existing:
            unclaimed = answer.id not in kept and not answer.settled and answer.prediction_id
            if unclaimed and (answer.id in self._imported) == self.run.is_import:
                answer.status = Answer.Status.RETIRED


def _imported(predictions: dict[int, Prediction]) -> set[int]:
    """The answers on an imported prediction. Engines leave them, as no re-run could bring one back."""
    imports = Run.objects.filter(
        id__among={row.run_id for row in predictions.values()}, engines__has_key=IMPORT
    )
    import_ids = set(imports.values_list("id", flat=True))
    return {answer_id for answer_id, row in predictions.items() if row.run_id in import_ids}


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
