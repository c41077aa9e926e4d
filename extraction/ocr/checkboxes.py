"""The check boxes of a scan. They are painted out before it is spelled, or they would be read as letters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
import regex

from extraction.ocr.band import Marks
from extraction.ocr.order import levelling_of
from extraction.ocr.spelling import Line, Word, sides, spell
from extraction.page.squares import UNCLEAR, Edges, Mark, Mask, Square, check_boxes, square_at

_SMALLEST, _LARGEST = 0.42, 2.2  # A box's side, in heights of a line.
_SMALLEST_RING, _TALLEST_LETTER = 0.6, 0.8
_PLAIN_TO_SEE = 22  # The pixels from which a box's rounded corners can be told from a letter's curves.
_FAINT, _INK = 0.25, 0.42  # Shares of the text's full contrast.
_LEGIBLE, _SURE = 0.6, 0.9  # Confidences of a word.
_SPACE, _LETTER_SPACE = 0.33, 0.2  # In a box's sides.
_MOST_SQUARES = 600
_HAN = regex.compile(r"\p{Han}")
_LIKE_A_BOX = "口囗回区図图冈凶"
_SIGN = regex.compile(r"[□■▢◻☐☑☒]")


@dataclass(frozen=True, slots=True)
class CheckBox:
    word: Word
    ink: np.ndarray  # The x and y of each pixel of its frame and its mark.


def find_boxes(grey: np.ndarray, lines: list[Line]) -> list[CheckBox]:
    """`lines` are the level ones, which give the page's slant and the size of its print."""
    lines = [line for line in lines if line.is_text]
    worded = [line for line in lines if line.length > 1]
    if not worded:
        return []
    height = float(np.median([sides(line.corners)[1] for line in worded]))
    page = _Levelled(grey, lines, height)
    squares = [square for square in page.squares() if page.stands_by_words(square)]
    squares = page.unlike_letters(squares)
    if len(squares) > _MOST_SQUARES:
        return []
    boxes = []
    for square, sign, doubt in check_boxes(squares, by_hand=True):
        left, top, right, bottom = square.edges
        corners = page.in_picture(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]))
        word = Word(sign, corners, 1, corners.mean(axis=0, keepdims=True), doubt=doubt)
        boxes.append(CheckBox(word, page.in_picture(page.pixels_of(square))))
    return boxes


