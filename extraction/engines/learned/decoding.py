"""From a scored shortlist to spans: the likeliest that do not overlap, near misses, and alternatives."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extraction.engines.learned.calibrator import coverage
from extraction.engines.learned.shortlist import Shortlist
from extraction.engines.ner.candidates import FUZZY, MAX_ALTERNATIVES, rationale
from extraction.engines.ner.lattice import Mention
from extraction.spans import UNPROVEN, Alternative, Flag, Span

NEAR_MISS = 0.1
_FOUND = 0.38  # A span raises the expected F1 if its probability is over half of that F1.
_RELABELLED = 0.03  # The same words under another label are an alternative from this probability on.


@dataclass(frozen=True, slots=True)
class ScoredSection:
    edges: np.ndarray  # Of the section's words.
    spans: Shortlist
    probabilities: np.ndarray

    def suggest(
        self,
        text: str,
        labels: Sequence[str],
        wanted: Collection[str],
        near_miss: float = NEAR_MISS,
        unproven: Collection[int] = (),
    ) -> list[Span]:
        """Return the spans and near misses of the `wanted` labels.

        `labels` names all the model's labels in order. A dropped one has an empty name, and merged ones share
        a name. The spans of the labels whose indices are in `unproven` are flagged.
        """
        spans = self.spans
        if not len(spans):
            return []
        names = {index: name for index, name in enumerate(labels) if name and name in wanted}
        asked = np.isin(spans.label, list(names))
        likely = (self.probabilities >= _FOUND) | (coverage(spans, self.probabilities) >= near_miss)
        rows = np.flatnonzero(asked & likely)
        taken = np.zeros((len(labels), len(self.edges)), bool)
        names_at: dict[tuple[int, int], set[str]] = defaultdict(set)
        found = []
        for row in rows[np.argsort(-self.probabilities[rows], kind="stable")].tolist():
            first, last, label = self._mention(row)
            if taken[label, first : last + 1].any():
                continue
            taken[label, first : last + 1] = True
            names_here = names_at[first, last]
            if names[label] in names_here:  # A label that was merged with this one has the same span.
                continue
            # A near miss on the very words of another label's span is that span's alternative.
            if self.probabilities[row] >= _FOUND or not names_here:
                names_here.add(names[label])
                span = self._span(text, row, names, asked)
                found.append(replace(span, flags=(*span.flags, UNPROVEN)) if label in unproven else span)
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
        name = names[mention.kind]
        alternatives: dict[tuple[int, int, str], Alternative] = {}
        for rival in rivals[np.argsort(-probabilities[rivals], kind="stable")].tolist():
            first, last, label = self._mention(rival)
            # Merged labels can offer the span itself, or one alternative twice.
            key = (first, last, names[label])
            if key != (mention.first, mention.last, name) and key not in alternatives:
                alternatives[key] = self._alternative(mention, rival, names)
            if len(alternatives) == MAX_ALTERNATIVES:
                break
        start, end = self._offsets(mention)
        return Span(
            start,
            end,
            name,
            confidence=_rounded(probabilities[row]),
            start_confidence=_rounded(probabilities[same_label & same_start].sum()),
            end_confidence=_rounded(probabilities[same_label & same_end].sum()),
            flags=tuple(flag for flag, holds in causes.items() if holds),
            alternatives=tuple(alternatives.values()),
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
