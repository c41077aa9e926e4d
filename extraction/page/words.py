"""The words of a document, each where it stands on an upright page.

Both coordinates are in widths of the page, so that a gap can be compared with the height of a line.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from statistics import median
from typing import NamedTuple

from extraction.layout import Box, PageLayout, upright_turn
from extraction.page.typesetting import typeset
from extraction.spans import Document

_LETTER, _LINE_HEIGHT, _LINE_STEP = 0.01, 0.016, 0.02  # Of a text that has no pages.
_LONG_LINE = 0.15  # From this width on, a line shows how far its page is tilted.
_MOST_WORDS = 120  # In a line of such a text.
_WORD = re.compile(r"\S+")


class Word(NamedTuple):
    start: int
    end: int
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


Line = list[Word]


def pages_of(document: Document) -> list[list[Line]]:
    """Each page's lines, in the order of the text. A text with no layout is one page."""
    if document.layout:
        return [_upright(page) for page in document.layout]
    return [list(_typeset(document.text))]


def _upright(page: PageLayout) -> list[Line]:
    turn = upright_turn(page)
    tall = page.width / page.height if turn % 2 else page.height / page.width
    lines = []
    for _, boxes in groupby(page.words, key=lambda word: word.line):
        line = []
        for start, end, _, left, top, right, bottom in boxes:
            if turn:
                _, left, top, right, bottom = Box(0, left, top, right, bottom).turned(turn)
            line.append(Word(start, end, left, top * tall, right, bottom * tall))
        lines.append(line)
    return _levelled(lines)


def _levelled(lines: list[Line]) -> list[Line]:
    """A scan is seldom straight, and the two ends of a table's row must be level."""
    slopes = [
        (line[-1].middle - line[0].middle) / (line[-1].left - line[0].left)
        for line in lines
        if line[-1].left - line[0].left > _LONG_LINE
    ]
    slope = median(slopes) if len(slopes) > 2 else 0
    if abs(slope) < 0.002:
        return lines

    def level(word: Word) -> Word:
        across, down = slope * word.top, -slope * word.left
        return Word(
            word.start, word.end, word.left + across, word.top + down, word.right + across, word.bottom + down
        )

    return [[level(word) for word in line] for line in lines]


def _typeset(text: str) -> Iterator[Line]:
    """A long paragraph is wrapped, which moves all that follows it down."""
    wrapped = 0
    for row in typeset(text):
        for line, pieces in groupby(row, key=lambda placed: placed[2]):
            places = [
                (piece.start + found.start(), piece.start + found.end(), left + found.start())
                for piece, left, _ in pieces
                for found in _WORD.finditer(piece.text)
            ]
            for first in range(0, len(places), _MOST_WORDS):
                wrapped += first > 0
                top, margin = (line + wrapped) * _LINE_STEP, places[first][2] if first else 0
                yield [
                    Word(
                        start,
                        end,
                        (at - margin) * _LETTER,
                        top,
                        (at - margin + end - start) * _LETTER,
                        top + _LINE_HEIGHT,
                    )
                    for start, end, at in places[first : first + _MOST_WORDS]
                ]
