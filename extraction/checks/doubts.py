"""Flag a span that touches text of which the file's reader was unsure, whatever found the span."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from extraction.spans import Candidate, Doubt, Flag

_MOST_REASONS = 4  # For one part of a span.


class DoubtIndex:
    """A document's doubtful ranges, in which finding a span's takes logarithmic time."""

    def __init__(self, doubts: Iterable[Doubt]) -> None:
        self._doubts = sorted(doubts, key=lambda doubt: doubt.start)
        self._starts = [doubt.start for doubt in self._doubts]
        # Of the ranges up to each one, that which ends last.
        self._furthest: list[Doubt] = list(accumulate(self._doubts, _reaching_further))

    def reasons(self, start: int, end: int) -> list[str]:
        """Why `start`-`end` is in doubt. A range touches it by overlapping it or by standing next to it."""
        count = bisect_right(self._starts, end)
        if not count:
            return []
        nearest = [self._furthest[count - 1], *self._doubts[max(0, count - _MOST_REASONS) : count]]
        return list(dict.fromkeys(doubt.reason for doubt in nearest if doubt.end >= start))

    def checked(self, candidate: Candidate) -> Candidate:
        """The candidate, with a flag and the reasons in its notes if it is in doubt."""
        parts = candidate.parts or ((candidate.start, candidate.end),)
        reasons = dict.fromkeys(reason for start, end in parts for reason in self.reasons(start, end))
        if not reasons:
            return candidate
        notes = [*(reason for reason in reasons if reason not in candidate.notes), candidate.notes]
        flags = tuple(dict.fromkeys((*candidate.flags, Flag.DOUBTFUL_TEXT)))
        return replace(candidate, flags=flags, notes=" ".join(filter(None, notes)))


def _reaching_further(one: Doubt, other: Doubt) -> Doubt:
    return other if other.end >= one.end else one
