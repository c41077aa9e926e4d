"""Weights that undo the bias in which spans people happened to decide."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# A likelihood-ratio statistic that chance alone rarely reaches, even with every cut tried.
_DIFFERENT = 18.0


@dataclass(frozen=True, slots=True)
class Case:
    """A predicted span, decided or not. The undecided ones show what the decided ones stand for."""

    document: Hashable
    score: float  # What a threshold is applied to.
    wrong: bool | None = None  # None: no person decided it on its own.
    chance: float = 1.0  # Of being queued, as recorded when it was routed.
    raw: float | None = None  # The engine's score, where `score` is a learned one.
    label: str = ""
    count: float = 1.0  # Undecided spans may be a random sample, in which each stands for several.
    group: Hashable = None  # Anything else that set its chance of review.


@dataclass(frozen=True, slots=True)
class Evidence:
    """Cases as columns."""

    document: Indices
    score: Floats
    decided: NDArray[np.bool_]
    wrong: NDArray[np.bool_]
    count: Floats
    share: Floats  # The share of spans like this one that was decided: its real chance of review.

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Evidence":
        """A queued span is not a reviewed one: queues are left unfinished, and are worked by score or label.

        So within each recorded chance, spans are cut by score and by label wherever the share that was
        decided differs. Outcomes play no part in it.
        """
        decided = np.array([case.wrong is not None for case in cases], dtype=bool)
        count = np.array([case.count for case in cases], dtype=float)
        score = np.array([case.score for case in cases], dtype=float)
        raw = np.array([case.score if case.raw is None else case.raw for case in cases], dtype=float)
        labels, chances = _codes([c.label for c in cases]), _codes([(c.chance, c.group) for c in cases])
        share = np.zeros(len(cases))
        for code in np.unique(chances):
            for rows in _strata(np.flatnonzero(chances == code), (raw, score), labels, decided):
                share[rows] = decided[rows].sum() / count[rows].sum()
        wrong = np.array([bool(case.wrong) for case in cases], dtype=bool)
        return cls(_codes([case.document for case in cases]), score, decided, wrong, count, share)

    @property
    def weight(self) -> Floats:
        """How many spans a decision on this one stands for; 0 where none like it was decided."""
        return np.divide(1.0, self.share, out=np.zeros_like(self.share), where=self.share > 0)


def _codes(values: Sequence[Hashable]) -> Indices:
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values], dtype=np.intp)


def _strata(
    everything: Indices, scores: tuple[Floats, ...], labels: Indices, decided: NDArray[np.bool_]
) -> Iterator[Indices]:
    waiting = [everything]
    while waiting:
        rows = waiting.pop()
        # Sampled undecided spans are counted as they stand: scaled up, their noise would pass for signal.
        seen, best, left = decided[rows], _DIFFERENT, None
        for column, ordered in [*((score[rows], True) for score in scores), (labels[rows], False)]:
            values, places = np.unique(column, return_inverse=True)
            hits, sizes = np.bincount(places, seen).astype(float), np.bincount(places).astype(float)
            if ordered:
                hits, sizes = hits.cumsum(), sizes.cumsum()
            gains = _fit(hits, sizes) + _fit(seen.sum() - hits, len(rows) - sizes)
            gains = 2 * (gains - _fit(np.array([float(seen.sum())]), np.array([float(len(rows))])))
            if gains.max() > best:
                best, value = gains.max(), values[gains.argmax()]
                left = column <= value if ordered else column == value
        if left is None:
            yield rows
        else:
            waiting += [rows[left], rows[~left]]


def _fit(hits: Floats, sizes: Floats) -> Floats:
    """The log-likelihood of so many hits at their own rate."""
    from scipy.special import xlogy

    rate = hits / np.maximum(sizes, 1)
    return np.asarray(xlogy(hits, rate) + xlogy(sizes - hits, 1 - rate))
