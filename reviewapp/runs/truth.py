"""Storing annotations that an admin imported as ground truth."""

from dataclasses import replace

from extraction import spans as values
from extraction.pipeline import Pipeline
from extraction.values import read_value
from reviewapp.documents.models import Document
from reviewapp.review.models import GONE, Span
from reviewapp.review.shapes import State
from reviewapp.runs.issue_lists import TRUTH_CONFLICT
from reviewapp.runs.pairs import match
from reviewapp.runs.store import Store

_IMPORTED = Span.Settled.IMPORT.value


def store_truth(store: Store, pipeline: Pipeline, document: Document, brought: values.Document) -> None:
    """People's edges are kept as they are, never trimmed. A span that was settled here stays as it is,
    and a document on which the two differ does not count as read in full."""
    marks = [(span, Span.Status.VERIFIED.value) for span in brought.spans or ()]
    marks += [(span, Span.Status.REJECTED.value) for span in brought.rejected or ()]
    marks = list({(s.start, s.end, s.parts, s.label): (s, status) for s, status in reversed(marks)}.values())[
        ::-1
    ]
    existing = store.existing[document.id]
    agreed = True
    owners = match([span for span, _ in marks], existing)
    for (span, status), owner in zip(marks, owners, strict=True):
        value_type = (pipeline.value_types or {}).get(span.label, "")
        text = values.quote(brought.text, span.start, span.end, span.parts)
        value = span.value or read_value(value_type, text, pipeline.setup.conventions).value
        state = State(span.start, span.end, span.parts, span.label, value, status)
        if owner is None or (owner.status in GONE and owner.settled and State.of(owner).place != state.place):
            store.add(document, state, _IMPORTED)
        elif not owner.settled:
            owner.settled = _IMPORTED
            store.revise(document, owner, state)
        elif State.of(owner) != state:
            agreed = False
            message = (
                "The imported ground truth differs from a span that was already settled, which was kept."
            )
            place = ((span.start, span.end),)
            store.note(document, values.Issue(TRUTH_CONFLICT, message, candidates=place, label=span.label))
    if brought.complete and agreed:
        for unmarked in (span for span in existing if not span.settled):
            unmarked.settled = _IMPORTED
            store.revise(document, unmarked, replace(State.of(unmarked), status=Span.Status.REJECTED.value))
        store.change(document, complete=True)
