"""The words that say what a value is: before it in its phrase, to its left, or above it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from extraction.page.grid import Grid, Phrase
from extraction.page.terms import UNKNOWN, Kinds, Term, terms_for
from extraction.records.cells import Stated

# Confidences: that a value passes unseen, that it is probably right, and that it is a guess.
SURE, LIKELY, GUESS = 0.97, 0.75, 0.4

_MOST_TERMS = 12
_MOST_OTHERS = 5
_SMALL = frozenset(["filler", "to", "sender", "on", "currency", "percent"])  # Kinds that change no meaning.
_PARTING = re.compile(r"[|•·;]|\s[-–—]\s|\t")


@dataclass(frozen=True)
class Caption:
    """A label, as the kinds of its terms."""

    terms: Sequence[Term] = ()
    is_above: bool = False

    @classmethod
    def of(cls, words: str, *, is_above: bool = False) -> "Caption":
        return cls(terms_of(words)[-_MOST_TERMS:], is_above)

    @property
    def kinds(self) -> Kinds:
        return frozenset().union(*(term.kinds for term in self.terms))

    @property
    def unknown(self) -> int:
        return sum(UNKNOWN in term.kinds for term in self.terms)

    @property
    def says_something(self) -> bool:
        return any(not term.kinds & _SMALL for term in self.terms)

    def has(self, *kinds: str) -> bool:
        return any(kind in term.kinds for term in self.terms for kind in kinds)

    def has_only(self, *kinds: str) -> bool:
        """Whether each of its terms is of one of these kinds, or is a small word."""
        allowed = _SMALL.union(kinds)
        return all(term.kinds & allowed and UNKNOWN not in term.kinds for term in self.terms)

    def last(self, count: int) -> "Caption":
        return replace(self, terms=self.terms[-count:])


@dataclass(frozen=True)
class Found:
    """A value at its place. Its score is about 5 under its own plain label, 3 under a likely one, and 1 where
    little speaks for it."""

    value: str
    start: int
    end: int
    score: float = 0.0
    is_plain: bool = False  # Its label, or its check digits, leave no doubt of it.
    flag: str = ""
    note: str = ""


def terms_of(words: str) -> Sequence[Term]:
    return terms_for("tables", "invoices").of(words)


def compact(number: str) -> str:
    return re.sub(r"[\s.-]", "", number)


def words_before(grid: Grid, phrase: Phrase, start: int, after: int = 0) -> str:
    """Those in the value's own phrase, from the offset `after` or the last mark that parts it."""
    return _PARTING.split(grid.text[max(phrase.start, after) : start])[-1]


def captions(grid: Grid, start: int, after: int = 0) -> Iterator[Caption]:
    """What may label the value at this offset. Words in its own phrase leave no room for others."""
    if (phrase := grid.phrase_at(start)) is None:
        return
    own = Caption.of(words_before(grid, phrase, start, after))
    if own.terms:
        yield own
    if own.says_something or after > phrase.start:
        return
    left = grid.left_of(phrase)
    left = grid.left_of(left) if left and not any(map(str.isalnum, left.text.replace("#", "n"))) else left
    if left and _could_label(left):
        yield Caption.of(_PARTING.split(left.text)[-1])
    above = grid.above(phrase, 2.5)
    if above and _could_label(above) and not _labels_its_neighbour(grid, above):
        yield Caption.of(above.text, is_above=True)


def _could_label(phrase: Phrase) -> bool:
    return not any(map(str.isdigit, phrase.text[-12:]))


def _labels_its_neighbour(grid: Grid, label: Phrase) -> bool:
    right = grid.right_of(label)
    return right is not None and label.text.endswith(":") and right.text[0].isdigit()


def ranked(found: Sequence[Found]) -> list[Found]:
    """Each value once, at its best place, and the likeliest first."""
    best: dict[str, Found] = {}
    for one in sorted(found, key=lambda one: -one.score):
        best.setdefault(one.value, one)
    return list(best.values())


def stated(best: Found, confidence: float, others: Sequence[Found] = ()) -> Stated:
    places = dict.fromkeys((one.start, one.end) for one in others if one.value != best.value)
    return Stated(
        best.value,
        confidence=min(confidence, LIKELY) if best.flag else confidence,
        start=best.start,
        end=best.end,
        flags=(best.flag,) if best.flag else (),
        notes=best.note,
        is_placed=True,
        others=tuple(places)[:_MOST_OTHERS],
    )


def none(*, is_sure: bool) -> Stated:
    return Stated(None, confidence=SURE if is_sure else GUESS, is_placed=True)


def chosen(found: Sequence[Found], *, least: float, likely: float, is_surely_none: bool = False) -> Stated:
    """The best, if it scores `least`. It passes unseen if it is plain and no other value comes near it."""
    order = ranked(found)
    if not order or order[0].score < least:
        return none(is_sure=is_surely_none)
    best = order[0]
    is_alone = not any(one.score > best.score - 1 for one in order[1:])
    confidence = SURE if best.is_plain and is_alone else LIKELY if best.score >= likely else GUESS
    return stated(best, confidence, order)
