"""The phrases that people marked, as hashes, with how often each was marked and how often passed over."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.chain import END, START
from extraction.engines.learned.training_set import KNOWN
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
    keys: np.ndarray  # Sorted.
    counts: np.ndarray  # Keys x labels x (marked, passed over), and a last row of zeros.


def count_phrases(
    texts: Sequence[Words], codes: Sequence[np.ndarray], folds: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys of a lexicon, and its counts in each fold. A text counts once for each phrase."""
    marked = [_marked_phrases(truth) for truth in codes]
    found = [
        phrase_keys(words)[first, extra_words]
        for words, (first, extra_words, _) in zip(texts, marked, strict=True)
    ]
    table = np.unique(np.concatenate(found))
    counts = np.zeros((max(folds) + 1, len(table) + 1, codes[0].shape[1], 2), np.float32)
    for words, truth, spans, fold in zip(texts, codes, marked, folds, strict=True):
        rows = look_up(table, phrase_keys(words))
        present, places = np.unique(rows, return_inverse=True)
        places = places.reshape(rows.shape)
        tally = np.zeros((len(present), *counts.shape[2:]), np.float32)
        first, extra_words = np.nonzero(rows < len(table))
        # An occurrence inside a longer span says nothing against the phrase by itself.
        is_passed_over = (truth[first] == KNOWN) | (truth[first + extra_words] == KNOWN)
        np.add.at(tally[..., PASSED_OVER], places[first, extra_words], is_passed_over)
        first, extra_words, label = spans
        np.add.at(tally[..., MARKED], (places[first, extra_words], label), 1)
        counts[fold, present] += tally / np.maximum(tally.sum(axis=-1, keepdims=True), 1)
    return table, counts


def _marked_phrases(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each short span's first word, its number of further words, and its label."""
    label, first = np.nonzero(codes.T & (1 << START))
    _, last = np.nonzero(codes.T & (1 << END))
    short = last - first < LONGEST_PHRASE
    return first[short], (last - first)[short], label[short]
