"""The places in a text that could state a field's value, and when two of them state the same one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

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

_LONGEST_NAME = 9  # Words.
_LONGEST_LINE = 70
_JOINERS = {*",.&-/'’()@+", "of", "and", "for", "the", "de", "van", "von", "s"}
_FIGURE = re.compile(r"(?<![\d.,/:-])\d{1,3}(?:(?:,?\d{3})*[.,]|(?:\.\d{3})+,)\d\d(?![\d%/:-]|[.,]\d)")
_JOINED = re.compile(r"(?:(?<![\w-])[-−](?=\d))?[^\W_]++(?:(?:[-‐‑/_]|(?<=\d)[.,](?=\d))[^\W_]++)*+")
_NO_REFERENCE = re.compile(r"(?:\d\d?[/.]\d\d?[/.](?:20)?\d\d-?)+|[-−]?[\d.,]+[.,]\d\d|\d\d")
_DIGIT = re.compile(r"\d")
_NUMERIC_DATE = re.compile(
    r"(?<!\d)\d{1,2}[-/. ]{1,2}(?:\d{1,2}|[A-Za-z]{3})[-/. ]{1,2}(?:20\d\d|\d\d(?![\d.,:]))"
)
_ALSO = {"money": _FIGURE, "date": _NUMERIC_DATE}  # What only a field takes for a value of this type.
_SHORT = {"incorporated": "inc", "limited": "ltd", "corporation": "corp", "company": "co", "and": ""}
_SPELLED_OUT = re.compile(rf"(?<=\s)(?:{'|'.join(_SHORT)})\b", re.IGNORECASE | re.ASCII)
_MINUS = re.compile(r"(?<![\w-])[-−]\d")
_PIECE = re.compile(r"\S+")
_LINE = re.compile(r"\S[^\r\n\t]*\S")
_AFTER_A_COLON = re.compile(r"(?<=\D): *(\w)")


@dataclass(frozen=True, slots=True)
class Choice:
    """A value, at the mention that speaks most for it."""

    start: int
    end: int
    key: str
    confidence: float
    spelling: str | None = None  # A known value of which the mention seems to be a misreading.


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
        self._keys: dict[tuple[str, str, Place | str], str] = {}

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

    def key(self, field: Label, place: Place) -> str:
        quoted = self.text[place[0] : place[1]]
        asked = field.value_type, field.reads_as, place if field.value_type else quoted
        if asked not in self._keys:
            self._keys[asked] = key_of(field, quoted, self.read(field, place))
        return self._keys[asked]

    def read(self, field: Label, place: Place) -> Reading:
        return self.reader.read(field.reads_as, *place)

    def of(self, field: Label) -> list[Place]:
        """In order, each once."""
        if field.value_type == "clause":
            clauses = self.typed("clause")
            return [place for place, kind in clauses if field.clause_type in ("", kind)]
        return self.of_type(field.value_type)

    def of_type(self, value_type: str) -> list[Place]:
        """In order, each once. With no type, they are those of any text."""
        if not value_type:
            return self._texts
        if value_type in (INTEGER, NUMBER):
            return sorted({place for places in self.figures.values() for place in places})
        places = {place for place, _ in self.typed(value_type)}
        if value_type == "reference":
            places = {place for place in places if not self.cuts_a_code(*place)}
            places.update(code for code in self._codes if not _NO_REFERENCE.fullmatch(self.text, *code))
        if pattern := _ALSO.get(value_type):
            places.update(found.span() for found in pattern.finditer(self.text))
        return sorted(places)

    def cuts_a_code(self, start: int, end: int) -> bool:
        """As `RE-2027` and `014` do with `RE-2027/014`."""
        return start in self._inside_codes or end in self._inside_codes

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
    def _codes(self) -> list[Place]:
        """Letters and digits with all that is joined to them."""
        joined = _JOINED.finditer(self.text)
        return [one.span() for one in joined if 2 <= len(one[0]) <= _LONGEST_LINE and _DIGIT.search(one[0])]

    @cached_property
    def _inside_codes(self) -> set[int]:
        return {at for start, end in self._codes for at in range(start + 1, end)}

    @cached_property
    def _texts(self) -> list[Place]:
        """Names, short lines and cells, codes, dates and amounts."""
        typed = (place for kind in ("date", "duration", "money") for place in self.of_type(kind))
        words = (place for place in (*self._names(), *self._lines()) if not self.cuts_a_code(*place))
        return sorted({*words, *self._codes, *typed})

    def _lines(self) -> Iterator[Place]:
        """Short lines and phrases, and what follows a colon in them."""
        lines = {line.span() for line in _LINE.finditer(self.text)}
        for start, end in lines | {(phrase.start, phrase.end) for phrase in self.grid.phrases}:
            nearest = max(start, end - _LONGEST_LINE)
            yield from ((colon.start(1), end) for colon in _AFTER_A_COLON.finditer(self.text, nearest, end))
            if start == nearest:
                yield start, end

    def _names(self) -> Iterator[Place]:
        """Every stretch of a run of capitalised words. Only a phrase's first word may be a number."""
        text, words, fresh_starts = self.text, self.words, self._fresh_starts()
        opens_a_phrase = {phrase.start for phrase in self.grid.phrases}
        for first, (start, _) in enumerate(words):
            if not (text[start].isupper() or (text[start].isdigit() and start in opens_a_phrase)):
                continue
            count = 0
            for left, right in words[first : first + 2 * _LONGEST_NAME]:
                word = text[left:right]
                count += word.isalnum()
                if count > _LONGEST_NAME or (left > start and left in fresh_starts):
                    break
                if word[0].isupper() or (word[0].isdigit() and text[start].isupper()):
                    dotted = len(word) <= 4 and left > start and text[right : right + 1] == "."
                    end = right + (dotted or (text[right : right + 1] == ")" and "(" in text[start:right]))
                    if text.count("(", start, end) == text.count(")", start, end):
                        yield start, end
                elif left > start and word not in _JOINERS:
                    break

    def _fresh_starts(self) -> set[int]:
        """Where phrases start that do not go on from the one before, as a wrapped line would."""
        starts = set()
        for one, other in pairwise(self.grid.phrases):
            gap = self.text[one.end : other.start]
            is_wrapped = 0 < other.row - one.row <= 2 and other.overlap(one.left, one.right) > 0
            if "\t" in gap or gap.count("\n") > is_wrapped:
                starts.add(other.start)
        return starts
