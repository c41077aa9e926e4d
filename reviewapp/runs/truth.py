"""Annotations that an admin imported as ground truth.

Each submission keeps its marks, and a document's imported truth is what they add up to. So replacing one
and taking one back are the same step: `restate_truth`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from extraction import spans as values
from extraction.checks.claimed_values import check_claim, type_fault
from extraction.pipeline import Pipeline
from extraction.values.reader import ValueReader
from reviewapp.documents.models import Document, Submission
from reviewapp.links.intake import truth_beyond_spans
from reviewapp.review.decisions import standing
from reviewapp.review.models import GONE, Span
from reviewapp.review.shapes import State, as_parts
from reviewapp.runs.fallbacks import fall_back
from reviewapp.runs.issue_lists import TRUTH_CONFLICT
from reviewapp.runs.pairs import match
from reviewapp.runs.store import Store

_IMPORTED = Span.Settled.IMPORT.value
_DIFFERS = "The imported ground truth differs from a span that was already settled, which was kept."

# `marks`, each a State as a list; whether it is `complete`; and whether it `adds` to the truth before it.
Truth = dict[str, Any]


def truth_of(brought: values.Document, pipeline: Pipeline, *, adds: bool) -> Truth:
    """People's edges are kept, never trimmed. So is their value, unless it is none of its type."""
    reader = ValueReader(brought.text, pipeline.setup.conventions)
    marks: dict[object, State] = {}
    for spans, status in ((brought.spans, Span.Status.VERIFIED), (brought.rejected, Span.Status.REJECTED)):
        for span in spans or ():
            value_type = (pipeline.value_types or {}).get(span.label, "")
            value, _ = _checked_value(span, value_type, brought.text, reader)
            state = State(span.start, span.end, span.parts, span.label, value, status.value)
            marks.setdefault(state.place, state)
    rows = [(*state.place, state.value, state.status) for state in marks.values()]
    truth = {"marks": rows, "complete": bool(brought.complete), "adds": adds}
    return truth | truth_beyond_spans(brought)


def value_issues(brought: values.Document, pipeline: Pipeline) -> Iterator[values.Issue]:
    """One for each value of the ground truth that fails its type or differs from its quote."""
    reader = ValueReader(brought.text, pipeline.setup.conventions)
    for span in (span for span in brought.spans or () if span.value):
        value_type = (pipeline.value_types or {}).get(span.label, "")
        value, fault = _checked_value(span, value_type, brought.text, reader)
        if fault:
            outcome = (
                "It was kept, as ground truth." if value == span.value else "The text's was taken instead."
            )
            place = ((span.start, span.end),)
            yield values.Issue("doubtful_value", f"{fault} {outcome}", candidates=place, label=span.label)


def _checked_value(
    span: values.Span, value_type: str, text: str, reader: ValueReader
) -> tuple[str | None, str | None]:
    reading = reader.read(value_type, span.start, span.end, span.parts)
    if not span.value:
        return reading.value, None
    quoted = values.quote(text, span.start, span.end, span.parts)
    value, fault = check_claim(span.value, quoted, value_type, reading, reader)
    return (reading.value if fault and type_fault(span.value, value_type) else value), fault


def kept_truths(document_ids: Collection[int]) -> dict[int, list[Truth]]:
    """Each document's, in the order of their import."""
    stored = Submission.objects.filter(document__among=document_ids, truth=True, kept__isnull=False)
    truths: dict[int, list[Any]] = defaultdict(list)
    for document_id, truth in stored.order_by("id").values_list("document", "kept"):
        truths[document_id].append(truth)
    return truths


def restate_truth(store: Store, document: Document, truths: Sequence[Truth]) -> None:
    """Make the document's imported truth what these say, and nothing more.

    A span that a person settled stays as it is, and a document on which the two differ does not count as
    read in full.
    """
    wanted, complete = _added_up(truths, store.labels)
    store.links.restate(document.id, truths)
    existing = store.existing[document.id]
    outdated = {State.of(span).place: span for span in existing if span.settled == _IMPORTED}
    new = []
    for state in wanted:
        if span := outdated.pop(state.place, None):
            store.revise(document, span, state)
        else:
            new.append(state)
    for span in outdated.values():
        span.settled = ""
    store.clear_conflicts(document)
    complete &= _settle(store, document, new)
    dropped = {span.id for span in outdated.values()}
    if any(span.prediction is None for span in outdated.values()):
        _adopt_later_predictions(document, outdated.values())
    for span in (span for span in existing if not span.settled):
        if complete and span.prediction:
            span.settled = _IMPORTED
            store.revise(document, span, State.predicted(span.prediction, Span.Status.REJECTED.value))
        elif span.id in dropped:
            fall_back(store, document, span, span.prediction)
    if complete != document.complete and (complete or not _read_by_a_person(document)):
        store.change(document, complete=complete)


def _added_up(truths: Sequence[Truth], labels: Collection[str]) -> tuple[list[State], bool]:
    marks: dict[object, State] = {}
    complete = False
    for truth in truths:
        if not truth["adds"]:
            marks, complete = {}, False
        for state in (State(*mark) for mark in truth["marks"]):
            state = replace(state, parts=as_parts(state.parts))
            marks[state.place] = state
        complete |= truth["complete"]
    return [state for state in marks.values() if state.label in labels], complete


def _settle(store: Store, document: Document, marks: Sequence[State]) -> bool:
    """Gives whether people's decisions agree with all of them."""
    agreed = True
    others = [span for span in store.existing[document.id] if span.settled != _IMPORTED]
    for state, owner in zip(marks, match(marks, others), strict=True):
        if owner is None or (owner.status in GONE and owner.settled and State.of(owner).place != state.place):
            store.add(document, state, _IMPORTED)
        elif not owner.settled:
            owner.settled = _IMPORTED
            store.revise(document, owner, state)
        elif State.of(owner) != state:
            agreed, place = False, ((state.start, state.end),)
            store.note(document, values.Issue(TRUTH_CONFLICT, _DIFFERS, candidates=place, label=state.label))
    return agreed


def _adopt_later_predictions(document: Document, spans: Iterable[Span]) -> None:
    """What was predicted where the truth already stood made no span of its own."""
    latest = {row.span_id: row for row in document.predictions.defer("sketch").order_by("id")}
    for span in spans:
        span.prediction = span.prediction or latest.get(span.id)


def _read_by_a_person(document: Document) -> bool:
    return standing(document.decisions.filter(action="complete")).exists()
