"""The ink that lies outside every line that was found, such as a minus that stands apart from its figure."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import regex

from extraction.ocr.band import Marks, contrast
from extraction.ocr.order import levelling_of
from extraction.ocr.proofreading import UNREAD
from extraction.ocr.spelling import Line, Word, sides, spell

_LONE_DASH = "A dash stands apart beside this figure, and may be its minus sign."
_OVERLOOKED = "OCR found this only on a second look, and it may be a mere mark. Compare it with the page."

_MOST_MARKS = 3_000  # The largest are looked at. A photograph or a dirty glass gives many more.
_MOST_READINGS = 30  # Of groups of marks on one page.
_INK = 0.4  # The share of the text's full contrast from which a pixel is ink.
_SURE = 0.95
_DASH = regex.compile(r"[\p{Pd}−]")
_FIGURE = regex.compile(r"[\d\p{Sc}]")
_AMOUNT = regex.compile(r"[\p{Sc}\d]|[A-Z]{2,3}\Z")
_UNOPENED = regex.compile(r"[^(]*\d\)")  # A loss, whose other bracket stands at the edge of its cell.
_WORTH_KEEPING = regex.compile(r"[\d\p{Sc}()%]|\p{L}{3}")


def with_strays(pixels: np.ndarray, grey: np.ndarray, level: list[Line], others: list[Line]) -> list[Line]:
    """The level lines, with what could be read of the ink outside all lines, and doubts beside the rest."""
    if not level:
        return level
    levelling = levelling_of([line.words for line in level])
    height = float(np.median([sides(line.corners)[1] for line in level]))
    boxes = _stray_boxes(grey, [*level, *others], height, levelling)
    rows = _Rows(level, levelling)
    added = []
    for box in _dashes(boxes, height):
        if (figure := rows.figure_signed_by(box)) is not None:
            rows.doubts[figure] = _LONE_DASH
            corners = _corners((box[0], rows.tops[figure], box[2], rows.bottoms[figure]), levelling)
            dash = Word("-", corners, 1, corners.mean(axis=0, keepdims=True), doubt=_LONE_DASH)
            added.append(Line(corners, [dash]))
    for box in rows.lone_dashes():
        if (figure := rows.figure_signed_by(box)) is not None:
            rows.doubts[figure] = _LONE_DASH
    for box, count in _groups(boxes, height)[:_MOST_READINGS]:
        beside = rows.level_with(box)
        if not len(beside) and count < 3:
            continue
        margin = 0.3 * (box[3] - box[1])
        line = spell(pixels, _corners(box + margin * np.array([-1, -1, 1, 1]), levelling))
        if line.confidence >= _SURE and _WORTH_KEEPING.search("".join(word.text for word in line.words)):
            added.append(replace(line, words=[replace(word, doubt=_OVERLOOKED) for word in line.words]))
        for word, gap in zip(beside.tolist(), rows.gaps(box)[beside], strict=True):
            text = rows.words[word].text
            if (gap < 0.6 * height and _FIGURE.search(text)) or _UNOPENED.fullmatch(text):
                rows.doubts.setdefault(word, UNREAD)
    return [*rows.doubted(), *added]


class _Rows:
    """The words of a page's level lines, with their bounds once the page's slant is taken out."""

    def __init__(self, lines: list[Line], levelling: np.ndarray) -> None:
        self.lines = lines
        self.words = [word for line in lines for word in line.words]
        corners = np.array([word.corners for word in self.words]) @ levelling
        self.lefts, self.rights = corners[:, ::3, 0].mean(axis=1), corners[:, 1:3, 0].mean(axis=1)
        self.tops, self.bottoms = corners[:, :2, 1].mean(axis=1), corners[:, 2:, 1].mean(axis=1)
        self.doubts: dict[int, str] = {}

    def level_with(self, box: np.ndarray) -> np.ndarray:
        depth = ((box[1] + box[3]) / 2 - self.tops) / (self.bottoms - self.tops)
        return np.flatnonzero((depth > 0.3) & (depth < 0.75))

    def gaps(self, box: np.ndarray) -> np.ndarray:
        return np.asarray(np.maximum(self.lefts - box[2], box[0] - self.rights))

    def lone_dashes(self) -> Iterator[np.ndarray]:
        """The box of each dash that was read as a word, with more than a space to one side of it."""
        for at, word in enumerate(self.words):
            if _DASH.fullmatch(word.text):
                box = np.array([self.lefts[at], self.tops[at], self.rights[at], self.bottoms[at]])
                row = self.level_with(box)
                gaps = np.sort(self.gaps(box)[row[row != at]])
                if len(gaps) < 2 or gaps[1] > 0.6 * (box[3] - box[1]):
                    yield box

    def figure_signed_by(self, dash: np.ndarray) -> int | None:
        """The figure just before a dash, or the next one however far: a minus may be at a cell's edge."""
        row, gaps = self.level_with(dash), self.gaps(dash)
        row = row[np.argsort(gaps[row])]
        row = row[[not _DASH.fullmatch(self.words[word].text) for word in row]] if len(row) else row
        before, after = row[self.rights[row] <= dash[2]], row[self.rights[row] > dash[2]]
        is_amount = len(after) and _AMOUNT.match(self.words[after[0]].text)
        is_amount = is_amount and any(_FIGURE.search(self.words[word].text) for word in after[:2])
        is_close = gaps < (1 if is_amount else 3) * (self.bottoms - self.tops)
        if len(before) and is_close[before[0]] and _FIGURE.search(self.words[before[0]].text):
            return int(after[0] if is_amount and after[0] == row[0] else before[0])
        return int(after[0]) if is_amount else None

    def doubted(self) -> list[Line]:
        words = (replace(w, doubt=w.doubt or self.doubts.get(n, "")) for n, w in enumerate(self.words))
        return [replace(line, words=[next(words) for _ in line.words]) for line in self.lines]


