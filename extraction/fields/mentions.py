"""The places in a text that could state a field's value, and when two of them state the same one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from extraction.engines.base import Setup
from extraction.engines.rules import RulesEngine
from extraction.labels import INTEGER, NUMBER, Conventions, Label
from extraction.page.grid import Grid
from extraction.spans import Document
from extraction.text.words import word_spans
from extraction.values.comparison import amounts_in, comparable, in_small_units, plain, same_words
from extraction.values.figures import FIGURE, numbers_in
from extraction.values.meaning import Reading
from extraction.values.reader import ValueReader

Place = tuple[int, int]

_LONGEST_NAME = 9  # Words and marks.
_LONGEST_LINE = 70
_JOINERS = {
    ",",
    ".",
    "&",
    "-",
    "/",
    "'",
    "’",
    "(",
    ")",
    "@",
    "+",
    "of",
    "and",
    "the",
    "de",
    "van",
    "von",
    "s",
}
_FIGURE = re.compile(r"(?<![\d.,/:-])\d{1,3}(?:(?:,?\d{3})*[.,]|(?:\.\d{3})+,)\d\d(?![\d%/:-]|[.,]\d)")
_CODE = re.compile(r"(?<![^\W_])[A-Za-z]{0,6}[-/#]?\d[\w/.-]{0,28}[^\W_]")
_NUMERIC_DATE = re.compile(
    r"(?<!\d)\d{1,2}[-/. ]{1,2}(?:\d{1,2}|[A-Za-z]{3})[-/. ]{1,2}(?:20\d\d|\d\d(?![\d.,:]))"
)
_SHORT = {"incorporated": "inc", "limited": "ltd", "corporation": "corp", "company": "co", "and": ""}
_SPELLED_OUT = re.compile(rf"(?<=\s)(?:{'|'.join(_SHORT)})\b", re.IGNORECASE | re.ASCII)
_MINUS = re.compile(r"(?<![\w-])[-−]\d")
_BEFORE_CENTS = re.compile(r"[.,](?<=\d.)(?=\d\d(?![.,]?\d))")
_PIECE = re.compile(r"\S+")
_LINE = re.compile(r"\S[^\r\n]*\S")


@dataclass(frozen=True, slots=True)
class Choice:
    """A value, at the mention that speaks most for it."""

    start: int
    end: int
    key: str
    confidence: float


def key_of(field: Label, quoted: str, reading: Reading) -> str:
    """The same for all mentions of one value."""
    if reading.value is not None:
        return (
            plain(reading.value) if field.reads_as == "jurisdiction" else f"={in_small_units(reading.value)}"
        )
    if field.value_type == "money" and len(numbers := {number for number, _ in amounts_in(quoted)}) == 1:
        return f"={numbers.pop().normalize():f}"  # Only its currency is open.
    return comparable(_SPELLED_OUT.sub(lambda word: _SHORT[word[0].casefold()], quoted))


class Mentions:
    """Reads one text for all its fields. Without a `grid`, it is laid out by its lines and tabs."""

    def __init__(self, text: str, conventions: Conventions, grid: Grid | None = None) -> None:
        self.text, self.conventions = text, conventions
        self.grid = grid or Grid(Document(text))
        self.reader = ValueReader(text, conventions)
        self._typed: dict[str, list[tuple[Place, str | None]]] = {}

    @cached_property
    def words(self) -> list[Place]:
        return word_spans(self.text)

    @cached_property
    def figures(self) -> dict[str, list[Place]]:
        """By each number that they can mean."""
        found: dict[str, list[Place]] = {}
        for figure in FIGURE.finditer(self.text):
            start, end = figure.span()
            # Figures that a space joins may as well be the neighbours in a table.
            pieces = [(start + x.start(), start + x.end()) for x in _PIECE.finditer(figure[0])]
            for place in dict.fromkeys([(start, end), *pieces]):
                for number in numbers_in(self.text[slice(*place)]):
                    found.setdefault(number, []).append(place)
        return found

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Those that the text puts before cents."""
        return set(_BEFORE_CENTS.findall(self.text))

    def key(self, field: Label, place: Place) -> str:
        return key_of(field, self.text[place[0] : place[1]], self.read(field, place))

    def read(self, field: Label, place: Place) -> Reading:
        return self.reader.read(field.reads_as, *place)

    def of(self, field: Label) -> list[Place]:
        """In order, each once."""
        if field.value_type == "clause":
            clauses = self.typed("clause")
            return [place for place, kind in clauses if field.clause_type in ("", kind)]
        if field.value_type in (INTEGER, NUMBER):
            return sorted({place for places in self.figures.values() for place in places})
        places = (
            {place for place, _ in self.typed(field.value_type)} if field.value_type else set(self._texts)
        )
        for kinds, pattern in ((("money", ""), _FIGURE), (("date", ""), _NUMERIC_DATE)):
            if field.value_type in kinds:
                places.update(found.span() for found in pattern.finditer(self.text))
        return sorted(places)

    def typed(self, value_type: str) -> list[tuple[Place, str | None]]:
        """What the rules find, with the other edges that they offer."""
        if value_type not in self._typed:
            rules = RulesEngine(Setup((Label(value_type, value_type=value_type),), self.conventions))
            found = rules.run(self.text).candidates
            own = self._typed[value_type] = [((one.start, one.end), one.value) for one in found]
            if value_type != "clause":
                own += [((other.start, other.end), None) for one in found for other in one.alternatives]
        return self._typed[value_type]

    def spelled(self, value: str, *, ragged: bool = False) -> Iterator[Place]:
        """Wherever whole words spell this value, whatever their case, and any punctuation that leaves its
        numbers as they are. With `ragged`, the figures may be broken or run together too."""
        letters, starts, ends = self._letters
        wanted = plain(value)
        at = letters.find(wanted) if wanted else -1
        while at >= 0:
            if at in starts and at + len(wanted) in ends:
                start, end = starts[at], ends[at + len(wanted)]
                closing = value.rstrip()[-1]
                end += closing in ".)%" and self.text[end : end + 1] == closing
                start -= self._is_minus(start - 1)
                is_percent = (
                    self.text[end : end + 2].lstrip(" ").startswith("%") and self.text[end - 1].isdigit()
                )
                if ragged or same_words(value, self.text[start:end] + "%" * is_percent):
                    yield start, end
            at = letters.find(wanted, at + 1)

    def _is_minus(self, at: int) -> bool:
        """Whether a dash stands here that begins a negative number, and does not join two words."""
        return bool(at >= 0 and _MINUS.match(self.text, at))

    @cached_property
    def _letters(self) -> tuple[str, dict[int, int], dict[int, int]]:
        """The text made plain, and the offsets of the words that start and end at its offsets."""
        pieces, starts, ends, size = [], {}, {}, 0
        for start, end in self.words:
            if piece := plain(self.text[start:end]):
                pieces.append(piece)
                starts[size], size = start, size + len(piece)
                ends[size] = end
        return "".join(pieces), starts, ends

    @cached_property
    def _texts(self) -> list[Place]:
        """For a field with no type: names, codes, short lines, dates and amounts."""
        lines = (line.span() for line in _LINE.finditer(self.text) if len(line[0]) <= _LONGEST_LINE)
        codes = (code.span() for code in _CODE.finditer(self.text))
        typed = (place for kind in ("date", "duration", "money") for place, _ in self.typed(kind))
        return [*self._names(), *lines, *codes, *typed]

    def _names(self) -> Iterable[Place]:
        """Every stretch of a run of capitalised words."""
        text, words = self.text, self.words
        for first, (start, _) in enumerate(words):
            if not text[start].isupper():
                continue
            reached = start
            for left, right in words[first : first + _LONGEST_NAME]:
                if text.count("\n", reached, left) > 1:
                    break
                word, reached = text[left:right], right
                if word[0].isupper() or word[0].isdigit():
                    dotted = len(word) <= 4 and left > start and text[right : right + 1] == "."
                    end = right + (dotted or (text[right : right + 1] == ")" and "(" in text[start:right]))
                    if text.count("(", start, end) == text.count(")", start, end):
                        yield start, end
                elif word not in _JOINERS:
                    break
