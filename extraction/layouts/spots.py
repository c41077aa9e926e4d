"""The spots at which a value can start, each with the words around it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from extraction.fields.mentions import Mentions
from extraction.layouts.marks import mark_of
from extraction.page.grid import Phrase
from extraction.page.terms import folded, terms_for
from extraction.values.languages import LANGUAGES

FIGURE = "0"  # The key of any figure, and of a month's name.

_ATOM = re.compile(r"[^\W\d_]+|\d+(?:[.,/:'’]\d+)*|\S")
_LETTERS = re.compile(r"[^\W\d_]+")
_MONTHS = {folded(month) for language in LANGUAGES.values() for month in language.months}
_CURRENCIES = frozenset(["eur", "usd", "gbp", "chf", "cad", "aud", "myr", "rm"])
_LABEL_WORDS = 4
_MOST_ATOMS = 300  # Of a phrase.
_TITLES = 3


class Atom(NamedTuple):
    """A run of letters, a figure, or a mark of punctuation."""

    key: str
    start: int
    end: int
    left: float
    opens: bool  # A word starts with it.
    closes: bool

    @property
    def is_word(self) -> bool:
        return len(self.key) > 1 and self.key not in _CURRENCIES

    @property
    def is_punctuation(self) -> bool:
        return not self.key.isalnum()


@dataclass(frozen=True, slots=True)
class Spot:
    phrase: Phrase
    at: int  # Among the phrase's atoms.
    atom: Atom
    label: str  # The nearest words to its left.
    is_captioned: bool  # They are surely its own: they are in its phrase, or end in a colon.
    figures: int  # Between those and itself.
    prior: str  # The key of the atom before it in its phrase.


class Neighbours(NamedTuple):
    """The letters of the phrases around one."""

    above: str
    below: str
    after: str


class Spots:
    """Those of one document. Each is worked out when it is first asked for."""

    def __init__(self, mentions: Mentions) -> None:
        self.mentions, self.grid, self.text = mentions, mentions.grid, mentions.text
        self._atoms: dict[Phrase, list[Atom]] = {}
        self._spots: dict[Phrase, list[Spot]] = {}
        self._neighbours: dict[Phrase, Neighbours] = {}

    @cached_property
    def lines(self) -> list[str]:
        """The letters of each row."""
        return ["".join(letters_of(phrase.text) for phrase in row) for row in self.grid.rows]

    @cached_property
    def marks(self) -> set[str]:
        return set(map(mark_of, self.grid.phrases)) - {""}

    @cached_property
    def texts(self) -> set[str]:
        return {phrase.text for phrase in self.grid.phrases}

    @cached_property
    def titles(self) -> list[str]:
        """The letters of the largest phrases on the first page."""
        worded = (phrase for phrase in self.grid.phrases if phrase.page == 1 and mark_of(phrase))
        largest = sorted(worded, key=lambda phrase: -phrase.height)[:_TITLES]
        return [letters_of(one.text) for one in largest if one.height > 1.15 * self.grid.usual_height]

    @cached_property
    def credits(self) -> int:
        """How many phrases on the first page open with a name for a credit note."""
        short = (one for one in self.grid.phrases if one.page == 1 and len(one.words) <= 6)
        terms = (terms_for("invoices").of(phrase.text) for phrase in short)
        return sum(bool(own) and "credit" in own[0].kinds for own in terms)

    def atoms(self, phrase: Phrase) -> list[Atom]:
        if phrase not in self._atoms:
            self._atoms[phrase] = [
                Atom(
                    _key(found[0]),
                    *found.span(),
                    word.left
                    + (word.right - word.left) * (found.start() - word.start) / (word.end - word.start),
                    found.start() == word.start,
                    found.end() == word.end,
                )
                for word in phrase.words[:_MOST_ATOMS]
                for found in _ATOM.finditer(self.text, word.start, word.end)
            ]
        return self._atoms[phrase]

    def within(self, phrase: Phrase) -> list[Spot]:
        """One for each of its atoms."""
        if phrase not in self._spots:
            self._spots[phrase] = [self._spot(phrase, at) for at in range(len(self.atoms(phrase)))]
        return self._spots[phrase]

    def at(self, offset: int) -> Spot | None:
        phrase = self.grid.phrase_at(offset)
        spots = self.within(phrase) if phrase else []
        index = bisect_right(spots, offset, key=lambda spot: spot.atom.start) - 1
        return spots[index] if index >= 0 and offset < spots[index].atom.end else None

    def neighbours(self, phrase: Phrase) -> Neighbours:
        if phrase not in self._neighbours:
            around = self.grid.above(phrase), self.grid.below(phrase), self.grid.right_of(phrase)
            words = (letters_of(one.text.partition(":")[0]) if one else "" for one in around)
            self._neighbours[phrase] = Neighbours(*words)
        return self._neighbours[phrase]

    def has_elsewhere(self, theirs: Spot, own: Spot) -> bool:
        """Whether it has the label of another document's spot, but not in the row of its own."""
        label = theirs.label.replace(" ", "")
        is_absent = len(label) > 2 and label not in self.lines[own.phrase.row]
        return is_absent and any(label in line for line in self.lines)

    def _spot(self, phrase: Phrase, at: int) -> Spot:
        atoms, row = self.atoms(phrase), self.grid.rows[phrase.row]
        own = atoms[at], atoms[at - 1].key if at else ""
        figures, has_colon = 0, False
        for other in reversed(row[: row.index(phrase) + 1]):
            before = atoms[:at] if other is phrase else self.atoms(other)
            for index in reversed(range(len(before))):
                if before[index].is_word:
                    is_captioned = other is phrase or (has_colon and not figures)
                    return Spot(
                        phrase, at, own[0], _label(before[: index + 1]), is_captioned, figures, own[1]
                    )
                figures += before[index].key == FIGURE
                has_colon |= before[index].key == ":"
        return Spot(phrase, at, own[0], "", False, figures, own[1])


def letters_of(text: str) -> str:
    return folded("".join(_LETTERS.findall(text)))


def _key(atom: str) -> str:
    key = folded(atom) or atom
    return FIGURE if atom[0].isdigit() or key in _MONTHS else key


def _label(atoms: list[Atom]) -> str:
    """The last words of these, back to a figure or to another label's colon."""
    words: list[str] = []
    for atom in reversed(atoms):
        if atom.key in (FIGURE, ":") or len(words) == _LABEL_WORDS:
            break
        if not atom.is_punctuation:
            words.append(atom.key)
    return " ".join(reversed(words))
