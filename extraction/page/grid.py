"""A document's phrases in rows, as the eye meets them, whatever order its text came in."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from extraction.page.words import Line, Word, pages_of
from extraction.spans import Document

_WIDEST_SPACE = 0.95  # In heights of the line. A wider gap ends a phrase.
_LEVEL = 0.45  # In heights of the smaller: how far apart the middles of two lines in one row can be.
_MOST_UNLIKE = 3.0  # A watermark is level with some row, and no part of it.
_REACH = 4.0  # In heights: how far to look up or down for a neighbour.
_MOST_ROWS = 12
_LEAST_HEIGHT = 1e-4


@dataclass(eq=False, slots=True)
class Phrase:
    """Words that stand together on one line, such as a label, a value or a table's cell."""

    text: str
    words: Sequence[Word]
    page: int  # From 1.
    start: int
    end: int
    left: float
    top: float
    right: float
    bottom: float
    row: int = 0  # Its index in the grid's rows.

    @classmethod
    def of(cls, words: Sequence[Word], text: str, page: int, row: int = 0) -> "Phrase":
        _, _, lefts, tops, rights, bottoms = zip(*words, strict=True)
        start, end = words[0].start, words[-1].end
        edges = min(lefts), min(tops), max(rights), max(bottoms)
        return cls(text[start:end], words, page, start, end, *edges, row)

    @property
    def height(self) -> float:
        return max(self.bottom - self.top, _LEAST_HEIGHT)

    def overlap(self, left: float, right: float) -> float:
        """How much of its width lies between these. Less than 0 is the gap to them."""
        return min(self.right, right) - max(self.left, left)


Row = list[Phrase]  # From left to right.


class Grid:
    """Nothing is worked out until it is asked for, so an engine that reads only text pays nothing."""

    def __init__(self, document: Document) -> None:
        self.document, self.text = document, document.text
        self._above: dict[tuple[Phrase, float], Phrase | None] = {}

    @cached_property
    def rows(self) -> list[Row]:
        """From the top of the first page to the foot of the last."""
        rows = [
            row
            for page, lines in enumerate(pages_of(self.document), 1)
            for row in _in_rows([_phrases_of(line, self.text, page) for line in lines])
        ]
        for number, row in enumerate(rows):
            for phrase in row:
                phrase.row = number
        return rows

    @cached_property
    def phrases(self) -> list[Phrase]:
        """In the order of the text."""
        return sorted((phrase for row in self.rows for phrase in row), key=lambda phrase: phrase.start)

    @cached_property
    def usual_height(self) -> float:
        """Of a line."""
        return median(phrase.height for phrase in self.phrases[:500]) if self.phrases else _LEAST_HEIGHT

    @cached_property
    def usual_space(self) -> float:
        """Between two words, in heights of the line."""
        first = self.phrases[:500]
        spaces = [(b.left - a.right) / phrase.height for phrase in first for a, b in pairwise(phrase.words)]
        return median(spaces) if spaces else 0.0

    def phrase_at(self, offset: int) -> Phrase | None:
        at = bisect_right(self.phrases, offset, key=lambda phrase: phrase.start) - 1
        return self.phrases[at] if at >= 0 and offset < self.phrases[at].end else None

    def left_of(self, phrase: Phrase) -> Phrase | None:
        row = self.rows[phrase.row]
        return row[at - 1] if (at := row.index(phrase)) else None

    def right_of(self, phrase: Phrase) -> Phrase | None:
        row = self.rows[phrase.row]
        return row[at] if (at := row.index(phrase) + 1) < len(row) else None

    def above(self, phrase: Phrase, reach: float = _REACH) -> Phrase | None:
        """The nearest that shares some of its width, within so many heights of a line."""
        if (phrase, reach) not in self._above:
            rows = range(phrase.row - 1, max(phrase.row - _MOST_ROWS, -1), -1)
            self._above[phrase, reach] = self._nearest(phrase, rows, reach)
        return self._above[phrase, reach]

    def below(self, phrase: Phrase, reach: float = _REACH) -> Phrase | None:
        last = min(phrase.row + _MOST_ROWS, len(self.rows))
        return self._nearest(phrase, range(phrase.row + 1, last), reach)

    def _nearest(self, phrase: Phrase, rows: range, reach: float) -> Phrase | None:
        for number in rows:
            other = max(self.rows[number], key=lambda one: one.overlap(phrase.left, phrase.right))
            gap = max(other.top - phrase.bottom, phrase.top - other.bottom)
            if other.page != phrase.page or gap > reach * min(phrase.height, other.height):
                return None
            if other.overlap(phrase.left, phrase.right) > 0:
                return other
        return None


def _phrases_of(line: Line, text: str, page: int) -> Row:
    cuts = [
        at
        for at, (one, other) in enumerate(pairwise(line), 1)
        if other.left - one.right > _WIDEST_SPACE * max(one.height, other.height)
        or "\t" in text[one.end : other.start]
    ]
    return [Phrase.of(line[start:end], text, page) for start, end in pairwise([0, *cuts, len(line)])]


def _in_rows(lines: Sequence[Row]) -> Iterator[Row]:
    """Lines that are level make one row. Text that runs up a margin comes last, a line to a row."""
    sideways = [line for line in lines if _is_sideways(line)]
    measured = [(*_middle_and_height(line), line) for line in lines if not _is_sideways(line)]
    rows: list[tuple[float, float, Row]] = []
    for middle, height, line in sorted(measured, key=lambda own: own[0]):
        for level, size, row in reversed(rows[-3:]):
            low, high = sorted((height, size))
            if middle - level < _LEVEL * low and high < _MOST_UNLIKE * low and _are_apart(line, row):
                row += line
                break
        else:
            rows.append((middle, height, line))
    yield from (sorted(row, key=lambda phrase: phrase.left) for *_, row in rows)
    yield from sideways


def _middle_and_height(line: Row) -> tuple[float, float]:
    words = [word for phrase in line for word in phrase.words]
    return median(word.middle for word in words), median(word.height for word in words)


def _is_sideways(line: Row) -> bool:
    return len(line[0].text) > 3 and line[0].height > 1.5 * (line[0].right - line[0].left)


def _are_apart(line: Row, row: Row) -> bool:
    if line[0].left >= max(one.right for one in row) or line[-1].right <= min(one.left for one in row):
        return True
    return all(one.overlap(other.left, other.right) < 0.5 * one.height for one in line for other in row)