class _Levelled:
    """A page's ink and words, with its slant taken out."""

    def __init__(self, grey: np.ndarray, lines: list[Line], height: float) -> None:
        self.height = height
        self._levelling = levelling_of([line.words for line in lines])
        outline = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * grey.shape[::-1] @ self._levelling
        self._origin = outline.min(axis=0).round()
        size = np.ceil(outline.max(axis=0) - self._origin).astype(int).tolist()
        matrix = np.column_stack([self._levelling.T, -self._origin])
        strength = cv2.warpAffine(_darkness(grey, height), matrix, size)
        self.words = [(word, line) for line in lines for word in line.words]
        corners = np.array([word.corners for word, _ in self.words]) @ self._levelling - self._origin
        self.places = np.hstack([corners.min(axis=1), corners.max(axis=1)])
        spread = self.places[:: len(corners) // 40 + 1].clip(0).astype(int).tolist()
        full = np.median(
            [strength[top:bottom, left:right].max(initial=0) for left, top, right, bottom in spread]
        )
        self._strength = strength
        self.faint: Mask = strength > _FAINT * full
        self.ink: Mask = strength > _INK * full

    def in_picture(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points + self._origin) @ self._levelling.T)

    def squares(self) -> Iterator[Square]:
        for square in (*self._frames(), *self._rings()):
            if self._stands_free(square):
                is_touched = square.mark is Mark.NONE and self._overshoot(square) > 0.25 * square.side
                yield replace(square, mark=Mark.OTHER) if is_touched else square

    def _frames(self) -> Iterator[Square]:
        """A tick may run over the frame, so frames are looked for among the straight strokes alone."""
        length, faint = max(5, round(0.33 * self.height)) | 1, self.faint.view(np.uint8)
        across = cv2.morphologyEx(faint, cv2.MORPH_OPEN, np.ones((1, length), np.uint8))
        down = cv2.morphologyEx(faint, cv2.MORPH_OPEN, np.ones((length, 1), np.uint8))
        for left, top, right, bottom in self._bounds(np.maximum(across, down), _SMALLEST, 1.5 * _LARGEST):
            first, last = _outermost(down[top:bottom, left:right].sum(axis=0))
            upper, lower = _outermost(across[top:bottom, left:right].sum(axis=1))
            edges = left + first, top + upper, left + last, top + lower
            if _SMALLEST * self.height < lower - upper < _LARGEST * self.height:
                square = square_at(self.faint, self.ink, edges)
                if square and not square.is_round and self._has_corners(square):
                    yield square

    def _rings(self) -> Iterator[Square]:
        for left, top, right, bottom in self._bounds(self.faint, _SMALLEST_RING, _LARGEST):
            square = square_at(self.faint, self.ink, (left, top, right, bottom))
            if square and square.is_round:
                yield square

    def _bounds(self, ink: np.ndarray, least: float, most: float) -> list[list[int]]:
        """Those of each piece of this ink whose sides are between so many heights of a line."""
        marks = Marks.of(ink)
        is_sized = np.minimum(marks.width, marks.height) > least * self.height
        is_sized &= np.maximum(marks.width, marks.height) < most * self.height
        bounds: list[list[int]] = np.column_stack((marks.left, marks.top, marks.right, marks.bottom))[
            is_sized
        ].tolist()
        return bounds

    def _has_corners(self, square: Square) -> bool:
        """Whether they are about as dark as its sides, or only just rounded. Those of a D or an O are not."""
        left, top, right, bottom = square.edges
        own, depth = self._strength[top:bottom, left:right], max(2, round(0.12 * square.side))
        turns = [np.rot90(own, turn)[:depth] for turn in range(4)]
        side = np.median([turn[:, depth:-depth].mean() for turn in turns])
        if min(turn[:, :depth].mean() for turn in turns) > (0.65 if square.mark is Mark.NONE else 0.5) * side:
            return True
        outermost = [turn[:2].max(axis=0)[depth + 1 : -depth - 1] for turn in turns]
        return square.side >= _PLAIN_TO_SEE and all(line.min() > 0.6 * np.median(line) for line in outermost)

    def _around(self, square: Square) -> tuple[Edges, Mask]:
        """Its surroundings, and in them the ink that hangs together with it."""
        left, top, right, bottom = square.edges
        x, y = max(0, left - square.side), max(0, top - square.side)
        marks = Marks.of(self.faint[y : bottom + square.side, x : right + square.side])
        own = np.unique(marks.labels[top - y : bottom - y, left - x : right - x])
        return (x, y, x + marks.labels.shape[1], y + len(marks.labels)), np.isin(marks.labels, own[own > 0])

    def pixels_of(self, square: Square) -> np.ndarray:
        (left, top, *_), own = self._around(square)
        return np.asarray(np.argwhere(own)[:, ::-1] + (left, top))

    def _overshoot(self, square: Square) -> float:
        pixels = self.pixels_of(square)
        return float(max(*(square.edges[:2] - pixels.min(axis=0)), *(pixels.max(axis=0) - square.edges[2:])))

    def _crowded_sides(self, square: Square, gap: float) -> int:
        """On how many of its left and right other ink is closer than this share of its side."""
        (x, y, right_end, bottom_end), own = self._around(square)
        left, top, right, bottom = square.edges
        room = round(gap * square.side)
        level = (self.ink[y:bottom_end, x:right_end] & ~own)[top - y : bottom - y]
        beside = level[:, max(0, left - room - x) : left - x], level[:, right - x : right + room - x]
        return sum(int(side.sum() > 0.015 * square.side**2) for side in beside)

    def _stands_free(self, square: Square) -> bool:
        """A letter has its neighbours closer, and a piece of a QR code hangs together with more."""
        may_touch_caption = square.mark in (Mark.NONE, Mark.TICK) and not square.is_round
        is_clear = self._crowded_sides(square, _LETTER_SPACE) <= may_touch_caption
        return is_clear and bool(self._around(square)[1].mean() < 0.3)

    def unlike_letters(self, squares: list[Square]) -> list[Square]:
        """A blurred letter may look like a box. So a small one needs room, or the size of one with room."""
        sizes = {
            square.side
            for square in squares
            if square.mark is not Mark.OTHER and not self._crowded_sides(square, _SPACE)
        }
        return [
            square
            for square in squares
            if square.side > _TALLEST_LETTER * self.height
            or any(0.92 < square.side / side < 1.25 for side in sizes)
        ]

    def stands_by_words(self, square: Square) -> bool:
        """Whether it may have a caption, and is not itself a character of a word."""
        left, top, right, bottom = square.edges
        lefts, tops, rights, bottoms = self.places.T
        is_level = (tops < bottom + self.height / 2) & (bottoms > top - self.height / 2)
        middle = np.array([(left + right) / 2, (top + bottom) / 2])
        is_over = ((self.places[:, :2] < middle) & (middle < self.places[:, 2:])).all(axis=1)
        if any(self._is_letter(square, *self.words[at]) for at in np.flatnonzero(is_over)):
            return False
        beside = np.flatnonzero(is_level & ((rights > right + square.side) | (lefts < left - square.side)))
        return any(sum(map(str.isalpha, self.words[at][0].text)) > 1 for at in beside)

    def _is_letter(self, square: Square, word: Word, line: Line) -> bool:
        """Whether the word that was read at its place accounts for it."""
        if _HAN.search(word.text):
            return any(
                other is not word and _HAN.search(other.text.strip(_LIKE_A_BOX)) for other in line.words
            )
        along = (word.centres @ self._levelling - self._origin)[:, 0]
        at = int(np.abs(along - (square.edges[0] + square.edges[2]) / 2).argmin())
        is_named = word.text[at].isalnum() and square.edges[0] < along[at] < square.edges[2]
        if is_named and 0 < at < len(word.text) - 1 and word.text[at - 1 : at + 2].isalnum():
            return True
        if not is_named or word.confidence < (_LEGIBLE if square.mark is Mark.OTHER else _SURE):
            return False
        return len(word.text) > 1 or (square.mark is Mark.OTHER and word.text not in "Xx")


