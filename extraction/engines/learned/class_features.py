"""What can speak for a class in a document: a sentence that holds its cues, or a place that spells it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from extraction.engines.learned.field_candidates import mention_features
from extraction.engines.learned.hashed_features import BUCKETS, crossed
from extraction.engines.learned.shortlist import ranges
from extraction.engines.learned.word_features import FORM, PUNCTUATION, Words
from extraction.fields.guesses import cue_scores
from extraction.labels import Label
from extraction.records.choices import ChoiceList

NO_SENTENCE = -1
_MOST_MENTIONS = 1_000  # In one document.

Class = str | None  # An entry of a choice, `true` or `false`. None says that the document has no value.


@dataclass(frozen=True, slots=True)
class Sentences:
    """A text as the terms of its sentences. A term is the hash of a word, or of two neighbours."""

    edges: np.ndarray  # Each sentence's start and end.
    terms: np.ndarray  # Sorted. A term is there once for each sentence that has it.
    sentence_of: np.ndarray  # For each of `terms`.

    @classmethod
    def of(cls, words: Words) -> "Sentences":
        firsts, stops = words.sentences[:-1], words.sentences[1:]
        edges = np.column_stack([words.edges[firsts, 0], words.edges[stops - 1, 1]])
        is_word = ~words.indicators[:, PUNCTUATION]
        forms = words.hashes[is_word, FORM]
        sentence = np.repeat(np.arange(len(firsts), dtype=np.int32), stops - firsts)[is_word]
        are_together = sentence[:-1] == sentence[1:]
        terms = np.concatenate([forms, crossed(forms[:-1], forms[1:])[are_together]])
        sentence = np.concatenate([sentence, sentence[1:][are_together]])
        order = np.lexsort((sentence, terms))
        terms, sentence = terms[order], sentence[order]
        is_new = np.ones(len(terms), bool)
        is_new[1:] = (terms[1:] != terms[:-1]) | (sentence[1:] != sentence[:-1])
        return cls(edges, terms[is_new], sentence[is_new])

    def touching(self, start: int, end: int) -> np.ndarray:
        return np.flatnonzero((self.edges[:, 0] < end) & (self.edges[:, 1] > start))


@dataclass(frozen=True, slots=True)
class Spellings:
    """The places at which a text spells an entry of a choice. All entries share these features' weights."""

    entries: list[str]
    sentences: np.ndarray
    features: np.ndarray  # Buckets, as places x features.

    @classmethod
    def of(cls, field: Label, choices: ChoiceList | None, text: str, words: Words) -> "Spellings":
        found = list(choices.mentions(text))[:_MOST_MENTIONS] if choices else []
        if not found:
            return cls([], np.zeros(0, int), np.zeros((0, 0), np.int32))
        places = [(start, end) for start, end, _ in found]
        entries = [entry for *_, entry in found]
        keys = list(dict.fromkeys(entries))
        edges = np.array(places)
        values = np.array([keys.index(entry) for entry in entries])
        guess_scores = np.array(cue_scores(field, text, places, entries))
        sentence_starts = words.edges[words.sentences[:-1], 0]
        sentences = np.searchsorted(sentence_starts, edges[:, 0], side="right") - 1
        return cls(entries, sentences, mention_features(text, words, edges, values, keys, guess_scores))


@dataclass(frozen=True, slots=True)
class Rows:
    """One row for each thing that speaks for a class. The first ones are the learned classes' base rates."""

    classes: list[Class]  # The learned ones, and then any other entry that the text spells.
    class_of: np.ndarray
    sentence_of: np.ndarray
    table: csr_array


@dataclass(frozen=True, slots=True)
class Cues:
    """The terms that speak for each class.

    The weights are laid out as: each class's base rate, each class's bias for a sentence, the cues, and
    the buckets of `Spellings`.
    """

    classes: Sequence[Class]
    terms: np.ndarray
    class_of: np.ndarray  # For each of `terms`.

    @property
    def first_cue(self) -> int:
        return 2 * len(self.classes)

    @property
    def first_bucket(self) -> int:
        return self.first_cue + len(self.terms)

    @property
    def width(self) -> int:
        return self.first_bucket + BUCKETS

    def rows(self, sentences: Sentences, spellings: Spellings) -> Rows:
        count = len(self.classes)
        firsts = np.searchsorted(sentences.terms, self.terms)
        cue, hit = ranges(firsts, np.searchsorted(sentences.terms, self.terms, side="right") - firsts)
        pairs, pair_of = np.unique(
            sentences.sentence_of[hit] * count + self.class_of[cue], return_inverse=True
        )
        cued_sentence, cued_class = np.divmod(pairs, max(count, 1))
        classes = list(dict.fromkeys([*self.classes, *spellings.entries]))
        spelled_class = np.array([classes.index(entry) for entry in spellings.entries], int)
        class_of = np.concatenate([np.arange(count), cued_class, spelled_class])
        first_spelled = count + len(pairs)
        rows_and_columns = [
            (np.arange(count), np.arange(count)),
            (count + np.arange(len(pairs)), count + cued_class),
            (count + pair_of, self.first_cue + cue),
            (
                np.repeat(np.arange(first_spelled, len(class_of)), spellings.features.shape[1]),
                self.first_bucket + spellings.features.ravel(),
            ),
        ]
        row, column = (np.concatenate(own) for own in zip(*rows_and_columns, strict=True))
        table = csr_array((np.ones(len(row), np.float32), (row, column)), (len(class_of), self.width))
        sentence_of = np.concatenate([np.full(count, NO_SENTENCE), cued_sentence, spellings.sentences])
        return Rows(classes, class_of, sentence_of, table)
