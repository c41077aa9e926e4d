"""What the words of a label or a heading mean, in any of the languages.

A vocabulary lists short terms under their kinds. A label is understood from the kinds of all its terms, so
"Total excl. VAT" and "Summe ohne MwSt." need no entries of their own.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from extraction.languages import vocabulary

Kinds = frozenset[str]
UNKNOWN = "unknown"  # The kind of a word that no vocabulary has.

_WORD = re.compile(r"[^\W\d_]+|[#%]")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_SHORTEST_PART = 3  # Letters, of a compound's first part.
_TELLING_END = 5  # From so many letters on, a compound's last part counts though the first is unknown.
_LONGEST_WORD = 40


class Term(NamedTuple):
    kinds: Kinds
    start: int
    end: int


class Terms:
    """Case, accents, spaces and punctuation do not count: `USt.-Id.-Nr.` is `UStIdNr`."""

    def __init__(self, *topics: str) -> None:
        listed: dict[str, set[str]] = defaultdict(set)
        for language in (language for topic in topics for language in vocabulary(topic).values()):
            for kinds, terms in language["terms"].items():
                for term in terms:
                    for spelling in (term, term.translate(_UMLAUTS)):
                        listed[folded(spelling)].update(kinds.split("+"))
        self._kinds = {term: frozenset(kinds) for term, kinds in listed.items()}
        self._beginnings = {term[:length] for term in listed for length in range(1, len(term) + 1)}
        self.of = lru_cache(maxsize=4096)(self._of)

    def kinds(self, text: str) -> Kinds:
        return frozenset().union(*(term.kinds for term in self.of(text)))

    def _of(self, text: str) -> tuple[Term, ...]:
        """From left to right, the longest term each time."""
        words = [(folded(found[0]), *found.span()) for found in _WORD.finditer(text)]
        terms, at = [], 0
        while at < len(words):
            kinds, count = self._longest(word for word, *_ in words[at : at + _LONGEST_WORD])
            terms.append(Term(kinds or self._compound(words[at][0]), words[at][1], words[at + count - 1][2]))
            at += count
        return tuple(terms)

    def _longest(self, words: Iterator[str]) -> tuple[Kinds | None, int]:
        joined = ""
        longest: tuple[Kinds | None, int] = None, 1
        for count, word in enumerate(words, 1):
            joined += word
            if joined not in self._beginnings:
                break
            if joined in self._kinds:
                longest = self._kinds[joined], count
        return longest

    def _compound(self, word: str) -> Kinds:
        """`Rechnungsnummer` is an invoice's number, and `Leistungsdatum` at least a date."""
        if len(word) > _TELLING_END and word[:-1] in self._kinds and word.endswith("s"):
            return self._kinds[word[:-1]]
        unknown = partly = frozenset([UNKNOWN])
        for cut in range(_SHORTEST_PART, min(len(word), _LONGEST_WORD) - 1):
            head, last = word[:cut], self._kinds.get(word[cut:], frozenset())
            if not last or "filler" in last or (len(word) - cut < _SHORTEST_PART and "number" not in last):
                continue
            first = self._kinds.get(head) or self._kinds.get(head.removesuffix("s"))
            if first and "filler" not in first:
                return first | last
            if partly is unknown and len(word) - cut >= _TELLING_END:
                partly = last | self._compound(head.removesuffix("s"))
        return partly


@cache
def terms_for(*topics: str) -> Terms:
    return Terms(*topics)


def folded(text: str) -> str:
    """Its letters and digits alone, small and without accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if c.isalnum() or c in "#%")
