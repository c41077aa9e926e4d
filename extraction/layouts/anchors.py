"""Finding in a new document the spot at which an earlier one had a value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import fuzz, process

from extraction.layouts.marks import Alignment, is_an_item, mark_of
from extraction.layouts.spots import FIGURE, Spot, Spots, letters_of
from extraction.page.grid import Phrase

_ALIKE = 0.7  # Of two labels, from 0 to 1.
_THERE = 0.5  # Of two places.
_ACROSS, _DOWN = 4.0, 1.6  # In heights of a line: from here on, two places have nothing in common.
_MOST_ROWS = 40  # That have one label.
_IN_A_SENTENCE = 4  # Words before a value.
_MANY_CELLS = 7  # A row that has so many is a table's, whatever is in them.
_TELLING = 6  # Letters, of a value that is known again by its own words.


@dataclass(frozen=True, slots=True)
class Match:
    """How like the earlier spot a new one is. Each measure is from 0 to 1."""

    earlier: Spot
    spot: Spot
    label: float
    above: float
    beside: float  # What stands below it, or to its right.
    across: float
    down: float
    words: float  # Its own, where they are those of the earlier value.
    has_another_label: bool  # Either document has the other's label, but at some other value.
    is_in_a_table: bool
    context: str  # The letters before it in its row, or else those above it.

    @property
    def score(self) -> float:
        earlier, spot = self.earlier, self.spot
        label = 4 * self.label if earlier.label or spot.label else 1.5
        above = (1.5 if self.is_labelled else 4) * self.above
        order = 1.5 * (earlier.figures == spot.figures) + (earlier.prior == spot.prior)
        return label + order + above + self.beside + 2 * (self.across + self.down + self.words)

    @property
    def is_labelled(self) -> bool:
        is_in_turn = self.earlier.figures == self.spot.figures or self.across > 0.8
        return self.label >= _ALIKE and is_in_turn

    @property
    def is_headed(self) -> bool:
        """Whether its label stands above it."""
        return self.above >= _ALIKE and self.across >= _THERE and not self.is_in_a_table

    @property
    def is_anchored(self) -> bool:
        """Whether the words around it say that it is the same field, and its place does not deny that."""
        if self.is_labelled:
            return max(self.across, self.down) >= _THERE
        if self.words == 1:
            return max(self.across, self.down) >= _THERE and not self.has_another_label
        if self.earlier.is_captioned or self.has_another_label or self.across < _THERE:
            return False
        return self.is_headed or (self.down >= _THERE and max(self.above, self.beside) >= _ALIKE)

    @property
    def is_possible(self) -> bool:
        """As where OCR has garbled its label."""
        is_in_place = min(self.across, self.down) >= _THERE and not self.has_another_label
        has_lost_its_label = self.earlier.is_captioned and self.label == 0
        return self.is_anchored or self.is_labelled or (is_in_place and not has_lost_its_label)


class Finder:
    def __init__(self, earlier: Spots, new: Spots, alignment: Alignment) -> None:
        self.earlier, self.new, self.alignment = earlier, new, alignment

    def matches(self, spot: Spot, quote: str) -> list[Match]:
        """The possible ones, the likeliest first. `quote` is the value's words in the earlier document."""
        levels, words = self.alignment.levels(spot.phrase), letters_of(quote)
        words = words if len(words) >= _TELLING else ""
        found = [
            self._match(spot, other, levels, words)
            for number in sorted(set(self._rows(spot, levels, words)))
            for phrase in self.new.grid.rows[number]
            for other in self.new.within(phrase)
            if _starts_alike(spot, other)
        ]
        return sorted((one for one in found if one.is_possible), key=lambda one: -one.score)

    def _rows(self, spot: Spot, levels: Sequence[Sequence[tuple[int, float]]], words: str) -> Iterator[int]:
        reach = _DOWN * self.new.grid.usual_height
        for number, (first, *_) in enumerate(self.new.grid.rows):
            if any(
                page == first.page and abs(first.top - top) < reach for own in levels for page, top in own
            ):
                yield number
        yield from self._rows_with(spot.label.replace(" ", ""))
        yield from self._rows_with(words)
        above = "" if spot.is_captioned else self.earlier.neighbours(spot.phrase).above
        for number in self._rows_with(above):
            yield from range(number + 1, min(number + 3, len(self.new.lines)))

    def _rows_with(self, letters: str) -> list[int]:
        if not letters:
            return []
        lines = {at: line for at, line in enumerate(self.new.lines) if len(line) > 0.7 * len(letters)}
        found = process.extract(letters, lines, scorer=fuzz.partial_ratio, limit=_MOST_ROWS, score_cutoff=80)
        return [number for *_, number in found]

    def _match(
        self, earlier: Spot, spot: Spot, levels: Sequence[Sequence[tuple[int, float]]], words: str
    ) -> Match:
        old, new = self.earlier.neighbours(earlier.phrase), self.new.neighbours(spot.phrase)
        label = max(_like_labels(earlier.label, spot.label), _ALIKE * _is_in_one_sentence(earlier, spot))
        own_words = letters_of(self.new.text[spot.atom.start : spot.phrase.end]) if words else ""
        row = self.new.grid.rows[spot.phrase.row]
        left = self.new.grid.left_of(spot.phrase)
        first = left and (self.new.grid.left_of(left) or left)
        before = f"{first.text if first else ''} {spot.label}"
        return Match(
            earlier,
            spot,
            label,
            likeness(old.above, new.above),
            max(likeness(old.below, new.below), likeness(old.after, new.after)),
            self._across(earlier, spot),
            self._down(spot.phrase, levels),
            float(likeness(words, own_words[: len(words)]) >= _ALIKE),
            label < _ALIKE
            and (self.earlier.has_elsewhere(spot, earlier) or self.new.has_elsewhere(earlier, spot)),
            is_an_item(row) or len(row) >= _MANY_CELLS,
            letters_of(before) or new.above,
        )

    def _across(self, earlier: Spot, spot: Spot) -> float:
        """A phrase may be flush left, flush right or centred."""
        moved, old, new = self.alignment.across, earlier.phrase, spot.phrase
        distances = [spot.atom.left - moved(earlier.atom.left)]
        if earlier.prior == spot.prior and (earlier.at < 2) == (spot.at < 2):
            right = new.right - moved(old.right)
            distances += [right, (right + new.left - moved(old.left)) / 2]
        return max(0.0, 1 - min(map(abs, distances)) / (_ACROSS * self.new.grid.usual_height))

    def _down(self, phrase: Phrase, levels: Sequence[Sequence[tuple[int, float]]]) -> float:
        def nearness(page: int, top: float) -> float:
            distance = abs(phrase.top - top) / (_DOWN * self.new.grid.usual_height)
            return max(0.0, 1 - distance) if page == phrase.page else 0.0

        sides = [max(nearness(*level) for level in side) for side in levels] or [0.0]
        return 0.75 * max(sides) + 0.25 * min(sides)


