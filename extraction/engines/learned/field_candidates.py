"""The features of each mention of a field: its words, those around it, and its place in the document."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np

from extraction.engines.invoices.parties import Parties
from extraction.engines.invoices.sellers import seller_of
from extraction.engines.learned.hashed_features import BUCKETS, crossed, hash_features
from extraction.engines.learned.layout_features import PlacedWords, layout_features
from extraction.engines.learned.value_features import value_features
from extraction.engines.learned.word_features import (
    DIGIT,
    FORM,
    GAP,
    OUTLINE,
    PUNCTUATION,
    SHAPE,
    Words,
    read_words,
)
from extraction.fields.guesses import NAMES_A_FIRM, cue_scores, page_scores
from extraction.fields.mentions import Mentions, Place
from extraction.labels import Label

# The features of the text have the first half, which is all that a model before format 3 has weights for.
FIELD_BUCKETS = 2 * BUCKETS
_AMOUNT = re.compile(r"\D{0,4}(\d[\d,]{0,12}\.\d\d)")
# The reach of the bags of words: close before a mention, further before it, after it, and inside it.
_NEAR_BEFORE = 4
_FAR_BEFORE = 13
_AFTER = 6
_INSIDE = 4
_PADDING = _FAR_BEFORE + 1


@dataclass(frozen=True, slots=True)
class Candidates:
    """A document's mentions of one field, in order."""

    places: np.ndarray  # Each mention's start and end.
    values: np.ndarray  # Each mention's value, as an index into `keys`.
    keys: list[str]
    features: np.ndarray
    guess_scores: np.ndarray  # Each mention's score with no training.


class CandidateReader:
    """Reads one document for all its fields."""

    def __init__(self, mentions: Mentions) -> None:
        self.mentions = mentions

    @cached_property
    def _words(self) -> Words:
        return read_words(self.mentions.text)

    @cached_property
    def _placed_words(self) -> PlacedWords:
        return PlacedWords.of(self.mentions.grid, self._words)

    def _seller_features(self, places: np.ndarray) -> list[np.ndarray]:
        """Return which edges each mention shares with the seller that the invoices engine reads."""
        seller = seller_of(Parties(self.mentions.grid, ()), ())
        opens, closes = places[:, 0] == seller.start, places[:, 1] == seller.end
        return [opens, closes, opens & closes]

    def candidates(
        self, field: Label, tagged: Iterable[Place] = (), *, text_only: bool = False
    ) -> Candidates:
        """Gather the mentions that the rules find, and the `tagged` ones that open with no punctuation.

        With `text_only`, they have only the features that a model before format 3 knows.
        """
        mentions, text = self.mentions, self.mentions.text
        usable = (place for place in tagged if text[place[0]] not in ",.;:)")
        keyed = {place: mentions.key(field, place) for place in sorted({*mentions.of(field), *usable})}
        places = [place for place, key in keyed.items() if key]
        mention_keys = [keyed[place] for place in places]
        index_of: dict[str, int] = {}
        values = np.array([index_of.setdefault(key, len(index_of)) for key in mention_keys], int)
        keys = list(index_of)
        edges = np.array(places, int).reshape(-1, 2)
        if not places:
            return Candidates(edges, values, keys, np.zeros((0, 0), np.int32), np.zeros(0))
        in_text = np.array(cue_scores(field, text, places, mention_keys))
        of_text = mention_features(text, self._words, edges, values, keys, in_text)
        if text_only:
            return Candidates(edges, values, keys, of_text, in_text)
        on_page = np.array(page_scores(field, mentions, places))
        layout, layout_bags = layout_features(self._placed_words, *self._words.at(edges))
        value, value_bags = value_features(field.value_type, text, self._words, edges, values, keys)
        columns = [np.clip(on_page, -3, 6) + 3, *layout.values(), *value.values()]
        if field.field == "one" and not field.value_type and NAMES_A_FIRM.search(field.name):
            columns += self._seller_features(edges)
        of_page = BUCKETS + hash_features(columns, [*layout_bags.values(), *value_bags.values()])
        return Candidates(edges, values, keys, np.hstack([of_text, of_page]), in_text + on_page)


