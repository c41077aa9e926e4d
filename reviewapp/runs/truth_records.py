"""What a submission keeps of the ground truth that it brought, and what a document's submissions add up to.

A record is JSON. `marks` has each span as a list: start, end, parts, label, value and status. `fields` has
the fields that it states outright, each with the values that have no place, as a value and a status. `closed`
names the fields that have no other values. `links` and `attributes` name a span by its start, end and label.
`complete` says that there are no other spans, and `adds` that it adds to the truth before it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from extraction import spans as values
from extraction.checks.claimed_values import check_claim, type_fault
from extraction.fields.mentions import Mentions
from extraction.fields.places import with_claimed_values
from extraction.labels import Conventions
from extraction.pipeline import Pipeline
from extraction.records.answers import answers_of
from extraction.records.cells import cells_of
from extraction.records.names import field_of, is_column
from extraction.values.reader import ValueReader
from reviewapp.db.tables import storable, update_rows
from reviewapp.documents.models import Submission
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import Answer
from reviewapp.review.shapes import State, as_parts
from reviewapp.review.verdicts import MAX_VALUE

Truth = dict[str, Any]
_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value
_WAITING = Answer.Status.NEEDS_REVIEW.value
_LABEL_OF_MARK, _LABEL_OF_PLACE = 3, 2


def truth_of(
    brought: values.Document, pipeline: Pipeline, conventions: Conventions, *, adds: bool
) -> tuple[Truth, list[values.Issue]]:
    """The record, and an issue for each value that fails its type or differs from its quote.

    People's edges are kept, never trimmed. So is their value, unless it is none of its type.
    """
    reader, issues = ValueReader(brought.text, conventions), []
    brought, checked = _with_its_cells(brought, pipeline, conventions)
    marks: dict[object, State] = {}
    for spans, status in ((with_claimed_values(brought), _VERIFIED), (brought.rejected or (), _REJECTED)):
        for span in spans:
            value_type = (pipeline.value_types or {}).get(span.label, "")
            is_checked = span.label in checked
            value, fault = (
                (span.value, None) if is_checked else _checked_value(span, value_type, brought.text, reader)
            )
            state = State(span.start, span.end, span.parts, span.label, value, status)
            marks.setdefault(state.place, state)
            if fault and status == _VERIFIED:
                outcome = (
                    "It was kept, as ground truth."
                    if value == span.value
                    else "The text's was taken instead."
                )
                place = ((span.start, span.end),)
                issues.append(
                    values.Issue("doubtful_value", f"{fault} {outcome}", candidates=place, label=span.label)
                )
    rows = [(*state.place, state.value, state.status) for state in marks.values()]
    truth = {"marks": rows, "complete": bool(brought.complete), "adds": adds}
    beyond = _fields(brought, {own.name for own in pipeline.fields}) | _connections(brought)
    return truth | {name: found for name, found in beyond.items() if found}, issues


def _with_its_cells(
    brought: values.Document, pipeline: Pipeline, conventions: Conventions
) -> tuple[values.Document, Collection[str]]:
    """With its record as spans and fields, and the names of those. A value that waited there still does."""
    schema = pipeline.setup.schema
    if schema is None or brought.record is None:
        return brought, ()
    cells = cells_of(schema, brought.record, brought.evidence)
    known = {name: own for name, own in cells.items() if all(one.status != _WAITING for one in own)}
    mentions = Mentions(brought.text, conventions)
    found = answers_of({"import": known}, schema, brought, mentions, lambda *_: ((), values.Status.VERIFIED))
    others = (span for span in brought.spans or () if span.label not in schema.labels)
    return replace(brought, spans=(*others, *found.spans), fields=found.fields), found.fields


def _checked_value(
    span: values.Span, value_type: str, text: str, reader: ValueReader
) -> tuple[str | None, str | None]:
    reading = reader.read(value_type, span.start, span.end, span.parts)
    if not span.value:
        return reading.value, None
    quoted = values.quote(text, span.start, span.end, span.parts)
    value, fault = check_claim(span.value, quoted, value_type, reading, reader)
    return (reading.value if fault and type_fault(span.value, value_type) else value), fault


def _fields(brought: values.Document, names: set[str]) -> Truth:
    stated = {
        name: [
            (storable(one.value)[:MAX_VALUE], _WAITING if one.status == _WAITING else _VERIFIED)
            for one in own
            if one.span is None and one.status != _REJECTED
        ]
        for name, own in (brought.fields or {}).items()
        if field_of(name) in names or name in names
    }
    closed = {name for name, own in stated.items() if all(status == _VERIFIED for _, status in own)}
    if brought.complete:
        closed |= {name for name in names if not is_column(name)}
    elif brought.fields is None:
        closed |= names & {span.label for span in brought.spans or ()}
    return {"fields": stated, "closed": sorted(closed)}


def _connections(brought: values.Document) -> Truth:
    places = {span.id: [span.start, span.end, span.label] for span in brought.spans or ()}
    links = [
        [places[x.source], places[x.target], x.label, x.status is values.Status.REJECTED]
        for x in brought.relations or ()
        if {x.source, x.target} <= places.keys()
    ]
    described = [[[s.start, s.end, s.label], dict(s.attributes)] for s in brought.spans or () if s.attributes]
    return {"links": links, "attributes": described}


def kept_truths(document_ids: Collection[int]) -> dict[int, list[Truth]]:
    """Those of each document that stand, in the order of their import."""
    stored = Submission.standing().filter(document__among=document_ids, truth=True, kept__isnull=False)
    truths: dict[int, list[Any]] = defaultdict(list)
    for document_id, truth in stored.order_by("id").values_list("document", "kept"):
        truths[document_id].append(truth)
    return truths


def labels_in(truth: Truth) -> set[str]:
    return {mark[_LABEL_OF_MARK] for mark in truth["marks"]}


def rename_in_truths(document_ids: Collection[int], old: str, new: str) -> None:
    """In those that were taken back too, since they may be restored."""
    changed = []
    for submission in Submission.objects.filter(document__among=document_ids, truth=True, kept__isnull=False):
        if submission.kept and _rename(submission.kept, old, new):
            changed.append(submission)
    update_rows(Submission, ["kept"], changed)


def _rename(truth: Truth, old: str, new: str) -> bool:
    places = [end for link in truth.get("links", ()) for end in link[:2]]
    places += [place for place, _ in truth.get("attributes", ())]
    rows = [(mark, _LABEL_OF_MARK) for mark in truth["marks"]] + [
        (place, _LABEL_OF_PLACE) for place in places
    ]
    rows += [(truth["closed"], index) for index in range(len(truth.get("closed", ())))]
    naming = [(row, index) for row, index in rows if row[index] == old]
    for row, index in naming:
        row[index] = new
    is_stated = old in truth.get("fields", ())
    if is_stated:
        truth["fields"].setdefault(new, []).extend(truth["fields"].pop(old))
    return is_stated or bool(naming)


@dataclass
class Sum:
    """A document's imported truth. A later statement of a field takes the place of all earlier ones."""

    states: dict[object, State] = field(default_factory=dict)
    closed: set[str] = field(default_factory=set)
    links: list[Any] = field(default_factory=list)
    attributes: list[Any] = field(default_factory=list)
    complete: bool = False

    @classmethod
    def of(cls, truths: Sequence[Truth], definitions: Definitions) -> "Sum":
        total = cls()
        for truth in truths:
            total = total if truth["adds"] else cls()
            total._add(truth)
        total.states = {
            key: state for key, state in total.states.items() if state.label in definitions.labels
        }
        total.closed = {name for name in total.closed if name in definitions.fields}
        filled = {state.label for state in total.states.values() if state.status != _REJECTED}
        for name in sorted(total.closed):
            if name not in filled or definitions.fields[name].field != "one":
                blank = State.placeless(name, None, _VERIFIED)
                total.states[blank.key] = blank
        return total

    def _add(self, truth: Truth) -> None:
        stated = truth.get("fields", {})
        self.states = {key: state for key, state in self.states.items() if state.label not in stated}
        states = [State(start, end, as_parts(parts), *rest) for start, end, parts, *rest in truth["marks"]]
        states += [State.placeless(name, *one) for name, own in stated.items() for one in own]
        self.states |= {state.key: state for state in states}
        self.closed = (self.closed - stated.keys()) | set(truth.get("closed", ()))
        self.links += truth.get("links", ())
        self.attributes += truth.get("attributes", ())
        self.complete |= truth["complete"]
