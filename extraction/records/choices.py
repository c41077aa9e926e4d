"""The list of a choice: its entries, their other spellings, and the entries that are near some words."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from extraction.text.words import word_spans
from extraction.values.comparison import plain, same_words
from extraction.values.marks import signs_agree

_LONGEST_MENTION = 12  # Words.
_NEAR = 75  # Of 100.


class ChoiceList:
    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        """Each entry with its other spellings."""
        self.entries = entries

    def entry_for(self, words: str) -> str | None:
        """The one entry that is spelled so, whatever the case and any punctuation that changes nothing."""
        if words in self.entries:
            return words
        found = [
            entry
            for entry in self._by_spelling.get(plain(words), ())
            if any(same_words(words, own) and signs_agree(words, own) for own in self.spellings(entry))
        ]
        return found[0] if len(found) == 1 else None

    def near(self, words: str, most: int = 5) -> list[str]:
        """The entries that these words may mean, the likeliest first."""
        from rapidfuzz import fuzz, process

        spellings = list(self._by_spelling)
        found = process.extract(plain(words), spellings, scorer=fuzz.ratio, limit=most, score_cutoff=_NEAR)
        return list(dict.fromkeys(entry for key, *_ in found for entry in self._by_spelling[key]))[:most]

    def containing(self, words: str, most: int) -> list[str]:
        """The entries with a spelling that holds these words. Those that begin with them come first."""
        wanted = plain(words)
        found = sorted((key.find(wanted), len(key), key) for key in self._by_spelling if wanted in key)
        return list(dict.fromkeys(entry for *_, key in found[:most] for entry in self._by_spelling[key]))

    def spellings(self, entry: str) -> list[str]:
        return [entry, *self.entries.get(entry, ())]

    def mentions(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Each place at which the text spells an entry, with that entry. The longest of its start counts."""
        words, reached = [(a, b, key) for a, b in word_spans(text) if (key := plain(text[a:b]))], 0
        for first, (start, _, _) in enumerate(words):
            if start < reached:
                continue
            key, found = "", list[tuple[int, int, str]]()
            for _, end, piece in words[first : first + _LONGEST_MENTION]:
                key += piece
                if len(entries := self._by_spelling.get(key, [])) == 1:
                    found.append((start, end, entries[0]))
            if found:
                reached = found[-1][1]
                yield found[-1]

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry in self.entries:
            for key in set(map(plain, self.spellings(entry))) - {""}:
                found.setdefault(key, []).append(entry)
        return found
