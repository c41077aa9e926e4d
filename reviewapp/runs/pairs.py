"""Which of a document's existing answers each new prediction belongs to."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from extraction import spans
from extraction.pipeline import Extraction
from extraction.records.names import rows_of, table_of
from extraction.records.rows import paired
from reviewapp.review.models import Answer
from reviewapp.review.shapes import State
from reviewapp.review.standing import rows_in, same_value


class _Places:
    """Stretches of one label, searched by overlap."""

    def __init__(self, places: list[tuple[int, int, Answer]]) -> None:
        self.places = sorted(places, key=lambda place: place[0])
        self.starts = [start for start, _, _ in self.places]
        self.reach = list(accumulate((end for _, end, _ in self.places), max))

    def over(self, start: int, end: int) -> Iterator[tuple[float, Answer]]:
        """Each overlapping span, with the share that the two have in common."""
        index = bisect_left(self.starts, end) - 1
        while index >= 0 and self.reach[index] > start:
            a, b, span = self.places[index]
            if b > start:
                yield (min(b, end) - max(a, start)) / (max(b, end) - min(a, start)), span
            index -= 1


def match(found: Sequence[spans.Span | State], existing: Sequence[Answer]) -> list[Answer | None]:
    """For each prediction, the span of its label that it overlaps most, as predicted or as corrected.

    A settled span takes every prediction that touches it, so that nobody is asked twice. An unsettled span
    takes one at most.
    """
    stretches = defaultdict(list)
    for span in existing:
        for place in (span, span.prediction) if span.settled and span.prediction else (span,):
            if place.start is not None and place.end is not None:
                stretches[place.label].append((place.start, place.end, span))
    places = {label: _Places(rows) for label, rows in stretches.items()}
    pairs = [
        (share, index, span)
        for index, new in enumerate(found)
        if new.label in places and new.start is not None and new.end is not None
        for share, span in places[new.label].over(new.start, new.end)
    ]
    # An unsettled span is preferred only where it is the very same: it lives beside the settled one.
    pairs.sort(key=lambda pair: (pair[0] == 1, bool(pair[2].settled), pair[0]), reverse=True)
    owners: list[Answer | None] = [None] * len(found)
    taken = set()
    for _, index, span in pairs:
        if owners[index] is None and (span.settled or span.id not in taken):
            owners[index] = span
            taken.add(span.id)
    return owners


def owner_in_cell(
    new: State, cell: Sequence[Answer], *, single: bool, overlapped: Answer | None, taken: Collection[int]
) -> Answer | None:
    """A value belongs to its cell, or in a set to its like, wherever in the document either stands.

    So once a person has answered for a cell, or has called a set complete, no run proposes another value.
    """
    if overlapped and overlapped.settled:
        return overlapped
    alike = [own for own in cell if not own.is_blank and same_value(own, new)]
    decided = [own for own in cell if _is_decided(own)]
    standing = [own for own in decided if own.status != Answer.Status.REJECTED]
    claims = [own for own in (*standing, *decided) if own in alike]
    claims += standing if single else [own for own in standing if own.is_blank]
    if claims:
        return claims[0]
    free = (
        own for own in (cell if single else alike) if not (own.settled or own.is_blank or own.id in taken)
    )
    return overlapped or next(free, None)


def _is_decided(answer: Answer) -> bool:
    """A known value that was not found in the text waits, and settles nothing."""
    is_unfound = answer.settled == Answer.Settled.IMPORT and answer.status == Answer.Status.NEEDS_REVIEW
    return bool(answer.settled) and answer.status != Answer.Status.RETIRED and not is_unfound


def values_of_rows(answers: Iterable[Answer]) -> Iterator[tuple[str, str | None]]:
    """A row is known by what was predicted for it, as well as by what people made of that."""
    for answer in answers:
        yield answer.label, answer.value
        if answer.prediction:
            yield answer.label, answer.prediction.value


def lined_up(result: Extraction, existing: Sequence[Answer]) -> Extraction:
    """With its tables' rows under the numbers of those in which something is settled."""
    cells = [answer for answer in existing if "[" in answer.label and not answer.owner_id]
    taken = {row for answer in cells if answer.settled for row in rows_of(answer.label)}
    if not (taken and result.fields):
        return result
    free = {row for answer in cells for row in rows_of(answer.label)} - taken
    new = [(name, value) for name, own in result.fields.items() for value in (None, *(x.value for x in own))]
    names = paired(new, values_of_rows(cells), free)
    return replace(
        result,
        spans=tuple(replace(span, label=names.get(span.label, span.label)) for span in result.spans),
        fields={names[name]: own for name, own in result.fields.items()},
        issues=tuple(replace(one, label=names.get(one.label or "", one.label)) for one in result.issues),
        unsure=frozenset(names.get(name, name) for name in result.unsure),
    )


def closing(name: str, existing: Sequence[Answer]) -> Answer | None:
    """For a cell in a row that is not there: someone's word that its table has no other rows."""
    new = set(rows_of(name)) - rows_in(existing) if "[" in name else ()
    tables = set(map(table_of, new))
    closed = (own for own in existing if own.label in tables and own.is_blank and _is_decided(own))
    return next((own for own in closed if own.status == Answer.Status.VERIFIED), None)
