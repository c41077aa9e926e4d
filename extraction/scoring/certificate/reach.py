"""How far a certificate reaches: which documents, and how many spans of each."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Reach:
    """Only spans with no flag are counted, since no threshold accepts the others."""

    characters: int  # A longer document is not covered at all.
    spans: int  # Nor is one with more spans.
    accepted: int  # Of any other, only this many are covered, which bounds the harm that it can do.

    def covered(self, length: int, confidences: Sequence[float | None]) -> list[bool]:
        """For a document's spans in reading order, given the engine's own confidence in each."""
        if length > self.characters or len(confidences) > self.spans:
            return [False] * len(confidences)
        scores = [-1.0 if confidence is None else confidence for confidence in confidences]
        best = set(sorted(range(len(scores)), key=lambda index: -scores[index])[: self.accepted])
        return [index in best for index in range(len(scores))]
