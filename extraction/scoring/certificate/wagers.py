"""The test of one threshold: a bet against "more than the limit is wrong", placed document by document.

If that is so, the wealth is a supermartingale, which ever reaches 1 / risk with a chance of `risk` at most
(Ville's inequality). So it may be looked at after every decision.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc

from extraction.scoring.certificate.stock import Marks, Stock, lots
from extraction.scoring.weights import Floats, Indices

# The share of its wealth that each gambler loses on the worst document, and the wealth that each starts with.
_STAKES = np.array([[0.99], [0.75], [0.5], [0.25]])
_PURSES = np.array([0.5, 0.25, 0.15, 0.1])
_WARNING = 0.01  # Decisions outside the evidence contradict it if so many errors are less likely than this.
_MARGIN = 1.1  # A sample is a little larger than it need be, so that one round is usually enough.


@dataclass(frozen=True, slots=True)
class Draw:
    """A recorded sample: the documents up to `last_document` whose lot is at most `frontier`."""

    last_document: int
    frontier: float


@dataclass(frozen=True, slots=True)
class Grounds:
    """The evidence about one threshold."""

    whole: Indices  # Documents of which every span counts.
    line: Indices  # The other documents, in the order of the draw. One span of each stands for it.
    reached: int  # How many of `line` count.

    @property
    def sampled(self) -> Indices:
        return self.line[: self.reached]


@dataclass(frozen=True, slots=True)
class Errand:
    """What it would take to pass."""

    checks: Indices  # Keys of spans, in the order in which they should be dealt.
    draw: Draw | None
    more_documents: int  # That are needed besides.


class Wager:
    """`stock` is within a reach that covers at most `most` spans of a document."""

    def __init__(self, stock: Stock, most: int, draws: Sequence[Draw], max_error: float) -> None:
        self.stock, self.most, self.max_error = stock, most, max_error
        self.first, self.sizes = stock.documents()
        self.owner = np.repeat(np.arange(len(self.first)), self.sizes)
        self.ids = stock.document[self.first]
        self.lot = lots(self.ids, purpose=1)
        self.pick = self.first + (lots(self.ids, purpose=2) * self.sizes).astype(np.intp)
        turn = np.full(len(self.ids), len(draws))
        for number, draw in reversed(list(enumerate(draws))):
            turn[(self.ids <= draw.last_document) & (self.lot <= draw.frontier)] = number
        # Earlier draws keep their place, so that new documents take no evidence away.
        self.order = np.lexsort((self.lot, turn))
        self.batch = np.unique(np.maximum.reduceat(stock.batch, self.first), return_inverse=True)[1]

    @cached_property
    def by_lot(self) -> Indices:
        return np.argsort(self.lot)

    def grounds(self, threshold: float) -> Grounds:
        """Whole imports that were decided, and then the random sample as far as it was answered.

        Where each of the two ends depends on which spans have an answer, and not on what the answer is.
        A span inside them that has none counts as wrong, so leaving out the bad ones gains nothing.
        """
        stock = self.stock
        above = stock.score >= threshold
        hope = np.where(stock.answered, self.max_error, self.max_error - 1) * above
        whole = self.batch < _best_prefix(np.bincount(self.batch, self._growth(self._summed(hope))[1]))
        found = self._along(hope, np.flatnonzero(whole), self.order[~whole[self.order]])
        used = whole.copy()
        used[found.sampled] = True
        others = above & stock.answered & ~used[self.owner]
        checks, wrong = int(others.sum()), int((others & stock.wrong).sum())
        if wrong and betainc(wrong, checks - wrong + 1, self.max_error) < _WARNING:
            # Later documents look worse, so only a sample of all of them can speak.
            return self._along(hope, np.zeros(0, dtype=np.intp), self.by_lot)
        return found

    def passes(self, threshold: float, risk: float) -> bool:
        above = self.stock.score >= threshold
        if (above & self.stock.wrong).sum() > self.max_error * above.sum():
            return False
        return self._wealth(self.grounds(threshold), above) >= -math.log(risk)

    def vouches_for_the_rest(self, threshold: float, risk: float) -> bool:
        """Whether the spans that still have no answer are as good. People may have decided the best ones and
        left the worst, so once they have chosen among them, only spans that chance took from them count."""
        stock, grounds = self.stock, self.grounds(threshold)
        above = stock.score >= threshold
        left = above & ~stock.answered
        chosen = above & stock.answered & ~stock.drawn
        if not np.isin(self.batch[self.owner[chosen]], self.batch[self.owner[left]]).any():
            return True
        sample = Grounds(np.zeros(0, dtype=np.intp), grounds.line, grounds.reached)
        return self._wealth(sample, above & ~chosen) >= -math.log(risk)

    def evidence(self, threshold: float) -> Marks:
        """The answered spans that the test of this threshold rests on."""
        grounds = self.grounds(threshold)
        used = np.isin(self.owner, grounds.whole)
        used[self.pick[grounds.sampled]] = True
        return used & self.stock.answered & (self.stock.score >= threshold)

    def errand(self, threshold: float, risk: float, rate: float) -> Errand:
        """Supposing that `rate` of the spans with no answer turn out wrong."""
        stock, grounds = self.stock, self.grounds(threshold)
        above = stock.score >= threshold
        picks = self.pick[grounds.line]
        weight = self.sizes[grounds.line] * above[picks]
        chance = np.where(stock.answered[picks], stock.wrong[picks], rate)
        expected = (1 - chance) * self._growth(weight * self.max_error)
        expected += chance * self._growth(weight * (self.max_error - 1))
        start = self._growth(self._summed(self._gains(above))[grounds.whole]).sum(axis=1, keepdims=True)
        path = start + np.cumsum(np.pad(expected, ((0, 0), (1, 0))), axis=1)
        enough = np.flatnonzero(_mixed(path) >= -_MARGIN * math.log(risk))
        enough = enough[enough >= grounds.reached]
        line = grounds.line[: enough[0]] if len(enough) else grounds.line
        picks = self.pick[line]
        checks = stock.key[picks[above[picks] & ~stock.answered[picks]]]
        draw = Draw(int(self.ids.max()), float(self.lot[line[-1]])) if len(line) else None
        if len(enough):
            return Errand(checks, draw, 0)
        size = above.sum() / len(self.ids)
        each = (1 - rate) * self._growth(size * self.max_error) + rate * self._growth(
            size * (self.max_error - 1)
        )
        missing = -_MARGIN * math.log(risk) - np.log(_PURSES) - path[:, -1]
        return Errand(checks, draw, math.ceil(min((missing / np.maximum(each[:, 0], 1e-9)).min(), 1e7)))

    def _along(self, hope: Floats, whole: Indices, line: Indices) -> Grounds:
        return Grounds(whole, line, _best_prefix(self._growth(hope[self.pick[line]] * self.sizes[line])[1]))

    def _gains(self, counted: Marks) -> Floats:
        return np.where(self.stock.right, self.max_error, self.max_error - 1) * counted

    def _wealth(self, grounds: Grounds, counted: Marks) -> float:
        """Its logarithm."""
        gains, sampled = self._gains(counted), grounds.sampled
        each = np.append(self._summed(gains)[grounds.whole], gains[self.pick[sampled]] * self.sizes[sampled])
        return float(_mixed(self._growth(each).sum(axis=1, keepdims=True))[0])

    def _summed(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.first)

    def _growth(self, gains: np.ndarray | float) -> Floats:
        """What documents do to the log of each gambler's wealth. A gain is the errors that the limit allows a
        document, less those that it has."""
        return np.asarray(np.log1p(_STAKES * gains / (self.most * (1 - self.max_error))))


def flawless_documents(max_error: float, risk: float) -> int:
    """How many documents of one size pass, if nothing in them is wrong."""
    growth = np.log1p(_STAKES * max_error / (1 - max_error))
    counts = np.arange(math.ceil(math.log(risk * _PURSES[0]) / -growth[0, 0]) + 1)
    return int(np.argmax(_mixed(growth * counts) >= -math.log(risk)))


def _mixed(logs: Floats) -> Floats:
    """The log of all the gamblers' wealth, from a row for each."""
    return np.asarray(np.logaddexp.reduce(logs + np.log(_PURSES)[:, None], axis=0))


def _best_prefix(growth: np.ndarray) -> int:
    return int(np.argmax(np.append(0.0, np.cumsum(growth))))
