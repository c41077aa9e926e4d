"""What speaks for each mention of a field: its words, those around it, and its place in the document."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from extraction.engines.learned.softmax import cue_table, joined
from extraction.engines.learned.word_features import FORM, GAP, OUTLINE, PUNCTUATION, SHAPE, Words
from extraction.fields.guesses import cue_scores
from extraction.fields.mentions import Mentions, Place
from extraction.labels import Label

_AMOUNT = re.compile(r"\D{0,4}(\d[\d,]{0,12}\.\d\d)")
_NEAR, _FAR, _INSIDE = 4, 14, 3  # Words.
_DIGIT = 6  # A column of `indicators`.


@dataclass(frozen=True, slots=True)
class Candidates:
    """A document's mentions of one field, in order."""

    places: np.ndarray
    values: np.ndarray  # The number of each one's key.
    keys: list[str]
    cues: np.ndarray
    guessed: np.ndarray  # Its score with no training.


def candidates_of(field: Label, mentions: Mentions, words: Words, more: Iterable[Place] = ()) -> Candidates:
    opening = (place for place in more if mentions.text[place[0]] not in ",.;:)")
    keyed = [(place, mentions.key(field, place)) for place in sorted({*mentions.of(field), *opening})]
    places, own = [place for place, key in keyed if key], [key for _, key in keyed if key]
    numbers: dict[str, int] = {}
    values = np.array([numbers.setdefault(key, len(numbers)) for key in own], int)
    edges = np.array(places, int).reshape(-1, 2)
    guessed = np.array(cue_scores(field, mentions.text, places, own))
    keys = list(numbers)
    cues = _cues(mentions.text, words, edges, values, keys, guessed) if places else np.zeros((0, 0), np.int32)
    return Candidates(edges, values, keys, cues, guessed)


def _cues(
    text: str, words: Words, places: np.ndarray, values: np.ndarray, keys: list[str], guessed: np.ndarray
) -> np.ndarray:
    first = np.searchsorted(words.edges[:, 1], places[:, 0], side="right")
    last = np.searchsorted(words.edges[:, 0], places[:, 1]) - 1
    padded = np.pad(words.hashes, ((_FAR, _FAR), (0, 0)))
    is_word = ~words.indicators[:, PUNCTUATION] & ~words.indicators[:, _DIGIT]
    spoken, counted = np.pad(words.hashes[is_word, FORM], _FAR), np.cumsum(is_word)

    def at(rows: np.ndarray, feature: int = FORM) -> np.ndarray:
        return padded[rows + _FAR, feature]

    def before(away: int) -> np.ndarray:
        return spoken[counted[first] - is_word[first] - away + _FAR]

    def after(away: int) -> np.ndarray:
        return spoken[counted[last] - 1 + away + _FAR]

    breaks = np.array([found.start() for found in re.finditer(r"\n\s*", text)], int)
    line, last_line = np.searchsorted(breaks, places[:, 0]), np.searchsorted(breaks, places[:, 1])
    opener = np.searchsorted(words.edges[:, 0], np.append(-1, breaks)[line])
    repeats = np.bincount(values)[values]
    earlier = np.argsort(np.argsort(values, kind="stable")) - (
        np.cumsum(np.bincount(values))[values] - repeats
    )
    size = _sizes(text, places)
    ending = np.where(words.indicators[last, PUNCTUATION] & (last > first), last - 1, last)
    single = [
        np.zeros(len(first)),
        np.array([crc32(key.encode(errors="replace")) for key in keys])[values],
        *(at(rows, feature) for rows in (first, ending) for feature in (FORM, SHAPE, OUTLINE)),
        *(at(rows, feature) for rows in (first - 1, last + 1) for feature in (FORM, OUTLINE)),
        at(first - 2),
        at(last + 2),
        before(1),
        before(2),
        after(1),
        at(opener),
        joined(before(2), before(1)),
        joined(before(3), before(2), before(1)),
        joined(at(first - 2), at(first - 1)),
        joined(at(last + 1), at(last + 2)),
        joined(at(last + 1), at(last + 2, OUTLINE)),
        joined(at(first - 1, OUTLINE), at(first, GAP)),
        joined(at(last + 1, OUTLINE), at(last, GAP)),
        joined(at(first, GAP), at(last, GAP)),
        joined(np.minimum(last - first, 9), last_line > line),
        np.log2(first + 1),
        np.minimum(line, 8),
        8 * places[:, 0] // len(text),
        np.minimum(values, 4),
        np.log2(repeats),
        joined(np.minimum(earlier, 3), earlier == repeats - 1),
        size,
        joined(size, np.minimum(repeats, 4)),
        np.array([len(key) * key.startswith("=") for key in keys])[values],  # A date with no day is shorter.
        np.clip(guessed, -3, 8) + 3,
    ]
    bags = [
        [before(away) for away in range(1, _NEAR + 1)],
        [before(away) for away in range(_NEAR + 1, _FAR)],
        [after(away) for away in range(1, _NEAR + 3)],
        [np.where(first + n < ending, at(np.minimum(first + n, last)), 0) for n in range(1, _INSIDE + 2)],
    ]
    kinds = [*range(len(single)), *(100 + n for n, bag in enumerate(bags) for _ in bag)]
    return cue_table([*single, *(column for bag in bags for column in bag)], kinds)


def _sizes(text: str, places: np.ndarray) -> np.ndarray:
    """For an amount: 1 if it is the document's largest, 2 if it is the next, and so on. Else 0."""
    found = (_AMOUNT.match(text, start, end) for start, end in places.tolist())
    amounts = np.array([float(one[1].replace(",", "")) if one else -1 for one in found])
    return np.where(amounts < 0, 0, 1 + np.minimum(np.unique(-amounts, return_inverse=True)[1], 5))