def mention_features(
    text: str, words: Words, places: np.ndarray, values: np.ndarray, keys: list[str], guess_scores: np.ndarray
) -> np.ndarray:
    """Return a row of hashed features for each mention. A plain word is neither punctuation nor a number."""
    starts = places[:, 0]
    ends = places[:, 1]
    word_starts = words.edges[:, 0]
    first, last = words.at(places)
    padded = np.pad(words.hashes, ((_PADDING, _PADDING), (0, 0)))
    is_plain = ~words.indicators[:, PUNCTUATION] & ~words.indicators[:, DIGIT]
    plain_forms = np.pad(words.hashes[is_plain, FORM], _PADDING)
    plain_so_far = np.cumsum(is_plain)

    def at(rows: np.ndarray, feature: int = FORM) -> np.ndarray:
        return padded[rows + _PADDING, feature]

    def plain_before(away: int) -> np.ndarray:
        return plain_forms[plain_so_far[first] - is_plain[first] - away + _PADDING]

    def plain_after(away: int) -> np.ndarray:
        return plain_forms[plain_so_far[last] - 1 + away + _PADDING]

    breaks = np.array([found.start() for found in re.finditer(r"\n\s*", text)], int)
    line = np.searchsorted(breaks, starts)
    last_line = np.searchsorted(breaks, ends)
    first_of_line = np.searchsorted(word_starts, np.append(-1, breaks)[line])
    repeats = np.bincount(values)[values]
    position_by_value = np.argsort(np.argsort(values, kind="stable"))
    earlier_repeats = position_by_value - (np.cumsum(np.bincount(values))[values] - repeats)
    amount_rank = _amount_ranks(text, places)
    # A mention's ending is its last word, leaving out a closing mark.
    ending = np.where(words.indicators[last, PUNCTUATION] & (last > first), last - 1, last)
    columns = {
        "bias": np.zeros(len(first)),
        "value": np.array([crc32(key.encode(errors="replace")) for key in keys])[values],
        "first_form": at(first),
        "first_shape": at(first, SHAPE),
        "first_outline": at(first, OUTLINE),
        "ending_form": at(ending),
        "ending_shape": at(ending, SHAPE),
        "ending_outline": at(ending, OUTLINE),
        "previous_form": at(first - 1),
        "previous_outline": at(first - 1, OUTLINE),
        "next_form": at(last + 1),
        "next_outline": at(last + 1, OUTLINE),
        "second_previous_form": at(first - 2),
        "second_next_form": at(last + 2),
        "previous_plain": plain_before(1),
        "second_previous_plain": plain_before(2),
        "next_plain": plain_after(1),
        "first_of_line": at(first_of_line),
        "previous_plain_bigram": crossed(plain_before(2), plain_before(1)),
        "previous_plain_trigram": crossed(plain_before(3), plain_before(2), plain_before(1)),
        "previous_bigram": crossed(at(first - 2), at(first - 1)),
        "next_bigram": crossed(at(last + 1), at(last + 2)),
        "next_form_and_outline": crossed(at(last + 1), at(last + 2, OUTLINE)),
        "previous_outline_and_gap": crossed(at(first - 1, OUTLINE), at(first, GAP)),
        "next_outline_and_gap": crossed(at(last + 1, OUTLINE), at(last, GAP)),
        "gaps": crossed(at(first, GAP), at(last, GAP)),
        "length": crossed(np.minimum(last - first, 9), last_line > line),
        "words_before": np.log2(first + 1),
        "line": np.minimum(line, 8),
        "eighth_of_text": 8 * starts // len(text),
        "values_before": np.minimum(values, 4),
        "repeats": np.log2(repeats),
        "earlier_repeats": crossed(np.minimum(earlier_repeats, 3), earlier_repeats == repeats - 1),
        "amount_rank": amount_rank,
        "amount_rank_and_repeats": crossed(amount_rank, np.minimum(repeats, 4)),
        # A typed value's key starts with "=", and that of a date with no day is shorter.
        "typed_length": np.array([len(key) if key.startswith("=") else 0 for key in keys])[values],
        "guess_score": np.clip(guess_scores, -3, 8) + 3,
    }
    bags = [
        [plain_before(away) for away in range(1, _NEAR_BEFORE + 1)],
        [plain_before(away) for away in range(_NEAR_BEFORE + 1, _FAR_BEFORE + 1)],
        [plain_after(away) for away in range(1, _AFTER + 1)],
        [
            np.where(first + away < ending, at(np.minimum(first + away, last)), 0)
            for away in range(1, _INSIDE + 1)
        ],
    ]
    return hash_features(columns.values(), bags)


def _amount_ranks(text: str, places: np.ndarray) -> np.ndarray:
    """Return 1 for the document's largest amount, 2 for the next, and so on to 6. Other mentions get 0."""
    matches = (_AMOUNT.match(text, start, end) for start, end in places.tolist())
    amounts = np.array([float(match[1].replace(",", "")) if match else -1 for match in matches])
    _, larger_amounts = np.unique(-amounts, return_inverse=True)
    return np.where(amounts < 0, 0, 1 + np.minimum(larger_amounts, 5))
