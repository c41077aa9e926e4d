"""Where a text's words stand on its pages, whether a PDF's text layer or OCR gave them.

A box is in shares of the page as it is shown, after rotation and cropping, from its top left corner.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

_NARROW, _WIDE = frozenset("!'(),.:;I[]fijlrt|/-"), frozenset("%@MWmw")


class Box(NamedTuple):
    """Where one line of a span stands."""

    page: int  # From 1.
    left: float
    top: float
    right: float
    bottom: float

    def turned(self, quarters: int) -> "Box":
        """The same place, once its page is turned clockwise by so many quarters."""
        box = self
        for _ in range(quarters % 4):
            box = Box(box.page, 1 - box.bottom, box.left, 1 - box.top, box.right)
        return box


class WordBox(NamedTuple):
    """A word on one line. A word that was broken at a line's end has two."""

    start: int
    end: int
    line: int  # Which line of the page, from 0 and in reading order.
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class PageLayout:
    width: float  # As shown: in points for a PDF, and in pixels for an image.
    height: float
    words: Sequence[WordBox] = ()  # In the order of their offsets.
    turn: int = 0  # The quarter turns clockwise that would stand a scan's text upright.


def boxes_of(
    text: str, pages: Sequence[int], layout: Sequence[PageLayout], parts: Iterable[tuple[int, int]]
) -> tuple[Box, ...]:
    """The boxes of a span's parts in a whole document. `pages` are the offsets at which its pages start."""
    return tuple(
        box
        for start, end in parts
        for index in range(max(0, bisect_right(pages, start) - 1), min(bisect_left(pages, end), len(layout)))
        for box in boxes_on_page(text, index + 1, layout[index], start, end)
    )


def boxes_on_page(text: str, number: int, page: PageLayout, start: int, end: int, base: int = 0) -> list[Box]:
    """A box for each line of the page that `start`-`end` covers. `text` begins at the offset `base`."""
    first = bisect_right(page.words, start, key=lambda word: word.end)
    last = bisect_left(page.words, end, key=lambda word: word.start)
    boxes = []
    for _, line in groupby(range(first, last), key=lambda index: page.words[index].line):
        _, lefts, tops, rights, bottoms = zip(
            *(_part(text, page, i, start, end, base) for i in line), strict=True
        )
        edges = min(lefts), min(tops), max(rights), max(bottoms)
        boxes.append(Box(number, *(round(edge, 4) for edge in edges)))
    return boxes


def upright_turn(page: PageLayout) -> int:
    """The quarter turns clockwise after which most of a page's lines run to the right."""
    turns = Counter(_turn_of_line(page, index) for index in range(0, len(page.words), 3))
    return turns.most_common(1)[0][0] if turns else page.turn


def _part(text: str, page: PageLayout, index: int, start: int, end: int, base: int) -> Box:
    """A word's box. Where the range ends inside the word, its letters' usual widths tell the place."""
    word = page.words[index]
    box = Box(0, word.left, word.top, word.right, word.bottom)
    if start <= word.start and word.end <= end:
        return box
    widths = [
        0.55 if c in _NARROW else 1.4 if c in _WIDE else 1 for c in text[word.start - base : word.end - base]
    ]
    before, through = (sum(widths[: max(0, at - word.start)]) / sum(widths) for at in (start, end))
    turn = _turn_of_line(page, index)
    box = box.turned(turn)
    width = box.right - box.left
    return box._replace(left=box.left + before * width, right=box.left + through * width).turned(-turn)


def _turn_of_line(page: PageLayout, index: int) -> int:
    """The quarter turns after which a word's line runs to the right. A word by itself goes by its page."""
    line = [word for word in page.words[max(0, index - 1) : index + 2] if word.line == page.words[index].line]
    if len(line) < 2:
        return page.turn
    across = (line[-1].left + line[-1].right - line[0].left - line[0].right) * page.width
    down = (line[-1].top + line[-1].bottom - line[0].top - line[0].bottom) * page.height
    if abs(across) >= abs(down):
        return 0 if across >= 0 else 2
    return 3 if down > 0 else 1
