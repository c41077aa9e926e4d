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
_FOUND = 0.38  # A span raises the expected F1 if its probability is over half of that F1.
_RELABELLED = 0.03  # The same words under another label are an alternative from this probability on.


@dataclass(frozen=True, slots=True)
class ScoredSection:
    edges: np.ndarray  # Of the section's words.
    spans: Shortlist
    probabilities: np.ndarray

    def suggest(
        self, text: str, labels: Sequence[str], wanted: Collection[str], near_miss: float = NEAR_MISS
    ) -> list[Span]:
        """Return the spans and near misses of the `wanted` labels. `labels` are all the model's, in order."""
        spans = self.spans
        if not len(spans):
            return []
        names = {index: name for index, name in enumerate(labels) if name in wanted}
        asked = np.isin(spans.label, list(names))
        likely = (self.probabilities >= _FOUND) | (coverage(spans, self.probabilities) >= near_miss)
        rows = np.flatnonzero(asked & likely)
        taken = np.zeros((len(labels), len(self.edges)), bool)
        places: set[tuple[int, int]] = set()
        found = []
        for row in rows[np.argsort(-self.probabilities[rows], kind="stable")].tolist():
            first, last, label = self._mention(row)
            if taken[label, first : last + 1].any():
                continue
            taken[label, first : last + 1] = True
            # A near miss on the very words of another label's span is that span's alternative.
            if self.probabilities[row] >= _FOUND or (first, last) not in places:
                places.add((first, last))
                found.append(self._span(text, row, names, asked))
        return sorted(found, key=lambda span: (span.start, span.end, span.label))

    def _span(self, text: str, row: int, names: dict[int, str], asked: np.ndarray) -> Span:
        spans = self.spans
        probabilities = self.probabilities
        mention = self._mention(row)
        same_start = spans.first == mention.first
        same_end = spans.last == mention.last
        same_label = spans.label == mention.kind
        overlapping = same_label & (spans.first <= mention.last) & (spans.last >= mention.first)
        relabelled = asked & same_start & same_end & (probabilities >= _RELABELLED) & (probabilities < _FOUND)
        rivals = np.flatnonzero((overlapping & ~(same_start & same_end)) | (relabelled & ~same_label))
        causes = {
            Flag.NEAR_MISS: probabilities[row] < _FOUND,
            Flag.FUZZY_START: probabilities[overlapping & ~same_start].sum() >= FUZZY,
            Flag.FUZZY_END: probabilities[overlapping & ~same_end].sum() >= FUZZY,
        }
        best = rivals[np.argsort(-probabilities[rivals], kind="stable")[:MAX_ALTERNATIVES]].tolist()
        start, end = self._offsets(mention)
        return Span(
            start,
            end,
            names[mention.kind],
            confidence=_rounded(probabilities[row]),
            start_confidence=_rounded(probabilities[same_label & same_start].sum()),
            end_confidence=_rounded(probabilities[same_label & same_end].sum()),
            flags=tuple(flag for flag, holds in causes.items() if holds),
            alternatives=tuple(self._alternative(mention, rival, names) for rival in best),
            text=text[start:end],
        )

    def _alternative(self, mention: Mention, row: int, names: dict[int, str]) -> Alternative:
        rival = self._mention(row)
        return Alternative(
            *self._offsets(rival),
            _rounded(self.probabilities[row]),
            rationale(mention, rival, names),
            label=None if rival.kind == mention.kind else names[rival.kind],
        )

    def _mention(self, row: int) -> Mention:
        spans = self.spans
        return Mention(first=int(spans.first[row]), last=int(spans.last[row]), kind=int(spans.label[row]))

    def _offsets(self, mention: Mention) -> tuple[int, int]:
        return int(self.edges[mention.first, 0]), int(self.edges[mention.last, 1])


def _rounded(probability: float) -> float:
    return min(round(float(probability), 6), 1.0)
