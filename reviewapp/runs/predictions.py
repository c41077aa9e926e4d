"""What a run said of a document. If it went over the document again, only its last word counts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from extraction import spans
from reviewapp.review.models import Prediction
from reviewapp.review.shapes import State, alternatives_to_json
from reviewapp.runs.models import Pass

# What a prediction says, in the order of `said`.
SAID = (
    *("start", "end", "parts", "label", "value"),
    *("confidence", "start_confidence", "end_confidence", "learned_confidence"),
    *("flags", "notes", "alternatives", "engines"),
)


@dataclass(frozen=True, slots=True)
class Proposal:
    """A prediction with no place in the text: a link, an attribute, or a value that was not found."""

    label: str
    value: str | None
    confidence: float | None
    engines: tuple[str, ...]
    flags: tuple[str, ...] = ()
    owner: int | None = None
    target: int | None = None
    notes: str = ""


def state_of(found: spans.Span | Proposal, status: str) -> State:
    if isinstance(found, Proposal):
        return State.placeless(found.label, found.value, status, found.owner, found.target)
    return State(found.start, found.end, found.parts, found.label, found.value, status)


def as_json(value: object) -> str:
    """Keys are sorted, so that what Postgres gives back is written the same way again."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode() if value else "[]"


def said(found: spans.Span | Proposal, learned: float | None) -> tuple[Any, ...]:
    """The columns `SAID` of a new prediction, as they are copied in."""
    if isinstance(found, Proposal):
        scores = (found.confidence, None, None, None)
        return (
            None,
            None,
            "[]",
            found.label,
            found.value,
            *scores,
            as_json(found.flags),
            found.notes,
            "[]",
            as_json(found.engines),
        )
    return (
        *(found.start, found.end, as_json(found.parts), found.label, found.value),
        *(found.confidence, found.start_confidence, found.end_confidence, learned),
        *(as_json(found.flags), found.notes),
        *(as_json(alternatives_to_json(found.alternatives)), as_json(found.engines)),
    )


def said_before(prediction: Prediction) -> tuple[Any, ...]:
    """The same of a stored prediction."""
    row = (getattr(prediction, name) for name in SAID)
    return tuple(as_json(value) if isinstance(value, list) else value for value in row)


def latest_passes(document_ids: Collection[int], run: int | None = None, engine: str = "") -> dict[int, Pass]:
    """For each document that has one, the last pass of this run, or of any run with this engine."""
    passes = Pass.objects.filter(document__among=document_ids).order_by("id")
    if run is not None:
        passes = passes.filter(run=run)
    if engine:
        passes = passes.filter(run__engines__has_key=engine)
    return {row.document_id: row for row in passes}


def predictions_of(
    passes: Mapping[int, Pass], loaded: Mapping[int, Prediction] | None = None, *, placeless: bool = False
) -> dict[int, list[Prediction]]:
    """Each pass's predictions, by document and in the order of the text. Those in `loaded` are not fetched.

    A place counts once, though several imports of one run may have marked it. With `placeless`, those that
    have no place come too, first.
    """
    loaded = loaded or {}
    runs = {row.run_id for row in passes.values()}
    stored = Prediction.objects.filter(document__among=passes, run__among=runs).order_by("id")
    stored = stored if placeless else stored.filter(start__isnull=False)
    ids = [
        prediction_id
        for prediction_id, document_id, run_id in stored.values_list("id", "document", "run")
        if run_id == (own := passes[document_id]).run_id
        and own.first_prediction <= prediction_id <= own.last_prediction
    ]
    fetched = {row.id: row for row in Prediction.objects.filter(id__among=set(ids) - loaded.keys())}
    places: dict[int, dict[tuple[Any, ...], Prediction]] = {document_id: {} for document_id in passes}
    for row in (fetched.get(prediction_id) or loaded.get(prediction_id) for prediction_id in ids):
        if row:  # An erasure may have come between the two queries.
            place = (-1, row.answer_id, row.value or "") if row.start is None else (row.start, row.end, "")
            places[row.document_id][*place, row.label, as_json(row.parts)] = row
    return {document_id: [found[place] for place in sorted(found)] for document_id, found in places.items()}
