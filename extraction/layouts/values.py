"""Reading a field's value in a new document, at the place where an earlier one had it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

from extraction.errors import InputError
from extraction.fields.mentions import Place
from extraction.labels import INTEGER, NUMBER, Conventions, Label
from extraction.layouts.anchors import Finder, Match
from extraction.layouts.edges import Edges
from extraction.layouts.marks import mark_of
from extraction.layouts.spots import FIGURE, Spot, Spots
from extraction.page.figures import OPEN_MARK, figures_in
from extraction.records.cells import Stated
from extraction.records.schema import Schema
from extraction.spans import Flag
from extraction.tables.pieces import evidence_of
from extraction.values import read_value
from extraction.values.comparison import same_text, same_typed
from extraction.values.figures import decimal_of, iso_date, written
from extraction.values.meaning import Reading

# Confidences. Where two documents agree and all is as it was there; where the anchors hold; where they hold
# at several places; and where only the place on the page speaks for it.
SURE, FIRM, OPEN, DOUBTFUL = 0.95, 0.8, 0.7, 0.5
OF_FIGURES = (INTEGER, NUMBER, "money")

_DAY_AND_MONTH = re.compile(r"(\d\d?)\W+\d\d?\W")
_TRIED = 6  # Matches.
_CLOSE = 0.8  # Of two matches' scores.
_LONGEST = 24  # Atoms, of a value that has a type.


@dataclass(frozen=True, slots=True)
class Found:
    stated: Stated
    match: Match
    is_clear: bool  # Nothing had to be assumed of its edges, its sign or its meaning.


@dataclass(frozen=True)
class Lesson:
    """One place at which an earlier document states a field's value."""

    schema: Schema
    field: Label
    value: str
    edges: Edges

    @classmethod
    def at(cls, schema: Schema, field: Label, value: str, spots: Spots, place: Place) -> "Lesson | None":
        """An amount starts at its digits, since its sign and its currency come and go."""
        start, end = place
        if field.value_type in OF_FIGURES:
            start = next((at for at in range(start, end) if spots.text[at].isdigit()), start)
        spot = spots.at(start)
        return cls(schema, field, value, Edges(spots, spot, end)) if spot else None

    def read(self, finder: Finder) -> Found | None:
        """None if its anchors are missing, or nothing there is of the field's type."""
        found = list(self.readings(finder))
        if not found:
            return None
        best, *others = found
        close = (one for one in others if one.match.score > best.match.score - _CLOSE)
        rivals = [one.stated for one in close if not is_same(one.stated.value, best.stated.value)]
        confidence = min(best.stated.confidence or 0, OPEN if rivals else FIRM)
        stated = replace(best.stated, confidence=confidence, others=places_of(rivals))
        return replace(best, stated=stated)

    def readings(self, finder: Finder) -> Iterator[Found]:
        matches = finder.matches(self.edges.spot, self.edges.quote)
        if self.field.value_type in OF_FIGURES:
            matches = [match for match in matches if match.spot.atom.key == FIGURE]
        return filter(None, (self.read_at(finder, match) for match in matches[:_TRIED]))

    def read_at(self, finder: Finder, match: Match) -> Found | None:
        is_a_figure = self.field.value_type in OF_FIGURES and self.edges.spot.atom.key == FIGURE
        found = self._figure(finder.new, match) if is_a_figure else self._words(finder, match)
        if found is None:
            return None
        is_firm = match.is_anchored and not found.stated.flags
        confidence = found.stated.confidence or (FIRM if is_firm else DOUBTFUL)
        return replace(found, stated=replace(found.stated, confidence=confidence, is_placed=True))

    def _words(self, finder: Finder, match: Match) -> Found | None:
        new = finder.new
        lines, is_clear = self.edges.extent(finder, match.spot)
        words = " ".join(word for start, end in lines for word in new.text[start:end].split())
        start, end = evidence_of(lines, new.text)
        if not self.field.is_read:
            try:
                return Found(
                    Stated(self.schema.judged(self.field.name, words), start=start, end=end), match, False
                )
            except InputError:
                return None
        if self.field.reads_as:
            return self._typed(new, match, (start, end), is_clear)
        if not self.edges.fits(words, is_anchored=match.is_anchored) or self._is_printed(finder, match):
            return None
        return Found(Stated(words, start=start, end=end), match, is_clear)

    def _is_printed(self, finder: Finder, match: Match) -> bool:
        """Whether it is one of the form's own labels, as where the field was left empty."""
        spot, own = match.spot, self.edges.spot.phrase
        if match.words:
            return False
        if finder.alignment.printed.get(spot.phrase, own) is not own:
            return True
        earlier, is_in_place = self.edges.spots, match.is_labelled and match.down >= 0.5
        is_known = mark_of(spot.phrase) in earlier.marks and match.across < 0.5
        is_known |= spot.phrase.text in earlier.texts and spot.phrase.text != own.text and not is_in_place
        return not spot.at and (is_known or spot.phrase.text.endswith(":"))

    def _typed(self, new: Spots, match: Match, place: Place, is_clear: bool) -> Found | None:
        """It ends as the earlier one did, or else after the most words that read as its type."""
        atoms = new.atoms(match.spot.phrase)[match.spot.at :][:_LONGEST]
        ends = [
            atom.end
            for atom, following in pairwise([*atoms, None])
            if atom and not atom.is_punctuation and (atom.closes or (following and following.key in ".,;)"))
        ]
        for end in dict.fromkeys([place[1], *reversed(ends)]):
            reading = new.mentions.read(self.field, (place[0], end))
            if reading.values and not reading.problem and not self._says_less(reading.values[0]):
                return self._meant(new, match, (place[0], end), reading, is_clear and end == place[1])
        reading = new.mentions.read(self.field, place)
        if not (reading.value and reading.problem and match.is_anchored):
            return None
        stated = Stated(reading.value, "", None, *place, flags=(Flag.CHECK_FAILED,), notes=reading.problem)
        return Found(stated, match, False)

    def _says_less(self, value: str) -> bool:
        """A year alone is no day."""
        return self.field.value_type == "date" and len(value) < len(self.value)

    def _meant(self, new: Spots, match: Match, place: Place, reading: Reading, is_clear: bool) -> Found:
        """What the text leaves open is taken as the person took it in the earlier document."""
        stated = Stated(reading.value, "", None, *place)
        if reading.value is not None:
            return Found(stated, match, is_clear)
        if self._date_order:
            chosen = [read_value("day", new.text[slice(*place)], Conventions(self._date_order)).value]
        else:
            chosen = [one for one in reading.choices if one[-3:].isalpha() and one[-3:] == self.value[-3:]]
        if len(chosen) == 1 and chosen[0] in reading.choices:
            return Found(replace(stated, value=chosen[0]), match, is_clear and bool(self._date_order))
        flagged = replace(stated, flags=(Flag.AMBIGUOUS_VALUE,), notes=reading.open_question or "")
        return Found(replace(flagged, value=reading.choices[0]), match, False)

    @cached_property
    def _date_order(self) -> Literal["", "dmy", "mdy"]:
        day, printed = iso_date(self.value), _DAY_AND_MONTH.match(self.edges.quote)
        if not (day and printed) or day.day == day.month:
            return ""
        return "dmy" if int(printed[1]) == day.day else "mdy"

    def _figure(self, new: Spots, match: Match) -> Found | None:
        if (printed := _figure_at(new, match.spot)) is None:
            return None
        stated, is_percent = printed
        if is_percent != (self._printed is not None and self._printed[1]):
            return None
        if self.field.value_type == INTEGER and "." in (stated.value or "").rstrip("0").rstrip("."):
            return None
        found = Found(stated, match, True)
        if self.field.value_type == "money":
            [place] = places_of([stated])
            if (reading := new.mentions.read(self.field, place)).values:
                found = self._meant(new, match, place, reading, True)
            elif not self.value[-3:].isalpha():
                flagged = replace(stated, flags=(Flag.AMBIGUOUS_VALUE,), notes="Nothing says its currency.")
                found = Found(flagged, match, False)
            else:
                priced = replace(stated, value=f"{stated.value} {self.value[-3:]}")
                found = Found(replace(priced, notes="Nothing says its currency."), match, False)
        signed = with_sign(found.stated, self._is_negated, self.edges.spots, new)
        return Found(signed, match, found.is_clear and signed is found.stated)

    @cached_property
    def _printed(self) -> tuple[Stated, bool] | None:
        return _figure_at(self.edges.spots, self.edges.spot)

    @property
    def _is_negated(self) -> bool:
        printed = self._printed[0].value if self._printed else None
        return printed is not None and printed.startswith("-") != self.value.startswith("-")


