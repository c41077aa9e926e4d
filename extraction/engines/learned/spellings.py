"""The names that a field was taught, by which a scan's slip in one of them is put right."""

import re
from collections.abc import Iterable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from extraction.values.comparison import plain

_LETTERS_PER_SLIP = 12
_MOST_SLIPS = 2
_SHORTEST_WORD = 4  # A shorter one may be all that tells two names apart, as in "Acme UK" and "Acme US".
_LONGEST_NAME = 120
_MOST_NAMES = 5000
_FIGURES = re.compile(r"\d+")


def names_among(values: Iterable[str]) -> tuple[str, ...]:
    """Return each value that is words and no code, once, in its first spelling."""
    names: dict[str, str] = {}
    for words in map(str.split, values):
        if sum(map(str.isalpha, words)) >= 2 and len(name := " ".join(words)) <= _LONGEST_NAME:
            names.setdefault(plain(name), name)
    return tuple(names.values())[-_MOST_NAMES:]


def known_spelling(quoted: str, names: Sequence[str]) -> str | None:
    """Return the only name that is a slip or two from the quote, unless the quote is one of the names."""
    slips = min(len(plain(quoted)) // _LETTERS_PER_SLIP, _MOST_SLIPS)
    near = process.extract(quoted, names, scorer=Levenshtein.distance, processor=plain, score_cutoff=slips)
    if len(near) != 1:
        return None
    [(name, distance, _)] = near
    short_words = [word for word in map(plain, name.split()) if 0 < len(word) < _SHORTEST_WORD]
    keeps_short_words = set(short_words) <= set(map(plain, quoted.split()))
    keeps_figures = _FIGURES.findall(name) == _FIGURES.findall(quoted)
    return name if distance and keeps_short_words and keeps_figures else None
