"""Whose word on a cell counts, where a layout that people have settled speaks of it too.

A place that a person corrected leads, however sure another engine is. Otherwise the surer reading does, and
where both say the same, an engine that is sure keeps its cell, so that nothing waits that would have passed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from extraction.fields.answers import Ranking
from extraction.fields.mentions import Mentions
from extraction.layouts.reading import Recalled
from extraction.layouts.values import DOUBTFUL, FIRM, OPEN, is_same, places_of
from extraction.records.cells import Cells, Stated
from extraction.records.names import whole_of
from extraction.records.schema import Schema
from extraction.spans import Candidate, Flag

_UNSTATED = 0.7  # In place of a confidence that a source did not give.
_FOUND = 0.5


def with_recalled(
    said: Mapping[str, Cells], source: str, recalled: Recalled, of_spans: Cells, threshold: float
) -> dict[str, Cells]:
    """`said` is by source, and so is the result. `of_spans` is what the other fields would be given."""
    result = {name: dict(cells) for name, cells in said.items()}
    kept: dict[str, Sequence[Stated]] = {}
    for whole in dict.fromkeys(map(whole_of, recalled.cells)):
        speaker = next((cells for cells in result.values() if _of(cells, whole)), None)
        theirs = _of(speaker or of_spans, whole)
        ours = _with_their_signs(_of(recalled.cells, whole), theirs)
        is_agreed, is_sure = _agree(ours, theirs), _strength(theirs, whole) >= threshold
        is_corrected = whole in recalled.corrected and not (theirs and is_agreed)
        if _leads(ours, theirs, whole, is_corrected, is_sure):
            is_disputed = is_sure and _strength(ours, whole) < threshold
            kept |= _beside(ours, theirs, is_disputed)
            for cells in result.values():
                for name in _of(cells, whole):
                    del cells[name]
        elif speaker and is_sure and not is_agreed and _strength(ours, whole) >= FIRM:
            speaker |= _beside(theirs, ours, True)
    return {**result, source: kept}


def among_spans(
    schema: Schema, mentions: Mentions, rankings: Mapping[str, Ranking], proposed: Iterable[Candidate]
) -> Cells:
    """The likeliest values of each field, among other engines' spans or else a model's choices."""
    places: dict[str, list[tuple[float, int, int]]] = {}
    for one in proposed:
        confidence = _UNSTATED if one.confidence is None else one.confidence
        places.setdefault(one.label, []).append((confidence, one.start, one.end))
    for name, ranking in rankings.items():
        places.setdefault(name, [(ranking.strength_of(one), one.start, one.end) for one in ranking.choices])
    cells = {}
    for name in (name for name in places if name in schema.labels):
        field, ranked = schema.labels[name], sorted(places[name], key=lambda own: -own[0])
        chosen = ranked[:1] if field.field == "one" else [own for own in ranked if own[0] >= _FOUND]
        cells[name] = [
            Stated(mentions.read(field, (a, b)).value or mentions.text[a:b], "", confidence, a, b)
            for confidence, a, b in chosen
        ]
    return cells


def _with_their_signs(ours: Cells, theirs: Cells) -> Cells:
    """An invoice says nothing of the signs on a credit note, so a doubt about one is no disagreement."""
    negative = {one.start: one for own in theirs.values() for one in own if (one.value or "").startswith("-")}

    def signed(one: Stated) -> Stated:
        their = negative.get(one.start) if one.start is not None and one.confidence == DOUBTFUL else None
        if their is None or not is_same(f"-{one.value}", their.value):
            return one
        return replace(one, value=their.value, notes=their.notes)

    return {name: [signed(one) for one in own] for name, own in ours.items()}


def _leads(ours: Cells, theirs: Cells, whole: str, is_corrected: bool, is_sure: bool) -> bool:
    strength, first = _strength(ours, whole), ours[whole][0]
    if not theirs:  # A guess that was right last time is worth more than a place with no anchor.
        return is_corrected or strength >= OPEN or first.value is None
    places = places_of(theirs.get(whole, ()))
    is_foreseen = bool(places) and all(any(a < y and x < b for x, y in first.others) for a, b in places)
    if is_foreseen and strength <= OPEN:
        return False  # It cannot choose among some places, and the other has chosen.
    if is_corrected and strength >= OPEN:
        # A person's "none" was about one place. A value that stands at another is news.
        return is_foreseen or not (first.value is None and first.others and places)
    has_objection = any(one.has_an_objection for own in theirs.values() for one in own)
    return not (is_sure or has_objection) and strength > _strength(theirs, whole)


def _beside(leading: Cells, others: Cells, is_disputed: bool) -> dict[str, Sequence[Stated]]:
    """Where a cell differs, the other's place is offered, and a dispute has a person look."""
    cells: dict[str, Sequence[Stated]] = dict(leading)
    for name, own in leading.items():
        if not _agree({name: own}, {name: others.get(name, ())}):
            places = places_of(others.get(name, ())) if len(own) == 1 and own[0].is_placed else []
            flags = (Flag.ENGINES_DISAGREE,) * is_disputed
            cells[name] = [
                replace(
                    one,
                    flags=tuple(dict.fromkeys((*one.flags, *flags))),
                    others=[x for x in dict.fromkeys((*places, *one.others)) if x != (one.start, one.end)],
                )
                for one in own
            ]
    return cells


def _of(cells: Cells, whole: str) -> Cells:
    return {name: own for name, own in cells.items() if own and whole_of(name) == whole}


def _strength(cells: Cells, whole: str) -> float:
    """Of a field's values, or of the cell that says that a table is whole."""
    own = cells.get(whole, ())
    confidences = (
        (_UNSTATED if one.confidence is None else one.confidence) * (0.5 if one.flags else 1)
        for one in [one for one in own if one.value is not None] or own
    )
    return min(confidences, default=0.0)


def _agree(one: Cells, other: Cells) -> bool:
    def covers(ours: Cells, theirs: Cells) -> bool:
        return all(
            any(is_same(stated.value, their.value) for their in theirs.get(name, ()))
            for name, own in ours.items()
            for stated in own
            if stated.value is not None
        )

    return covers(one, other) and covers(other, one)