def with_sign(stated: Stated, was_negated: bool, earlier: Spots, new: Spots) -> Stated:
    """Invoices and credit notes share a layout, so a sign is carried over only to a document of its kind."""
    if not decimal_of((stated.value or "0").split()[0]):
        return stated
    is_of_its_kind = bool(earlier.credits) == bool(new.credits)
    if was_negated and not earlier.credits:  # Its title may say so, in words that no vocabulary has.
        is_of_its_kind = is_of_its_kind and all(any(x in line for line in new.lines) for x in earlier.titles)
    value = stated.value or ""
    if was_negated and is_of_its_kind:
        negated = value[1:] if value.startswith("-") else f"-{value}"
        return replace(
            stated, value=negated, notes="Its sign is turned, as it was on an earlier one like it."
        )
    if not is_of_its_kind and (was_negated or (new.credits and not value.startswith("-"))):
        return replace(
            stated, confidence=DOUBTFUL, notes="This may be another kind of document. Check its sign."
        )
    return stated


def is_same(one: str | None, other: str | None) -> bool:
    if one is None or other is None or one == other:
        return one == other
    if (number := decimal_of(one)) is not None and decimal_of(other) is not None:
        return number == decimal_of(other)
    return same_text(one, other) or same_typed(one, other)


def places_of(stated: Sequence[Stated]) -> list[Place]:
    return list(dict.fromkeys((x.start, x.end) for x in stated if x.start is not None and x.end is not None))


def _figure_at(spots: Spots, spot: Spot) -> tuple[Stated, bool] | None:
    """With whether it is a percentage."""
    for figure in figures_in(spot.phrase, spots.mentions.reader.settled.decimal_mark):
        is_its_start = not any(map(str.isdigit, spots.text[figure.start : spot.atom.start]))
        if figure.start <= spot.atom.start < figure.end and is_its_start:
            stated = Stated(written(figure.number), start=figure.start, end=figure.end)
            if figure.is_open:
                stated = replace(stated, flags=(Flag.AMBIGUOUS_VALUE,), notes=OPEN_MARK)
            return stated, figure.is_percent
    return None
