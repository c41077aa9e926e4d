"""What the training documents say about each word, in batches of sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from extraction.engines.learned.chain import CERTAIN, END, INSIDE, START, Chain
from extraction.engines.learned.word_features import Words
from extraction.spans import Document, Span

KNOWN = 8  # In a word's code, beside a bit for each of START, INSIDE and END.
_BITS = 1 << np.arange(3, dtype=np.uint8)
# How likely a true span is taken to go unmarked in text that nobody read. At 1, marking every word
# would explain a set of verified spans best.
_UNMARKED = 0.8
_PLAIN_WORDS = 3  # For each word of a sentence with a decision, an epoch takes this many from the others.
_LEAST_PLAIN = 4000


def words_of(span: Span, words: Words) -> tuple[int, int]:
    """Return the first and last word that a span touches. The last is before the first if there is none."""
    first = np.searchsorted(words.edges[:, 1], span.start, side="right")
    return int(first), int(np.searchsorted(words.edges[:, 0], span.end)) - 1


def truth_codes(document: Document, words: Words, labels: Sequence[str]) -> np.ndarray:
    """Return bits for each word and label: whether it is known, and a span starts, covers or ends there."""
    codes = np.full((len(words), len(labels)), 0 if document.complete is False else KNOWN, np.uint8)

    def stretches(spans: Sequence[Span]) -> Iterator[tuple[Span, np.ndarray]]:
        for span in spans:
            first, last = words_of(span, words)
            if span.label in labels and first <= last:
                yield span, codes[first : last + 1, labels.index(span.label)]

    verified = sorted(document.spans or (), key=lambda span: (span.start - span.end, span.start))
    for span, stretch in stretches(document.rejected or ()):
        # Where it overlaps a verified span, only its edges were wrong, and that span says so already.
        if not any(v.label == span.label and v.start < span.end and span.start < v.end for v in verified):
            stretch[:] = KNOWN
    for _, stretch in stretches([span for span in verified if span.parts]):
        stretch[:] = 0  # A chain cannot give a span in parts, nor should it learn that none is there.
    for _, stretch in stretches([span for span in verified if not span.parts]):
        # Of overlapping spans with one label, the longest is learned.
        if not (stretch & _BITS[INSIDE]).any():
            stretch[:] = KNOWN | _BITS[INSIDE]
            stretch[0] |= _BITS[START]
            stretch[-1] |= _BITS[END]
    return codes


@dataclass(frozen=True, slots=True)
class SentenceBatch:
    """Whole sentences, one after another."""

    firsts: np.ndarray  # Each one's first row in the training set.
    lengths: np.ndarray
    rows: np.ndarray
    codes: np.ndarray

    def score_gradient(self, scores: np.ndarray) -> np.ndarray:
        """Return the loss's gradient: the chain's marginals, less those of the layouts that fit the truth."""
        sentence = np.repeat(np.arange(len(self.lengths)), self.lengths)
        places = self.rows - self.firsts[sentence], sentence

        def marginals(flat: np.ndarray) -> np.ndarray:
            padded = np.zeros((self.lengths.max(), len(self.lengths), *flat.shape[1:]), np.float32)
            padded[places] = flat
            return Chain(padded, self.lengths).marginals()[places]

        truth = (self.codes[..., None] & _BITS) > 0
        known = self.codes[..., None] >= KNOWN
        if not known.all():
            unmarked = scores + np.where(np.arange(3) == START, np.log(_UNMARKED), 0)
            truth = marginals(np.where(known, np.where(truth, CERTAIN, -CERTAIN), unmarked))
        return (marginals(scores) - truth).astype(np.float32)


class TrainingSet:
    """The words of all sections, end to end. Their vectors are large, so they wait in `store`."""

    def __init__(
        self, texts: Sequence[Words], codes: Sequence[np.ndarray], store: IO[bytes], width: int
    ) -> None:
        self.texts = texts
        self.codes = np.concatenate(codes)
        self.width = width
        self._store = store
        self.indicators = np.concatenate([words.indicators for words in texts])
        self.offsets = np.cumsum([0, *map(len, texts)])
        self.firsts = np.concatenate(
            [words.sentences[:-1] + offset for words, offset in zip(texts, self.offsets, strict=False)]
        )
        self.lengths = np.diff(self.firsts, append=self.offsets[-1])
        self.sections = np.searchsorted(self.offsets, self.firsts, side="right") - 1  # Each sentence's.
        self.marked = (self.codes & _BITS[INSIDE]).any(axis=1)  # Whether each word is in a span.
        decided = self.marked | ((self.codes >= KNOWN).any(axis=1) & (self.codes < KNOWN).any(axis=1))
        self._decided = np.logical_or.reduceat(decided, self.firsts)

    def vectors(self, first: int, count: int) -> np.ndarray:
        self._store.seek(first * self.width)
        return np.frombuffer(self._store.read(count * self.width), np.int8).reshape(count, self.width)

    def words_per_epoch(self, sentences: np.ndarray) -> int:
        decided = self.lengths[sentences[self._decided[sentences]]].sum()
        return int(min(self.lengths[sentences].sum(), decided + max(_PLAIN_WORDS * decided, _LEAST_PLAIN)))

    def batches(
        self, sentences: np.ndarray, size: int, random: np.random.Generator
    ) -> Iterator[SentenceBatch]:
        """Yield batches of about `size` words, without end. Sentences with no decision are sampled."""
        budget = self.words_per_epoch(sentences)
        while True:
            order = random.permutation(sentences)
            order = order[np.argsort(~self._decided[order], kind="stable")]
            order = order[: np.searchsorted(np.cumsum(self.lengths[order]), budget) + 1]
            order = order[np.argsort(self.lengths[order] * random.uniform(0.7, 1.3, len(order)))]
            _, cuts = np.unique((np.cumsum(self.lengths[order]) - 1) // size, return_index=True)
            groups = np.split(order, cuts[1:])
            for index in random.permutation(len(groups)):
                firsts = self.firsts[groups[index]]
                lengths = self.lengths[groups[index]]
                rows = np.repeat(firsts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
                yield SentenceBatch(firsts, lengths, rows, self.codes[rows])
