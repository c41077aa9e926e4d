"""A text as words, and what can be told of each word from its spelling. No word is kept, only hashes."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby, pairwise

import numpy as np

from extraction.text.sentences import split_sentences
from extraction.text.words import word_spans

# The columns of `hashes`.
FORM, EXACT, SHAPE, OUTLINE, INITIAL, PREFIX, ENDING_2, ENDING_3, ENDING_4, GAP = range(10)
INDICATORS = 32  # The columns of `indicators`, of which these have names:
CAPITALS, PUNCTUATION, OPENING, CLOSING = 5, 9, 15, 16
MIXER = np.uint64(0x9E3779B97F4A7C15)  # Odd, so multiplying a hash by it loses nothing.
_SECTION = 10_000  # Words. A longer text is read in sections, which bounds the memory that it needs.
_LONGEST_SENTENCE = 200  # Words. A longer one is cut, so that no batch is mostly padding.
_MARKS = ("([{（", ")]}）", ",，、", ".。!?！？", "-‐‑–—", "/", ":;：；", "\"'“”‘’«»《》", "%")


@dataclass(frozen=True, slots=True)
class Words:
    edges: np.ndarray  # Each word's start and end in the text.
    sentences: np.ndarray  # The first word of each, and last the number of words.
    hashes: np.ndarray
    indicators: np.ndarray  # Yes or no: capitals, digits, length, kind of mark, the space on each side.

    def __len__(self) -> int:
        return len(self.edges)

    def cut(self, first: int, stop: int) -> "Words":
        """The sentences from `first` up to `stop`."""
        bounds = self.sentences[first : stop + 1]
        rows = slice(bounds[0], bounds[-1])
        return Words(self.edges[rows], bounds - bounds[0], self.hashes[rows], self.indicators[rows])


def read_sections(text: str) -> list[Words]:
    """Runs of whole sentences. Most texts are one section, and a blank text has none."""
    words = read_words(text)
    firsts = np.unique(words.sentences[:-1] // _SECTION, return_index=True)[1].tolist()
    return [words.cut(first, stop) for first, stop in pairwise([*firsts, len(words.sentences) - 1])]


def read_words(text: str) -> Words:
    spans = word_spans(text)
    edges = np.array(spans, np.int32).reshape(-1, 2)
    if not spans:
        return Words(
            edges, np.zeros(1, int), np.zeros((0, GAP + 1), np.uint64), np.zeros((0, INDICATORS), bool)
        )
    starts = np.searchsorted(edges[:, 0], [sentence.start for sentence in split_sentences(text)])
    bounds = np.unique([0, *starts, len(spans)]).tolist()
    firsts = [first for low, high in pairwise(bounds) for first in range(low, high, _LONGEST_SENTENCE)]
    spellings: dict[str, int] = {}
    which = [spellings.setdefault(text[start:end], len(spellings)) for start, end in spans]
    hashes, indicators = (np.array(column)[which] for column in zip(*map(_spelling, spellings), strict=True))
    gaps = np.array([3, *(_gap(text[a:b]) for (_, a), (b, _) in pairwise(spans)), 3])
    opens = np.zeros(len(spans) + 1, bool)
    opens[[*firsts, len(spans)]] = True
    sides = [side == kind for side in (gaps[:-1], gaps[1:]) for kind in (0, 2, 3)]
    return Words(
        edges,
        np.flatnonzero(opens),
        np.column_stack([hashes, (1 + 4 * gaps[:-1] + gaps[1:]).astype(np.uint64) * MIXER]),
        np.column_stack([indicators, *sides, opens[:-1], opens[1:]]),
    )


def _gap(space: str) -> int:
    """Between two words: nothing, a space, a line end, or a blank line."""
    return 0 if not space else 1 + min(2, space.count("\n"))


@lru_cache(maxsize=30_000)
def _spelling(word: str) -> tuple[np.ndarray, np.ndarray]:
    word = unicodedata.normalize("NFKC", word[:60])
    form = word.casefold()
    kinds = ["X" if c.isupper() else "d" if c.isdigit() else "x" if c.isalpha() else c for c in word]
    runs = [(kind, len(list(run))) for kind, run in groupby(kinds)]
    shape, outline = "".join(kind * min(n, 4) for kind, n in runs), "".join(kind for kind, _ in runs)
    word_features = (form, word, shape, outline, form[:1], form[:3], form[-2:], form[-3:], form[-4:])
    digests = b"".join(blake2b(t.encode(errors="replace"), digest_size=8).digest() for t in word_features)
    capitals = kinds.count("X")
    indicators = [
        *(outline == kind for kind in ("x", "X", "Xx", "d")),
        capitals > 0,
        capitals > 1,
        "d" in kinds,
        "d" in kinds and ("x" in kinds or capitals > 0),
        "xX" in outline,
        not any(c.isalnum() for c in word),
        *(len(word) > length for length in (1, 2, 4, 7, 11)),
        *(word in marks for marks in _MARKS),
    ]
    return np.frombuffer(digests, "<u8"), np.array(indicators)
