"""The distribution over well-formed tag sequences, and from it the probability of any span or edge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_FLOOR = 1e-12  # No tag is impossible, so some well-formed sequence always exists.


class Mention(NamedTuple):
    first: int  # Words, both included.
    last: int
    kind: int  # An index into the lattice's labels.


def labels_of(tags: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(_parse(tag)[1] for tag in tags if tag != "O"))


def _parse(tag: str) -> tuple[bool, str]:
    """Whether the tag opens a span, and its label. Tags are as `schemes.as_bio` gives them."""
    return tag[0] == "B", tag[2:]


class Lattice:
    """Each word's probabilities, multiplied along a sequence, and normalised over those that BIO allows.

    The states are O and, for each label, B, I, and an I that opens a span. The last exists only for models
    that were trained to open with I: those with no B tags, and those of the IOB1 scheme.
    """

    def __init__(
        self, probabilities: np.ndarray, tags: Sequence[str], breaks: Sequence[int] = (), iob1: bool = False
    ) -> None:
        """No span runs on into a word that is in `breaks`."""
        self.labels = labels_of(tags)
        count = len(self.labels)
        self._begin, self._inside, self._opening_inside = (1 + k * count + np.arange(count) for k in range(3))
        self._kinds = np.array([-1, *range(count), *range(count), *range(count)])
        self._allowed = np.ones((len(self._kinds), len(self._kinds)))
        same = self._kinds[:, None] == np.arange(count)
        self._allowed[:, self._inside] = same
        self._allowed[:, self._opening_inside] = ~same
        self._emissions = self._emit(probabilities, tags, [0, *breaks], iob1)
        self._forward_backward()

    def best_path(self) -> list[Mention]:
        """The spans of the most probable well-formed sequence (Viterbi)."""
        with np.errstate(divide="ignore"):
            emissions, allowed = np.log(self._emissions), np.log(self._allowed)
        sources = np.zeros(emissions.shape, np.int16)
        scores = emissions[0]
        for word in range(1, len(emissions)):
            paths = scores[:, None] + allowed
            sources[word] = paths.argmax(axis=0)
            scores = paths.max(axis=0) + emissions[word]
        mentions = []
        state, last = int(scores.argmax()), len(emissions) - 1
        for word in range(last, -1, -1):
            if state not in self._inside:
                if state:
                    mentions.append(Mention(word, last, int(self._kinds[state])))
                last = word - 1
            state = int(sources[word, state])
        return mentions[::-1]

    def probability(self, mention: Mention) -> float:
        """That exactly these words are one span with this label."""
        first, last, kind = mention
        return float(min(1.0, np.exp(self._from[first, kind] + self._to[last, kind])))

    def edge_probabilities(self, mention: Mention) -> tuple[float, float]:
        """That a span, of any label, starts at its first word; and that one ends at its last."""
        return min(1.0, float(self._starts[mention.first].sum())), min(
            1.0, float(self._ends[mention.last].sum())
        )

    def overlapping(self, mention: Mention, reach: int, count: int) -> list[tuple[Mention, float]]:
        """The likeliest spans of any label that share a word with this one and stay within `reach` of it."""
        firsts = _near(mention, max(0, mention.first - reach), mention.last, reach)
        lasts = _near(mention, mention.first, min(len(self._to) - 1, mention.last + reach), reach)
        logs = self._from[firsts, None] + self._to[None, lasts]
        logs[firsts[:, None] > lasts] = -np.inf
        found = []
        for flat in np.argsort(-logs, axis=None, kind="stable")[:count]:
            row, column, kind = np.unravel_index(flat, logs.shape)
            rival = Mention(int(firsts[row]), int(lasts[column]), int(kind))
            if rival != mention and rival.first <= rival.last:
                found.append((rival, self.probability(rival)))
        return found

    def likely(self, floor: float, longest: int) -> list[tuple[Mention, float]]:
        """Every span of at most `longest` words that is at least this probable, the likeliest first."""
        found = []
        for first, kind in np.argwhere(self._starts >= floor).tolist():
            chances = np.exp(self._from[first, kind] + self._to[first : first + longest, kind])
            for length in np.flatnonzero(chances >= floor).tolist():
                found.append((Mention(first, first + length, kind), min(1.0, float(chances[length]))))
        return sorted(found, key=lambda pair: -pair[1])

    def _emit(
        self, probabilities: np.ndarray, tags: Sequence[str], breaks: list[int], iob1: bool
    ) -> np.ndarray:
        emissions = np.zeros((len(probabilities), len(self._kinds)))
        emissions[:, 0] = _FLOOR
        opens_with_inside = np.ones(len(self.labels), bool)
        for column, tag in enumerate(tags):
            state = 0
            if tag != "O":
                opens, label = _parse(tag)
                kind = self.labels.index(label)
                state = (self._begin if opens else self._inside)[kind]
                opens_with_inside[kind] &= iob1 or not opens
            emissions[:, state] += np.maximum(probabilities[:, column], _FLOOR)
        opening = emissions[:, self._inside] * opens_with_inside
        emissions[:, self._opening_inside] = opening
        # After a break, an opening I is as good as a B, even behind a span of its own label.
        rows = np.array(breaks)[:, None]
        emissions[rows, self._begin] += opening[breaks]
        emissions[rows, self._inside] = emissions[rows, self._opening_inside] = 0
        return emissions

    def _forward_backward(self) -> None:
        emissions = self._emissions.copy()  # Scaled in place, so that no product underflows.
        forward, backward = np.empty_like(emissions), np.ones_like(emissions)
        reach = np.ones(emissions.shape[1])
        for word, row in enumerate(emissions):
            row /= reach @ row
            forward[word] = reach * row
            reach = forward[word] @ self._allowed
        for word in range(len(emissions) - 1, 0, -1):
            backward[word - 1] = self._allowed @ (emissions[word] * backward[word])
        opened = forward[:, self._begin] + forward[:, self._opening_inside]
        stops = self._allowed[self._inside].copy()  # What may follow a span: all but its own I.
        stops[:, self._inside] = 0
        closed = np.vstack([(emissions * backward)[1:] @ stops.T, np.ones(len(self.labels))])
        self._starts = opened * backward[:, self._inside]
        self._ends = (opened + forward[:, self._inside]) * closed
        # log P(span) = log opened[first] + the logs of I up to last + log closed[last], split by word.
        running = np.cumsum(_log(emissions[:, self._inside]), axis=0)
        self._from = _log(opened) - running
        self._to = _log(closed) + running


def _log(values: np.ndarray) -> np.ndarray:
    logs: np.ndarray = np.log(np.maximum(values, 1e-100))
    return logs


def _near(mention: Mention, low: int, high: int, reach: int) -> np.ndarray:
    """The words from `low` to `high`, less the middle of a long span, whose pairs would be too many."""
    words = np.arange(low, high + 1)
    return words[(words <= mention.first + reach) | (words >= mention.last - reach)]
