"""The distribution over all the ways to lay one label's spans on a row of words.

Each word has three scores: for a span to start at it, to cover it, and to end at it. A layout's weight is
the exponential of its spans' scores, and spans of one label do not overlap. This is a linear-chain CRF whose
only state is whether a span is open between two words, so forward-backward carries a single ratio.
Arrays have the words on their first axis and the three scores on their last; the axes between them, for
labels and sentences, are computed side by side.
"""

import numpy as np

START, INSIDE, END = range(3)
CERTAIN = 40.0  # A score that settles the matter. No product of four of them overflows.


class Chain:
    def __init__(self, scores: np.ndarray, lengths: np.ndarray | None = None) -> None:
        """With `lengths`, the second axis holds padded sentences, past whose edges a span may run on."""
        weights = np.exp(np.moveaxis(scores, -1, 0).clip(-CERTAIN, CERTAIN), dtype=np.float64, order="C")
        start, inside, end = weights
        count = len(scores)
        # At each gap between words, the weight of all that lies to one side with a span open, over none open.
        left, right = np.zeros((2, count + 1, *scores.shape[1:-1]))
        if lengths is not None:
            left[0] = right[count] = 1
        for word in range(count):
            covered = (left[word] + start[word]) * inside[word]
            np.divide(covered, 1 + covered * end[word], out=left[word + 1])
        for word in range(count - 1, -1, -1):
            covered = (right[word + 1] + end[word]) * inside[word]
            np.divide(covered, 1 + covered * start[word], out=right[word])
            if lengths is not None:
                right[word, lengths <= word] = 1
        self._start, self._inside, self._end = weights
        self._entering = left[:-1] + start
        self._leaving = right[1:] + end
        self._total = 1 + self._entering * inside * self._leaving  # The 1 is for a word outside every span.

    def marginals(self) -> np.ndarray:
        """Return for each word the probability that a span starts at it, covers it, and ends at it."""
        share = self._inside / self._total
        ways = (self._start * self._leaving, self._entering * self._leaving, self._entering * self._end)
        return np.stack([way * share for way in ways], axis=-1)

    def span_log_probabilities(self) -> tuple[np.ndarray, np.ndarray]:
        """Return two arrays whose sum, at a span's first word and at its last, is its log-probability."""
        covered = self._entering * self._inside
        scale = np.log1p(covered * self._end)  # What the forward pass divided by at each word.
        steps = np.log(self._inside) - scale
        running = np.cumsum(steps, axis=0)
        return np.log(self._start) - running + steps, np.log(self._end / self._total) + scale + running