def _stray_boxes(grey: np.ndarray, lines: list[Line], height: float, levelling: np.ndarray) -> np.ndarray:
    """The left, top, right and bottom of each mark whose middle is in no line, levelled."""
    covered = np.zeros(grey.shape, np.uint8)
    for line in lines:
        cv2.fillConvexPoly(covered, line.corners.round().astype(np.int32), 1)
    in_lines = covered[::3, ::3] > 0
    if not in_lines.any():
        return np.zeros((0, 4))
    darkest, usual, lightest = np.percentile(grey[::3, ::3][in_lines], (3, 50, 97))
    is_dark = lightest - usual > 1.5 * (usual - darkest)
    strength = contrast(grey, max(3, round(height / 2)), is_dark=is_dark)
    marks = Marks.of(strength > _INK * np.percentile(strength[::3, ::3][in_lines], 95))
    is_stray = (covered[marks.y.astype(int), marks.x.astype(int)] == 0) & (marks.area > (0.06 * height) ** 2)
    strays = np.flatnonzero(is_stray)
    strays = strays[np.argsort(-marks.area[strays])[:_MOST_MARKS]]
    middles = np.column_stack([marks.x, marks.y])[strays] @ levelling
    halves = np.column_stack([marks.width, marks.height])[strays] / 2
    return np.hstack([middles - halves, middles + halves])


def _dashes(boxes: np.ndarray, height: float) -> np.ndarray:
    """The short level strokes that stand alone, and so are no part of a dashed line."""
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    flat = boxes[heights < 0.2 * height]
    dashes = boxes[(heights < 0.2 * height) & (widths > np.maximum(0.13 * height, 1.45 * heights))]
    dashes = dashes[dashes[:, 2] - dashes[:, 0] < 1.1 * height]
    gaps = np.maximum(dashes[:, None, 0] - flat[:, 2], flat[:, 0] - dashes[:, None, 2])
    is_in_row = (gaps < height) & (np.abs(dashes[:, None, 1] - flat[:, 1]) < 0.15 * height)
    return np.asarray(dashes[is_in_row.sum(axis=1) == 1])


def _groups(boxes: np.ndarray, height: float) -> list[tuple[np.ndarray, int]]:
    """The marks of a letter's size, joined where they stand side by side: each group's box and count."""
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    letters = boxes[(heights > 0.3 * height) & (heights < 1.1 * height) & (widths < 2 * height)]
    groups = np.zeros((len(letters), 4))
    counts: list[int] = []
    for box in letters[np.argsort(letters[:, 0])]:
        middle, so_far = (box[1] + box[3]) / 2, groups[: len(counts)]
        is_beside = (box[0] - so_far[:, 2] < 0.7 * height) & (so_far[:, 1] < middle) & (middle < so_far[:, 3])
        if is_beside.any():
            at = int(is_beside.argmax())
            groups[at] = [*np.minimum(groups[at, :2], box[:2]), *np.maximum(groups[at, 2:], box[2:])]
            counts[at] += 1
        else:
            groups[len(counts)] = box
            counts.append(1)
    return sorted(zip(groups, counts, strict=False), key=lambda group: -group[1])


def _corners(box: np.ndarray | tuple[float, ...], levelling: np.ndarray) -> np.ndarray:
    """A levelled box as four corners in the picture."""
    left, top, right, bottom = box
    return np.asarray([(left, top), (right, top), (right, bottom), (left, bottom)] @ levelling.T)
