"""A text as words, and what can be told of each word from its spelling. No word is kept, only hashes."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby, pairwise

import numpy as np

from extraction.text.sentences import split_sentences
from extraction.text.words import word_spans

# The columns of `hashes` and of `indicators`. Their order is part of a model's format.
HASHES = 10
FORM, EXACT, SHAPE, OUTLINE, INITIAL, PREFIX, ENDING_2, ENDING_3, ENDING_4, GAP = range(HASHES)
_OUTLINES = {"lower_case": "x", "upper_case": "X", "title_case": "Xx", "number": "d"}
_LENGTHS = {f"longer_than_{length}": length for length in (1, 2, 4, 7, 11)}
_MARKS = {
    "opening": "([{（",
    "closing": ")]}）",
    "comma": ",，、",
    "stop": ".。!?！？",
    "dash": "-‐‑–—",
    "slash": "/",
    "colon": ":;：；",
    "quote": "\"'“”‘’«»《》",
    "percent": "%",
}
_SPELLING_INDICATORS = (
    *_OUTLINES,
    "capital",
    "several_capitals",
    "digit",
    "digit_and_letter",
    "camel_case",
    "punctuation",
    *_LENGTHS,
    *_MARKS,
)
LOWER_CASE = _SPELLING_INDICATORS.index("lower_case")
CAPITALS = _SPELLING_INDICATORS.index("several_capitals")
DIGIT = _SPELLING_INDICATORS.index("digit")
PUNCTUATION = _SPELLING_INDICATORS.index("punctuation")
OPENING = _SPELLING_INDICATORS.index("opening")
CLOSING = _SPELLING_INDICATORS.index("closing")
# After those come three for the gap on each side, and two for the first and last word of a sentence.
INDICATORS = len(_SPELLING_INDICATORS) + 8

_NO_GAP, _SPACE, _LINE_END, _BLANK_LINE = range(4)
MIXER = np.uint64(0x9E3779B97F4A7C15)  # Odd, so multiplying a hash by it loses nothing.
_SECTION = 10_000  # Words. A longer text is read in sections, which bounds the memory that it needs.
_LONGEST_SENTENCE = 200  # Words. A longer one is cut, so that no batch is mostly padding.


@dataclass(frozen=True, slots=True)
class Words:
    edges: np.ndarray  # Each word's start and end in the text.
    sentences: np.ndarray  # The first word of each, and last the number of words.
    hashes: np.ndarray
    indicators: np.ndarray  # Yes or no: capitals, digits, length, kind of mark, the space on each side.

    def __len__(self) -> int:
        return len(self.edges)

    def at(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and the last word of each of these starts and ends."""
        first = np.searchsorted(self.edges[:, 1], places[:, 0], side="right")
        return first, np.searchsorted(self.edges[:, 0], places[:, 1]) - 1

    def cut(self, first: int, stop: int) -> "Words":
        """Return the sentences from `first` up to `stop`."""
        bounds = self.sentences[first : stop + 1]
        rows = slice(bounds[0], bounds[-1])
        return Words(self.edges[rows], bounds - bounds[0], self.hashes[rows], self.indicators[rows])


def read_sections(text: str) -> list[Words]:
    """Return runs of whole sentences. Most texts are one section, and a blank text has none."""
    words = read_words(text)
    _, firsts = np.unique(words.sentences[:-1] // _SECTION, return_index=True)
    return [words.cut(first, stop) for first, stop in pairwise([*firsts.tolist(), len(words.sentences) - 1])]


def read_words(text: str) -> Words:
    spans = word_spans(text)
    edges = np.array(spans, np.int32).reshape(-1, 2)
    if not spans:
        return Words(
            edges, np.zeros(1, int), np.zeros((0, HASHES), np.uint64), np.zeros((0, INDICATORS), bool)
        )
    starts = np.searchsorted(edges[:, 0], [sentence.start for sentence in split_sentences(text)])
    bounds = np.unique([0, *starts, len(spans)]).tolist()
    firsts = [first for low, high in pairwise(bounds) for first in range(low, high, _LONGEST_SENTENCE)]
    spellings: dict[str, int] = {}
    spelling_of = [spellings.setdefault(text[start:end], len(spellings)) for start, end in spans]
    hashes, indicators = (
        np.array(column)[spelling_of] for column in zip(*map(_spelling, spellings), strict=True)
    )
    inner_gaps = [_gap(text[end:start]) for (_, end), (start, _) in pairwise(spans)]
    gaps = np.array([_BLANK_LINE, *inner_gaps, _BLANK_LINE])
    gap_before = gaps[:-1]
    gap_after = gaps[1:]
    opens_sentence = np.zeros(len(spans) + 1, bool)
    opens_sentence[[*firsts, len(spans)]] = True
    sides = [side == kind for side in (gap_before, gap_after) for kind in (_NO_GAP, _LINE_END, _BLANK_LINE)]
    return Words(
        edges,
        np.flatnonzero(opens_sentence),
        np.column_stack([hashes, (1 + 4 * gap_before + gap_after).astype(np.uint64) * MIXER]),
        np.column_stack([indicators, *sides, opens_sentence[:-1], opens_sentence[1:]]),
    )


def _gap(space: str) -> int:
    """Classify the white space between two words."""
    if not space:
        return _NO_GAP
    return {0: _SPACE, 1: _LINE_END}.get(space.count("\n"), _BLANK_LINE)


def _character_class(character: str) -> str:
    if character.isupper():
        return "X"
    if character.isdigit():
        return "d"
    if character.isalpha():
        return "x"
    return character


@lru_cache(maxsize=30_000)
def _spelling(word: str) -> tuple[np.ndarray, np.ndarray]:
    """Return those of a word's hashes and indicators that do not depend on its neighbours."""
    word = unicodedata.normalize("NFKC", word[:60])
    form = word.casefold()
    classes = [_character_class(character) for character in word]
    runs = [(kind, len(list(run))) for kind, run in groupby(classes)]
    shape = "".join(kind * min(length, 4) for kind, length in runs)
    outline = "".join(kind for kind, _ in runs)
    texts = {
        FORM: form,
        EXACT: word,
        SHAPE: shape,
        OUTLINE: outline,
        INITIAL: form[:1],
        PREFIX: form[:3],
        ENDING_2: form[-2:],
        ENDING_3: form[-3:],
        ENDING_4: form[-4:],
    }
    digests = [
        blake2b(texts[column].encode(errors="replace"), digest_size=8).digest() for column in range(GAP)
    ]
    capitals = classes.count("X")
    indicators = {
        **{name: outline == wanted for name, wanted in _OUTLINES.items()},
        "capital": capitals > 0,
        "several_capitals": capitals > 1,
        "digit": "d" in classes,
        "digit_and_letter": "d" in classes and ("x" in classes or capitals > 0),
        "camel_case": "xX" in outline,
        "punctuation": not any(character.isalnum() for character in word),
        **{name: len(word) > length for name, length in _LENGTHS.items()},
        **{name: word in marks for name, marks in _MARKS.items()},
    }
    return np.frombuffer(b"".join(digests), "<u8"), np.array(
        [indicators[name] for name in _SPELLING_INDICATORS]
    )
