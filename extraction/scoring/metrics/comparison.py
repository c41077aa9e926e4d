"""Compares two runs on the same gold documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extraction.scoring.metrics.estimates import MIN_DOCUMENTS, Estimate
from extraction.scoring.metrics.matches import Match, pieces
from extraction.scoring.metrics.scores import Marked
from extraction.spans import Document

_MERIT = {"exact": 4, "start": 3, "end": 3, "both": 2, "label": 1, "missed": 0, "spurious": -1}


@dataclass(frozen=True, slots=True)
class Change:
    document: Document
    before: Match | None  # None: that run did not make this spurious prediction.
    after: Match | None


@dataclass(frozen=True, slots=True)
class Comparison:
    gain: Estimate  # In exact F1.
    better: tuple[Change, ...]
    worse: tuple[Change, ...]


def compare(before: Sequence[Marked], after: Sequence[Marked]) -> Comparison:
    """Both runs list the same documents in the same order."""
    better, worse = [], []
    for old, new in zip(before, after, strict=True):
        olds, news = _by_span(old), _by_span(new)
        for key in sorted(olds.keys() | news.keys()):
            change = Change(old.document, olds.get(key), news.get(key))
            was, now = (_MERIT[m.kind] if m else 0 for m in (change.before, change.after))
            if now > was:
                better.append(change)
            elif now < was:
                worse.append(change)
    return Comparison(_gain(before, after), tuple(better), tuple(worse))


def _by_span(marked: Marked) -> dict[tuple, Match]:
    return {(pieces(m.span), m.span.label, m.gold is None): m for m in marked.matches}


def _gain(before: Sequence[Marked], after: Sequence[Marked]) -> Estimate:
    def counts(marked: Marked) -> tuple[int, int]:
        size = sum(bool(m.gold) + bool(m.predicted) for m in marked.matches)
        return sum(m.kind == "exact" for m in marked.matches), size

    return gain_in_f1(list(map(counts, before)), list(map(counts, after)))


def gain_in_f1(before: Sequence[tuple[int, int]], after: Sequence[tuple[int, int]]) -> Estimate:
    """From each document's matches, and its gold and predicted answers together.

    The interval is paired by document, so what both runs find hard does not widen it.
    """
    from scipy.special import stdtrit

    scores, residuals = [], []
    for run in (before, after):
        hits, sizes = np.array([2 * matched for matched, _ in run]), np.array([size for _, size in run])
        if not sizes.sum():
            return Estimate()
        scores.append(float(hits.sum() / sizes.sum()))
        residuals.append((hits - scores[-1] * sizes) / sizes.sum())
    gain, count = scores[1] - scores[0], len(before)
    if count < MIN_DOCUMENTS:
        return Estimate(gain, count=count)
    spread = np.sqrt(((residuals[1] - residuals[0]) ** 2).sum() * count / (count - 1))
    margin = float(stdtrit(count - 1, 0.975) * spread)
    return Estimate(gain, max(gain - margin, -1.0), min(gain + margin, 1.0), count)
