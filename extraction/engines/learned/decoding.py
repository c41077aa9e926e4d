"""From a scored shortlist to spans: the likeliest that do not overlap, near misses, and alternatives."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.calibrator import coverage
from extraction.engines.learned.shortlist import Shortlist
from extraction.engines.ner.candidates import FUZZY, MAX_ALTERNATIVES, rationale
from extraction.engines.ner.lattice import Mention
from extraction.spans import Alternative, Flag, Span

NEAR_MISS = 0.1
_FOUND = 0.38  # A span raises the expected F1 if its chance is over half of that F1.
_RELABELLED = 0.03  # The same words under another label are an alternative from this chance on.


@dataclass(frozen=True, slots=True)
class ScoredSection:
    edges: np.ndarray  # Of the section's words.
    spans: Shortlist
    chances: np.ndarray

    def suggest(
        self, text: str, labels: Sequence[str], wanted: Collection[str], near_miss: float = NEAR_MISS
    ) -> list[Span]:
        spans = self.spans
        if not len(spans):
            return []
        names = {kind: label for kind, label in enumerate(labels) if label in wanted}
        asked = np.isin(spans.label, list(names))
        likely = (self.chances >= _FOUND) | (coverage(spans, self.chances) >= near_miss)
        rows = np.flatnonzero(asked & likely)
        taken = np.zeros((len(labels), len(self.edges)), bool)
        places: set[tuple[int, int]] = set()
        found = []
        for row in rows[np.argsort(-self.chances[rows], kind="stable")].tolist():
            kind, first, last = int(spans.label[row]), int(spans.first[row]), int(spans.last[row])
            if taken[kind, first : last + 1].any():
                continue
            taken[kind, first : last + 1] = True
            # A near miss on the very words of another label's span is that span's alternative.
            if self.chances[row] >= _FOUND or (first, last) not in places:
                places.add((first, last))
                found.append(self._span(text, row, names, asked))
        return sorted(found, key=lambda span: (span.start, span.end, span.label))

    def _span(self, text: str, row: int, names: dict[int, str], asked: np.ndarray) -> Span:
        spans, chances, mention = self.spans, self.chances, self._mention(row)
        starts, ends, alike = (
            spans.first == mention.first,
            spans.last == mention.last,
            spans.label == mention.kind,
        )
        overlapping = alike & (spans.first <= mention.last) & (spans.last >= mention.first)
        relabelled = asked & starts & ends & (chances >= _RELABELLED) & (chances < _FOUND)
        rivals = np.flatnonzero((overlapping & ~(starts & ends)) | (relabelled & ~alike))
        causes = {
            Flag.NEAR_MISS: chances[row] < _FOUND,
            Flag.FUZZY_START: chances[overlapping & ~starts].sum() >= FUZZY,
            Flag.FUZZY_END: chances[overlapping & ~ends].sum() >= FUZZY,
        }
        best = rivals[np.argsort(-chances[rivals], kind="stable")[:MAX_ALTERNATIVES]].tolist()
        start, end = self._offsets(mention)
        return Span(
            start,
            end,
            names[mention.kind],
            confidence=_rounded(chances[row]),
            start_confidence=_rounded(chances[alike & starts].sum()),
            end_confidence=_rounded(chances[alike & ends].sum()),
            flags=tuple(flag for flag, holds in causes.items() if holds),
            alternatives=tuple(self._alternative(mention, rival, names) for rival in best),
            text=text[start:end],
        )

    def _alternative(self, mention: Mention, row: int, names: dict[int, str]) -> Alternative:
        rival = self._mention(row)
        return Alternative(
            *self._offsets(rival),
            _rounded(self.chances[row]),
            rationale(mention, rival, names),
            label=None if rival.kind == mention.kind else names[rival.kind],
        )

    def _mention(self, row: int) -> Mention:
        spans = self.spans
        return Mention(first=int(spans.first[row]), last=int(spans.last[row]), kind=int(spans.label[row]))

    def _offsets(self, mention: Mention) -> tuple[int, int]:
        return int(self.edges[mention.first, 0]), int(self.edges[mention.last, 1])


def _rounded(chance: float) -> float:
    return min(round(float(chance), 6), 1.0)
