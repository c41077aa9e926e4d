"""Phrases as hashes, and the list of marked phrases that a model of release 0.2.0 holds.

Training leaves that list empty, since it changed F1 by at most 0.005 on the corpora that were measured.
"""

from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.word_features import CAPITALS, EXACT, FORM, MIXER, Words

LONGEST_PHRASE = 10  # Words.
MARKED, PASSED_OVER = range(2)  # The last axis of a lexicon's counts.


def phrase_keys(words: Words) -> np.ndarray:
    """Return words x lengths: the hash of each phrase that starts at each word, or 0 past the end.

    Case counts only in a word with several capitals, so that `AS` is not `as`.
    """
    spellings = np.where(words.indicators[:, CAPITALS], words.hashes[:, EXACT], words.hashes[:, FORM])
    keys = np.zeros((len(words), LONGEST_PHRASE), np.uint64)
    keys[:, 0] = spellings
    for extra_words in range(1, min(LONGEST_PHRASE, len(words))):
        keys[:-extra_words, extra_words] = (
            keys[:-extra_words, extra_words - 1] * MIXER + spellings[extra_words:]
        )
    return keys


def look_up(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return each key's row in a sorted table, or the table's length where it is missing."""
    rows = np.searchsorted(table, keys)
    if len(table):
        rows[table.take(rows, mode="clip") != keys] = len(table)
    return rows


@dataclass(frozen=True, slots=True)
class Lexicon:
    """How often people marked each phrase, and how often they passed it over.

    Training leaves it empty, since the linear scorer learns the same. Older models' weights rest on it.
    """

    keys: np.ndarray  # Sorted.
    counts: np.ndarray  # Keys x labels x (marked, passed over), and a last row of zeros.

    @classmethod
    def empty(cls, labels: int) -> "Lexicon":
        return cls(np.zeros(0, np.uint64), np.zeros((1, labels, 2), np.float32))
