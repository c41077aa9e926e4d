"""Which of a document's existing spans each new prediction belongs to."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from extraction import spans
from extraction.values.comparison import same_words
from reviewapp.review.models import Span
from reviewapp.review.shapes import State


class _Places:
    """Stretches of one label, searched by overlap."""

    def __init__(self, places: list[tuple[int, int, Span]]) -> None:
        self.places = sorted(places, key=lambda place: place[0])
        self.starts = [start for start, _, _ in self.places]
        self.reach = list(accumulate((end for _, end, _ in self.places), max))

    def over(self, start: int, end: int) -> Iterator[tuple[float, Span]]:
        """Each overlapping span, with the share that the two have in common."""
        index = bisect_left(self.starts, end) - 1
        while index >= 0 and self.reach[index] > start:
            a, b, span = self.places[index]
            if b > start:
                yield (min(b, end) - max(a, start)) / (max(b, end) - min(a, start)), span
            index -= 1


def match(found: Sequence[spans.Span | State], existing: Sequence[Span]) -> list[Span | None]:
    """For each prediction, the span of its label that it overlaps most, as predicted or as corrected.

    A settled span takes every prediction that touches it, so that nobody is asked twice. An unsettled span
    takes one at most.
    """
    stretches = defaultdict(list)
    for span in existing:
        for place in (span, span.prediction) if span.settled and span.prediction else (span,):
            stretches[place.label].append((place.start, place.end, span))
    places = {label: _Places(rows) for label, rows in stretches.items()}
    pairs = [
        (share, index, span)
        for index, new in enumerate(found)
        if new.label in places
        for share, span in places[new.label].over(new.start, new.end)
    ]
    # An unsettled span is preferred only where it is the very same: it lives beside the settled one.
    pairs.sort(key=lambda pair: (pair[0] == 1, bool(pair[2].settled), pair[0]), reverse=True)
    owners: list[Span | None] = [None] * len(found)
    taken = set()
    for _, index, span in pairs:
        if owners[index] is None and (span.settled or span.id not in taken):
            owners[index] = span
            taken.add(span.id)
    return owners


def match_fields(
    found: Sequence[spans.Span],
    existing: Sequence[Span],
    owners: list[Span | None],
    fields: Mapping[str, str],
) -> list[Span | None]:
    """A field's answer belongs to its cell, or to its value, wherever in the document either stands.

    So once a person has answered for a field of one value, no run proposes another.
    """
    for index, new in enumerate(found):
        if new.label not in fields:
            continue
        alike = [
            s
            for s in existing
            if s.label == new.label and (fields[new.label] == "one" or _same_value(s, new))
        ]
        answered = [span for span in alike if span.settled and span.status != Span.Status.RETIRED]
        free = [span for span in alike if not span.settled and span not in owners]
        owner = owners[index]
        if answered and not (owner and owner.settled):
            owners[index] = max(answered, key=lambda span: span.status != Span.Status.REJECTED)
        elif owner is None and free:
            owners[index] = free[0]
    return owners


def _same_value(span: Span, new: spans.Span) -> bool:
    return bool(span.value and new.value and same_words(span.value, new.value))
