"""How far a value runs from the spot at which it starts, going by how far an earlier one did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from extraction.layouts.anchors import Finder, likeness
from extraction.layouts.marks import mark_of
from extraction.layouts.spots import FIGURE, Atom, Spot, Spots, letters_of
from extraction.page.grid import Phrase

_WRAPPED = 0.8  # In heights of a line: the widest gap between the lines of one value.
_MOST_LINES = 8
_LOOSE_ENDS = frozenset(",;:|-–·•/(")


class Extent(NamedTuple):
    lines: Sequence[tuple[int, int]]  # Its part of each phrase.
    is_clear: bool  # It ends as the earlier one did.


@dataclass(frozen=True)
class Edges:
    """Those of the earlier value."""

    spots: Spots
    spot: Spot
    end: int
    may_grow: bool = False  # It is a list, so the next one need not have as many words.
    may_wrap: bool = True

    @cached_property
    def quote(self) -> str:
        return self.spots.text[self.spot.atom.start : self.end]

    @cached_property
    def _own(self) -> list[Atom]:
        return [one for one in self.spots.atoms(self.spot.phrase)[self.spot.at :] if one.start < self.end]

    @cached_property
    def _following(self) -> list[Atom]:
        return [one for one in self.spots.atoms(self.spot.phrase) if one.start >= self.end]

    @cached_property
    def _is_a_code(self) -> bool:
        """Each of its words has a figure, as in a date or a number, so the next one will have as many."""
        words = "".join(" " * atom.opens + atom.key for atom in self._own).split()
        return not self.may_grow and all(FIGURE in word for word in words)

    def fits(self, words: str, *, is_anchored: bool) -> bool:
        """A code is followed by a code, and a name by a name. With no anchor, an address is no name."""
        is_a_name = any(map(str.isalpha, self.quote)) and not self._is_a_code
        if not is_anchored and any(map(str.isdigit, words)) != any(map(str.isdigit, self.quote)):
            return False
        return any(map(str.isalpha if is_a_name else str.isdigit, words))

    def extent(self, finder: Finder, spot: Spot) -> Extent:
        new = finder.new
        atoms = new.atoms(spot.phrase)[spot.at :]
        count, is_clear = self._as_a_code(atoms) if self._is_a_code else self._as_words(atoms, finder)
        while count > 1 and atoms[count - 1].key in _LOOSE_ENDS - {self._own[-1].key}:
            count -= 1
        first = (spot.atom.start, atoms[count - 1].end)
        is_cut_short = any(not one.is_punctuation for one in atoms[count:])
        if self._is_a_code or self._following or is_cut_short or not self.may_wrap:
            return Extent([first], is_clear)
        further, is_as_long = self._wrapped(new, spot)
        if not further:
            return Extent([first], is_clear and is_as_long)
        return Extent([(first[0], spot.phrase.end), *((one.start, one.end) for one in further)], is_as_long)

    def _as_a_code(self, atoms: Sequence[Atom]) -> tuple[int, bool]:
        if not self._own[-1].closes and self._goes_on_in_its_word:
            keys = [atom.key for atom in (*self._own, self._following[0])]
            if [atom.key for atom in atoms[: len(keys)]] == keys:
                return len(self._own), True
        wanted = sum(atom.closes for atom in self._own[:-1]) + 1
        ends = [at for at, atom in enumerate(atoms, 1) if atom.closes][:wanted] or [len(atoms)]
        count = ends[-1]
        while count > 1 and atoms[count - 1].is_punctuation and atoms[count - 1].key != self._own[-1].key:
            count -= 1
        is_last = all(atom.is_punctuation for atom in atoms[count:])
        return count, len(ends) == wanted and (is_last or bool(self._following))

    @property
    def _goes_on_in_its_word(self) -> bool:
        """With more than punctuation, as the first day of `1.5.2027-31.5.2027` does."""
        return any(not (atom.is_punctuation and atom.closes) for atom in self._following[:1])

    def _as_words(self, atoms: Sequence[Atom], finder: Finder) -> tuple[int, bool]:
        keys, following = [atom.key for atom in atoms], [atom.key for atom in self._following]
        own = [atom.key for atom in self._own]
        if following and keys[: len(own) + 1] == [*own, following[0]]:
            return len(own), True
        for length in range(min(len(following), 3), 0, -1):
            stops = [at for at in range(1, len(keys)) if keys[at : at + length] == following[:length]]
            inside = sum(own[at : at + length] == following[:length] for at in range(1, len(own)))
            if stops:  # What follows it may be in it too, as a comma or a bracket is.
                return stops[min(inside, len(stops) - 1)], len(stops) == inside + 1
        stop = self._neighbour_among(atoms, finder)
        return stop or len(keys), not (following or stop)

    def _neighbour_among(self, atoms: Sequence[Atom], finder: Finder) -> int | None:
        """A long value can come so close to what stands on its right that the two make one phrase."""
        if (neighbour := self.spots.grid.right_of(self.spot.phrase)) is None:
            return None
        letters, left = letters_of(neighbour.text.partition(":")[0]), finder.alignment.across(neighbour.left)
        for at, atom in enumerate(atoms):
            is_there = abs(atom.left - left) < 2 * finder.new.grid.usual_height
            is_its_figure = is_there and atom.key == FIGURE and neighbour.text[0].isdigit()
            rest = "".join(one.key for one in atoms[at:] if one.key.isalpha())
            if at and atom.opens and (is_its_figure or (len(letters) > 3 and rest.startswith(letters))):
                return at
        return None

    def _wrapped(self, new: Spots, spot: Spot) -> tuple[list[Phrase], bool]:
        """The further lines, and whether that is as it was in the earlier document."""
        under = list(lines_under(self.spots, self.spot))
        own = [line for line in under if self.spot.atom.start < line.start < self.end]
        found = list(lines_under(new, spot))
        if len(under) > len(own):  # Something else followed it, as an address does a name.
            other = letters_of(under[len(own)].text)
            stop = next(
                (at for at, one in enumerate(found) if likeness(letters_of(one.text), other) > 0.7), -1
            )
            return found[: stop if own and stop >= 0 else len(own)], stop <= len(own)
        known = self.spots.marks - set(map(mark_of, own))
        count = next((at for at, line in enumerate(found) if mark_of(line) in known), len(found))
        if not (own or self.spot.is_captioned):
            return [], not count
        return found[:count], count == len(own)


def lines_under(spots: Spots, spot: Spot, gap: float = _WRAPPED) -> Iterator[Phrase]:
    """The phrases that stand close under a spot and flush with it, and have no label of their own."""

    def stack() -> Iterator[Phrase]:
        phrase = spot.phrase
        while below := spots.grid.below(phrase, gap):
            is_flush = (
                min(abs(below.left - spot.atom.left), abs(below.left - spot.phrase.left)) < below.height
            )
            is_centred = abs(below.left + below.right - phrase.left - phrase.right) < below.height
            first = next(iter(spots.within(below)), None)
            if (
                not (first and (is_flush or is_centred))
                or ":" in below.text
                or _has_a_label(spots, first, spot)
            ):
                return
            yield (phrase := below)

    return islice(stack(), _MOST_LINES)


def _has_a_label(spots: Spots, spot: Spot, upper: Spot) -> bool:
    """In the column in which the upper one has its own."""
    ours, theirs = spots.grid.left_of(spot.phrase), spots.grid.left_of(upper.phrase)
    is_in_column = ours and theirs and upper.at == 0 and ours.overlap(theirs.left, theirs.right) > 0
    return spot.is_captioned or bool(is_in_column and spot.label)
