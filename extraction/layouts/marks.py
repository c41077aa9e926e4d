"""What makes a layout: the words with which its phrases open, in their order and at their places."""

import re
import zlib
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import combinations, takewhile
from statistics import median

from rapidfuzz.distance import LCSseq

from extraction.page.grid import Grid, Phrase, Row
from extraction.page.terms import folded

FEWEST_MARKS = 6  # That two documents of one layout share.
LEAST_SHARE = 0.4  # Of the marks of the one that has fewer.
HEAD_ROWS = 80  # Of the first page, by which a layout is known.

_OPENING = re.compile(r"[^\d:]{0,40}")
_LETTERS = 8  # So few that most slips of OCR come after them.
_SHORTEST = 3
_NEAR = 2.0  # In heights of a line.
_MOST_ROWS = 1_500
_MOST_FITTED = 25  # Pairs of marks.
_APART = 0.1  # In widths of the page. Marks that are closer say little of the scale.

Pair = tuple[Phrase, Phrase]


def mark_of(phrase: Phrase) -> str:
    """Its first letters, up to any figure or colon. Empty if they are too few."""
    opening = _OPENING.match(phrase.text)
    letters = folded(opening[0])[:_LETTERS] if opening else ""
    return letters if len(letters) >= _SHORTEST else ""


def is_an_item(row: Row) -> bool:
    """Whether it is mostly figures, as a table's rows are."""
    worded = sum(bool(mark_of(phrase)) for phrase in row)
    return len(row) > 2 and len(row) > 2 * worded


def hashed_marks(grid: Grid) -> list[int]:
    """For an index. Documents that do not share enough of these cannot have one layout."""
    marks = sorted({zlib.crc32(mark.encode()) >> 1 for mark, _ in _marked(_head(grid))})
    return marks if len(marks) >= FEWEST_MARKS else []


def share_of(one: Collection[object], other: Collection[object]) -> float:
    """From 0 to 1. It is 0 unless the marks could be those of one layout."""
    return _share(len(set(one).intersection(other)), len(one), len(other))


class Alignment:
    """Which phrases of an earlier document are those of a new one, and so where else a place has gone."""

    def __init__(self, earlier: Grid, new: Grid) -> None:
        self.earlier, self.new = earlier, new
        heads = _marked(_head(earlier)), _marked(_head(new))
        pairs = _in_order(*heads)
        self.scale, self.shift = max(self._fits(pairs), key=lambda fit: len(self._in_place(pairs, *fit)))
        shared = {mark_of(one) for one, _ in self._in_place(pairs, self.scale, self.shift)}
        # From 0 to 1. It is 0 for another layout.
        self.likeness = _share(len(shared), *(len({mark for mark, _ in head}) for head in heads))

    @cached_property
    def landmarks(self) -> list[Pair]:
        """On all pages, from the top down."""
        marked = (_marked(grid.rows[:_MOST_ROWS]) for grid in (self.earlier, self.new))
        return self._in_place(_in_order(*marked), self.scale, self.shift)

    @cached_property
    def printed(self) -> dict[Phrase, Phrase]:
        """The new document's phrases that the earlier one has word for word, each with its twin."""
        return {new: old for old, new in self.landmarks if old.text == new.text}

    def across(self, x: float) -> float:
        """Where a distance from the earlier document's left edge is in the new one."""
        return self.scale * x + self.shift

    def levels(self, phrase: Phrase) -> list[list[tuple[int, float]]]:
        """Pages and heights for an earlier phrase, by the landmarks before it, and by those after it.

        The two differ where a table between them has grown.
        """
        others = [pair for pair in self.landmarks if pair[0].page == phrase.page]
        before = [pair for pair in others if pair[0].row <= phrase.row][-2:]
        after = [pair for pair in others if pair[0].row >= phrase.row][:2]
        return [
            [(new.page, new.top + self.scale * (phrase.top - old.top)) for old, new in side]
            for side in (before, after)
            if side
        ]

    def _fits(self, pairs: Sequence[Pair]) -> Iterable[tuple[float, float]]:
        """Each way in which the new page may be scaled and shifted, as a scan is."""
        yield 1.0, 0.0
        slopes = [
            (b[1].left - a[1].left) / (b[0].left - a[0].left)
            for a, b in combinations(pairs[:_MOST_FITTED], 2)
            if abs(b[0].left - a[0].left) > _APART
        ]
        scales = [1.0, self.new.usual_height / self.earlier.usual_height, median(slopes or [1.0])]
        for scale in scales if pairs else ():
            if 0.25 < scale < 4:
                yield scale, median(new.left - scale * old.left for old, new in pairs)

    def _in_place(self, pairs: Sequence[Pair], scale: float, shift: float) -> list[Pair]:
        def distance(old: Phrase, new: Phrase) -> float:
            left, right = new.left - scale * old.left - shift, new.right - scale * old.right - shift
            return min(abs(left), abs(right), abs(left + right) / 2)

        return [pair for pair in pairs if distance(*pair) < _NEAR * self.new.usual_height]


def _share(shared: int, *sizes: int) -> float:
    share = shared / max(min(sizes), 1)
    return share if shared >= FEWEST_MARKS and share >= LEAST_SHARE else 0.0


def _head(grid: Grid) -> list[Row]:
    return list(takewhile(lambda row: row[0].page == grid.rows[0][0].page, grid.rows[:HEAD_ROWS]))


def _marked(rows: Iterable[Row]) -> list[tuple[str, Phrase]]:
    return [
        (mark, phrase) for row in rows if not is_an_item(row) for phrase in row if (mark := mark_of(phrase))
    ]


def _in_order(earlier: Sequence[tuple[str, Phrase]], new: Sequence[tuple[str, Phrase]]) -> list[Pair]:
    """The longest run of marks that both have. Of a heading that each page repeats, the first counts."""
    marks = [[mark for mark, _ in own] for own in (earlier, new)]
    return [
        (earlier[block.a + at][1], new[block.b + at][1])
        for block in LCSseq.editops(*marks).as_matching_blocks()
        for at in range(block.size)
    ]
