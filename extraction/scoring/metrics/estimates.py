"""Shares with intervals. The document is the unit, because its spans tend to be wrong together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

MIN_DOCUMENTS = 5


@dataclass(frozen=True, slots=True)
class Estimate:
    """A share and its 95% interval. Without data there is no value, and with too little no interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    count: int = 0  # The observations behind it.


def ratio(
    hits: ArrayLike, totals: ArrayLike, count: int | None = None, most: float | None = None
) -> Estimate:
    """Σ hits / Σ totals, from one entry for each document.

    The interval is Clopper and Pearson's on an effective sample size (Korn and Graubard's method): the
    size of the independent sample that would vary as much as these documents do, and `most` at most.
    """
    hit, total = np.asarray(hits, dtype=float), np.asarray(totals, dtype=float)
    count = round(total.sum()) if count is None else count
    documents = np.count_nonzero(total)
    if not documents:
        return Estimate()
    share = float(hit.sum() / total.sum())
    if documents < MIN_DOCUMENTS:
        return Estimate(share, count=count)
    variance = ((hit - share * total) ** 2).sum() / total.sum() ** 2 * documents / (documents - 1)
    if 0 < share < 1:
        size = min(most or count, share * (1 - share) / variance if variance else np.inf)
    else:  # All alike shows nothing of how errors cluster, so count documents.
        size = total.sum() ** 2 / (total**2).sum()
    return with_interval(share, size, count)


def with_interval(share: float, size: float, count: int) -> Estimate:
    """Clopper and Pearson's, for a sample of this effective size."""
    low = betaincinv(size * share, size * (1 - share) + 1, 0.025) if share > 0 else 0.0
    high = betaincinv(size * share + 1, size * (1 - share), 0.975) if share < 1 else 1.0
    return Estimate(share, float(low), float(high), count)


def weighted_share(observations: Iterable[tuple[Hashable, bool, float]]) -> Estimate:
    """The share that is true, from (document, outcome, weight). A weight is 1 / the chance of being seen."""
    hits: dict[Hashable, float] = defaultdict(float)
    totals: dict[Hashable, float] = defaultdict(float)
    count, squares = 0, 0.0
    for document, outcome, weight in observations:
        hits[document] += weight * outcome
        totals[document] += weight
        count += 1
        squares += weight**2
    if not count:
        return Estimate()
    return ratio(list(hits.values()), list(totals.values()), count, sum(totals.values()) ** 2 / squares)