def likeness(one: str, other: str) -> float:
    """Of two runs of letters, from 0 to 1. A slip of OCR costs little, and a further word much."""
    return max(0.0, fuzz.ratio(one, other) - 60) / 40 if one and other else 0.0


@lru_cache(maxsize=4096)
def _like_labels(one: str, other: str) -> float:
    """The last words are worth something alone, as those before may be the end of another value."""
    whole = likeness(one.replace(" ", ""), other.replace(" ", ""))
    ours, theirs = one.split(), other.split()
    by_two = _ALIKE * (len(ours) > 2 and len(theirs) > 2 and ours[-2:] == theirs[-2:])
    return max(whole, by_two, 0.3 * (bool(ours) and ours[-1:] == theirs[-1:]))


def _is_in_one_sentence(earlier: Spot, spot: Spot) -> bool:
    """And after the same word. The words before that one may be another value."""
    is_after_a_word = earlier.prior == spot.prior and spot.prior.isalpha() and earlier.at >= _IN_A_SENTENCE
    return is_after_a_word and mark_of(earlier.phrase) == mark_of(spot.phrase) != ""


def _starts_alike(earlier: Spot, spot: Spot) -> bool:
    """A value starts inside a word only after a sign, or as the earlier one did."""
    if spot.atom.is_punctuation and spot.atom.key != earlier.atom.key:
        return False
    is_after_a_sign = spot.atom.key == FIGURE and earlier.atom.key == FIGURE
    return spot.atom.opens or is_after_a_sign or spot.prior in (":", "#", earlier.prior)
