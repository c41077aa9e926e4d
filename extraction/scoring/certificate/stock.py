"""The spans from which a certificate takes its evidence, as columns."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extraction.scoring.certificate.reach import Reach
from extraction.scoring.weights import Floats, Indices

Marks = NDArray[np.bool_]

NO_SCORE = -1.0
_USUAL = 0.9  # The reach is twice this quantile of the documents, and takes in this share of their spans.
_SHORT = 100  # Characters. No document as short as this is called long.


@dataclass(frozen=True, slots=True)
class Stock:
    """One entry for each unflagged prediction of one setup, by document and then in reading order."""

    key: Indices  # The caller's name for it.
    document: Indices
    batch: Indices  # The import that brought it. Later imports have higher numbers.
    length: Indices  # Of its document.
    raw: Floats  # The engine's confidence, or NO_SCORE.
    score: Floats  # What a threshold is applied to.
    right: Marks  # A person looked at it by itself, and kept it as it was.
    wrong: Marks  # It is known to be wrong, in whatever way. With neither mark, it has no answer.
    drawn: Marks  # Chance, and no person, put it before a reviewer.

    def __len__(self) -> int:
        return len(self.key)

    def where(self, rows: Marks | Indices) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def answered(self) -> Marks:
        return self.right | self.wrong

    def documents(self) -> tuple[Indices, Indices]:
        """Each document's first entry, and its number of entries."""
        _, first, sizes = np.unique(self.document, return_index=True, return_counts=True)
        return first, sizes

    def reach(self) -> Reach:
        """It follows from lengths alone, never from answers. Rare long documents fall outside it."""
        if not len(self):
            return Reach(_SHORT, 1, 1)
        first, sizes = self.documents()
        lengths = self.length[first]
        characters = _round_up(max(2 * np.quantile(lengths, _USUAL, method="lower"), _SHORT))
        spans = _round_up(max(2 * np.quantile(sizes, _USUAL, method="lower"), 4))
        sizes = sizes[(lengths <= characters) & (sizes <= spans)]
        accepted = 1
        while np.minimum(sizes, accepted).sum() < _USUAL * sizes.sum():
            accepted = _round_up(accepted + 1)
        return Reach(characters, spans, min(accepted, int(sizes.max())))

    def within(self, reach: Reach) -> Self:
        """The entries that `Reach.covered` would cover."""
        first, sizes = self.documents()
        rank = np.empty(len(self), dtype=np.intp)
        rank[np.lexsort((-self.raw, self.document))] = np.arange(len(self)) - np.repeat(first, sizes)
        usual = (self.length <= reach.characters) & (np.repeat(sizes, sizes) <= reach.spans)
        return self.where(usual & (rank < reach.accepted))

    def decided_in_full(self) -> Self:
        """The imports before the first one that has a span with no answer."""
        unanswered = self.batch[~self.answered]
        return self.where(self.batch < unanswered.min()) if len(unanswered) else self


def lots(numbers: Indices, purpose: int) -> Floats:
    """A fixed, evenly spread number from 0 to 1 for each, so asking again draws the same (SplitMix64)."""
    mixed = (numbers.astype(np.uint64) * np.uint64(8) + np.uint64(purpose)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


def _round_up(number: float) -> int:
    """To 1, 2, 3, 4, 6, 8, 12 and so on, so that the reach seldom moves as documents arrive."""
    power = 1
    while 2 * power < number:
        power *= 2
    return next(step for step in (power, power * 3 // 2, 2 * power) if step >= number)
