"""The features of what a mention says: its form, and how its value stands among the document's others."""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np

from extraction.engines.learned.hashed_features import Bags, Columns, crossed
from extraction.engines.learned.word_features import DIGIT, FORM, LOWER_CASE, PUNCTUATION, Words

_LETTERS, _DIGITS = re.compile(r"[^\W\d_]+"), re.compile(r"\d+")
_AMOUNT_KEY = re.compile(r"=(\d{1,15}(?:\.\d+)?)")
_DAY_KEY = re.compile(r"=(\d{4})-(\d\d)-(\d\d)")
_PAIRS_BEFORE = 12
_PAIRS_AFTER = 6
_SENTENCE_END = re.compile(r"\.\s+(?=[A-Z(\d])")
_STEM = re.compile(r"([^\W\d_]{4,5})[^\W\d_]*")
_STEMS = 24
_REACH_BEFORE, _REACH_AFTER = 400, 150  # Characters.


def value_features(
    value_type: str, text: str, words: Words, places: np.ndarray, values: np.ndarray, keys: Sequence[str]
) -> tuple[Columns, Bags]:
    """Return each mention's features. Their order is part of a model's format."""
    first, last = words.at(places)
    forms = np.pad(words.hashes[:, FORM], (0, 1))
    earliest = np.unique(values, return_index=True)[1][values]
    latest = len(values) - 1 - np.unique(values[::-1], return_index=True)[1][values]
    is_alone = earliest == latest

    def is_always_the_same(column: np.ndarray) -> np.ndarray:
        return np.bincount(values, column != column[earliest])[values] == 0

    columns = {
        "pattern": np.array([_pattern(text[start:end]) for start, end in places.tolist()]),
        "characters": 2 * np.log2(places[:, 1] - places[:, 0]),
        # What always has the same neighbour is a part of something longer.
        "neighbours": crossed(is_alone, *map(is_always_the_same, (forms[first - 1], forms[last + 1]))),
        "extent": crossed(
            is_alone,
            np.digitize(places[earliest, 0], [300, 1000, 2500]),
            np.digitize(len(text) - places[latest, 0], [400, 1200, 3000]),
        ),
    }
    if not value_type:
        return columns | _of_words(words, first, last), {}
    if value_type == "money":
        amounts = np.array([float(found[1]) if (found := _AMOUNT_KEY.match(key)) else 0 for key in keys])
        shares = amounts / (amounts.max() or 1)
        columns["share_of_largest"] = np.digitize(shares, [0, 0.1, 0.5, 0.8, 0.9999], right=True)[values]
    if value_type == "date":
        days = np.array(
            [int("".join(found.groups())) if (found := _DAY_KEY.match(key)) else 0 for key in keys]
        )
        in_order = np.unique(days[days > 0])
        earlier = np.searchsorted(in_order, days)
        for name, count in (("earlier_days", earlier), ("later_days", len(in_order) - 1 - earlier)):
            columns[name] = np.where(days > 0, 1 + np.minimum(count, 3), 0)[values]
    bags = _pairs_around(words, first, last)
    if value_type == "duration":
        bags["sentence"] = list(np.array([_stems_around(text, *place) for place in places.tolist()]).T)
    return columns, bags


def _pattern(quoted: str) -> int:
    """Return a hash that is the same for `RE-2027/14` and `Ab-1/2345`."""
    return crc32(_DIGITS.sub("0", _LETTERS.sub("a", quoted)).encode(errors="replace"))


def _of_words(words: Words, first: np.ndarray, last: np.ndarray) -> Columns:
    """A word is common if the document also has it in lower case, which tells a heading from a name."""
    _, form_of, counts = np.unique(words.hashes[:, FORM], return_inverse=True, return_counts=True)
    is_lower, is_figure, is_mark = words.indicators[:, [LOWER_CASE, DIGIT, PUNCTUATION]].T
    is_common = np.bincount(form_of, is_lower)[form_of] > 0

    def inside(is_counted: np.ndarray) -> np.ndarray:
        so_far = np.append(0, np.cumsum(is_counted))
        count: np.ndarray = np.minimum(so_far[last + 1] - so_far[first], 3)
        return count

    return {
        "common_and_rare": crossed(inside(is_common & ~is_lower), inside(~(is_common | is_figure | is_mark))),
        "first_word_repeats": crossed(np.log2(counts[form_of[first]]), is_common[first]),
        "lower_case_words": inside(is_lower),
        "figures": inside(is_figure),
        "marks": inside(is_mark),
    }


def _stems_around(text: str, start: int, end: int) -> list[int]:
    """What lasts for a length of time may be named anywhere in its sentence."""
    before = _SENTENCE_END.split(text[max(0, start - _REACH_BEFORE) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + _REACH_AFTER])[0]
    stems = dict.fromkeys(_STEM.findall(f"{before} {after}".casefold()))
    return ([0] * _STEMS + [crc32(stem.encode()) for stem in stems])[-_STEMS:]


def _pairs_around(words: Words, first: np.ndarray, last: np.ndarray) -> Bags:
    """All typed values look alike, so only the wording around them tells them apart."""
    kept = np.flatnonzero(~words.indicators[:, PUNCTUATION])
    padding = _PAIRS_BEFORE + 1
    forms = np.pad(words.hashes[kept, FORM], padding)
    pairs = crossed(forms[:-1], forms[1:])
    before = np.searchsorted(kept, first) + padding - 2
    after = np.searchsorted(kept, last, side="right") + padding
    return {
        "pairs_before": [pairs[before - away] for away in range(_PAIRS_BEFORE)],
        "pairs_after": [pairs[after + away] for away in range(_PAIRS_AFTER)],
    }
