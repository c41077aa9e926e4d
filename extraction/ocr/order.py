"""Reading order: columns of prose one after the other, and everything else row by row."""

from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from extraction.ocr.spelling import Word

_GUTTER = 0.3  # The least gap between two columns, in line heights.
_JOINED_GUTTER = 0.55  # The same inside a line, where it must be wider than a space.
_PROSE_WORDS = 4  # The least that a column's usual line holds. Fewer make the cells of a table.
_PROSE_LINES = 3
_PARAGRAPH = 0.7  # A gap of this many line heights more than the usual one parts two paragraphs.


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words that were found as one line, and their bounds once the page's slant is taken out."""

    words: list[Word]
    edges: list[tuple[float, float]]  # Each word's left and right.
    top: float
    bottom: float

    @property
    def left(self) -> float:
        return self.edges[0][0]

    @property
    def right(self) -> float:
        return self.edges[-1][1]

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


Row = list[Phrase]


def paragraphs(lines: list[list[Word]]) -> list[list[Row]]:
    """The lines as paragraphs of rows, each in the order in which a person reads them."""
    if not lines:
        return []
    return [paragraph for block in _blocks(_rows(_levelled(lines))) for paragraph in _parted(block)]


def levelling_of(lines: list[list[Word]]) -> np.ndarray:
    """The matrix that turns points so that these lines run to the right, whichever way they lie."""
    runs = np.array([words[-1].corners[1] - words[0].corners[0] for words in lines])
    lengths = np.hypot(*runs.T)
    runs = runs[lengths >= np.percentile(lengths, 60)] @ (1, 1j)
    slant = np.angle(runs.sum()) + np.median(np.angle(runs * runs.sum().conjugate()))
    return np.array([[np.cos(slant), -np.sin(slant)], [np.sin(slant), np.cos(slant)]])


def _levelled(lines: list[list[Word]]) -> list[Phrase]:
    levelling = levelling_of(lines)
    phrases = []
    for words in lines:
        first, last = words[0].corners @ levelling, words[-1].corners @ levelling
        top, bottom = (first[0, 1] + last[1, 1]) / 2, (first[3, 1] + last[2, 1]) / 2
        edges = [tuple((word.corners[:2] @ levelling)[:, 0].tolist()) for word in words]
        phrases.append(Phrase(words, edges, top, bottom))
    return phrases


def _rows(phrases: list[Phrase]) -> list[Row]:
    rows: list[Row] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.middle):
        if rows and _belongs(phrase, rows[-1]):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def _belongs(phrase: Phrase, row: Row) -> bool:
    """Whether it is level with its nearest neighbour in the row, and under none of them."""

    def distance(other: Phrase) -> float:
        return max(phrase.left, other.left) - min(phrase.right, other.right)

    nearest = min(row, key=distance)
    height = min(phrase.height, nearest.height)
    return distance(nearest) > -height and abs(phrase.middle - nearest.middle) < 0.55 * height


def _blocks(rows: list[Row]) -> list[list[Row]]:
    """The rows, with each run of them that stands in columns taken apart into those columns."""
    blocks: list[list[Row]] = [[]]
    at = 0
    while at < len(rows):
        if found := _columns(rows[at:]):
            count, left, right = found
            blocks += [*_blocks(_rows(left)), *_blocks(_rows(right)), []]
            at += count
        else:
            blocks[-1].append(rows[at])
            at += 1
    return [block for block in blocks if block]


def _columns(rows: list[Row]) -> tuple[int, list[Phrase], list[Phrase]] | None:
    """If prose stands on both sides of a gutter from the first row on: how many rows, and the two sides."""
    gutters = {
        (before.right, after.left)
        for row in rows[: 2 * _PROSE_LINES]
        for before, after in pairwise(row)
        if after.left - before.right >= _GUTTER * min(before.height, after.height)
    }
    # Columns whose lines are not level share no row, so a gutter also shows between one row and the next.
    gutters |= {
        (before.right, after.left)
        for upper, lower in pairwise(rows[: 2 * _PROSE_LINES])
        for before, after in ((upper[-1], lower[0]), (lower[-1], upper[0]))
        if after.left - before.right >= _GUTTER * min(before.height, after.height)
    }
    best = None
    for start, end in sorted(gutters):
        count, left, right = _beside(rows, max((start + end) / 2, end - rows[0][0].height))
        if count > (best[0] if best else 0) and _is_prose(left) and _is_prose(right):
            best = count, left, right
    return best


def _beside(rows: list[Row], gutter: float) -> tuple[int, list[Phrase], list[Phrase]]:
    """The first rows that leave the gutter free, and what stands to its left and right in them."""
    left: list[Phrase] = []
    right: list[Phrase] = []
    for count, row in enumerate(rows):
        pieces = [piece for phrase in row for piece in _cut_at(phrase, gutter)]
        if any(piece.left < gutter < piece.right for piece in pieces):
            return count, left, right
        for piece in pieces:
            (left if piece.right <= gutter else right).append(piece)
    return len(rows), left, right


def _cut_at(phrase: Phrase, gutter: float) -> list[Phrase]:
    """Across a narrow gutter, two columns' lines are sometimes found as one."""
    if phrase.left < gutter < phrase.right:
        for at, ((_, end), (start, _)) in enumerate(pairwise(phrase.edges), 1):
            if end <= gutter <= start and start - end >= _JOINED_GUTTER * phrase.height:
                halves = slice(at), slice(at, None)
                return [
                    replace(phrase, words=phrase.words[half], edges=phrase.edges[half]) for half in halves
                ]
    return [phrase]


def _is_prose(phrases: list[Phrase]) -> bool:
    if len(phrases) < _PROSE_LINES:
        return False
    worded = [sum(any(map(str.isalpha, word.text)) for word in phrase.words) for phrase in phrases]
    return median(worded) >= _PROSE_WORDS


def _parted(rows: list[Row]) -> list[list[Row]]:
    middles = [median(phrase.middle for phrase in row) for row in rows]
    steps = [lower - upper for upper, lower in pairwise(middles)]
    height = median(phrase.height for row in rows for phrase in row)
    usual = min(float(np.percentile(steps, 25)), 2 * height) if steps else 0
    parts = [[rows[0]]]
    for row, step in zip(rows[1:], steps, strict=True):
        if step > usual + _PARAGRAPH * height:
            parts.append([])
        parts[-1].append(row)
    return parts