def _darkness(grey: np.ndarray, height: float) -> np.ndarray:
    """How much darker each pixel is than the paper around it. Even a box that is filled in is no paper."""
    small = (
        cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        if min(grey.shape) > 8
        else grey
    )
    reach = round(_LARGEST * height / 4) | 1
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    return cv2.subtract(cv2.resize(paper, grey.shape[::-1]), grey)


def _outermost(lengths: np.ndarray) -> tuple[int, int]:
    """Where the first of the long strokes begins, and the last ends."""
    long = np.flatnonzero(lengths >= 0.55 * lengths.max())
    return int(long[0]), int(long[-1]) + 1


def painted_out(pixels: np.ndarray, boxes: list[CheckBox]) -> np.ndarray:
    pixels = pixels.copy()
    for box in boxes:
        points = box.ink.round().astype(int).clip(0, np.array(pixels.shape[1::-1]) - 1)
        left, top = (points.min(axis=0) - 6).clip(0)
        right, bottom = points.max(axis=0) + 7
        patch = pixels[top:bottom, left:right]
        is_box = np.zeros(patch.shape[:2], np.uint8)
        is_box[points[:, 1] - top, points[:, 0] - left] = 1
        cv2.fillConvexPoly(is_box, (box.word.corners - (left, top)).round().astype(np.int32), 1)
        is_painted = cv2.dilate(is_box, np.ones((5, 5), np.uint8)) > 0
        patch[is_painted] = np.median(patch[~is_painted] if not is_painted.all() else patch[0], axis=0)
    return pixels


def spelled_again(pixels: np.ndarray, lines: list[Line], boxes: list[CheckBox]) -> list[Line]:
    """The lines, with those that had a box in them read from `pixels`, where it is painted out."""
    centres = np.array([box.word.centres[0] for box in boxes])
    again = []
    for line in lines:
        along, down = _in_line(line, centres)
        width, height = sides(line.corners)
        is_inside = (along > -height / 2) & (along < width + height / 2) & (down > 0) & (down < height)
        if not is_inside.any():
            again.append(line)
        elif width > 1.5 * height:
            again.append(spell(pixels, line.corners))
    return again


def _in_line(line: Line, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along the line each point is, and how far below its top."""
    width, height = sides(line.corners)
    moved = points - line.corners[0]
    along, down = line.corners[1] - line.corners[0], line.corners[3] - line.corners[0]
    return moved @ along / max(width, 1), moved @ down / max(height, 1)


def with_boxes(lines: list[Line], boxes: list[CheckBox]) -> list[Line]:
    """Each box as a word of the line that it stands in or before, or else as a line of its own."""
    lines = [_with_signs_doubted(line) for line in lines if line.words]
    for word in (box.word for box in boxes):
        for at, line in enumerate(lines):
            [along], [down] = _in_line(line, word.centres)
            width, height = sides(line.corners)
            if -2 * height < along < width and 0.15 * height < down < 0.85 * height:
                count = int((_in_line(line, np.array([w.centres[0] for w in line.words]))[0] < along).sum())
                after = [replace(w, spaced=True) for w in line.words[count : count + 1]]
                lines[at] = replace(line, words=[*line.words[:count], word, *after, *line.words[count + 1 :]])
                break
        else:
            lines.append(Line(word.corners, [word]))
    return lines


def _with_signs_doubted(line: Line) -> Line:
    """The network may name a box where the ink showed none, and cannot be trusted on what is in it."""

    def may_be_box(word: Word) -> bool:
        return bool(_SIGN.search(word.text)) or (word.text == "口" and word.spaced)

    words = [replace(word, doubt=word.doubt or UNCLEAR) if may_be_box(word) else word for word in line.words]
    return replace(line, words=words)
