"""The ink in and around one line of text, as separate marks, and where its letters stand among them."""

from dataclasses import dataclass

import cv2
import numpy as np

from extraction.ocr.networks import STRIP_HEIGHT
from extraction.ocr.spelling import WIDEST_STRIP, Line, cut_out, sides

_MARGIN = 32  # The pixels around the line's own box, which is STRIP_HEIGHT high.
_BROADEST_STROKE = 25  # Anything broader is shading or a highlighter, which count as paper.
_INK = 0.45  # The share of the line's full contrast from which a pixel is ink.
_FAINT_INK = 0.2  # The same for what may be the faded part of a letter.
_RULE = 1.7  # In heights of a capital. No letter has a straight stroke so long.
_NEIGHBOURS = 7  # The letters from which a word's top and baseline are told. Paper curls, so they are near.
_TALL = frozenset("0123456789ABCDEFGHIKLMNOPRSTUVWXYZbdhkl")


@dataclass(frozen=True, slots=True)
class Marks:
    """Connected pieces of ink. Each array has an entry for a mark."""

    left: np.ndarray
    top: np.ndarray
    right: np.ndarray
    bottom: np.ndarray
    area: np.ndarray
    labels: np.ndarray  # For each pixel, the number of its mark from 1, or 0.

    @classmethod
    def of(cls, ink: np.ndarray) -> "Marks":
        _, labels, statistics, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(ink, np.uint8))
        left, top, width, height, area = statistics[1:].T
        return cls(left, top, left + width, top + height, area, labels)

    @property
    def width(self) -> np.ndarray:
        return np.subtract(self.right, self.left)

    @property
    def height(self) -> np.ndarray:
        return np.subtract(self.bottom, self.top)

    @property
    def x(self) -> np.ndarray:
        return np.add(self.left, self.right) / 2

    @property
    def y(self) -> np.ndarray:
        return np.add(self.top, self.bottom) / 2


@dataclass(frozen=True, slots=True)
class Place:
    """Where a word stands in its band."""

    left: float
    right: float
    top: float  # Of a capital.
    baseline: float
    centres: np.ndarray  # How far along each character is.

    @property
    def height(self) -> float:
        return self.baseline - self.top


def contrast(grey: np.ndarray, stroke: int, *, is_dark: bool) -> np.ndarray:
    """How much darker each pixel is than the paper around it, or how much lighter if the paper is dark."""
    operation = cv2.MORPH_TOPHAT if is_dark else cv2.MORPH_BLACKHAT
    return cv2.morphologyEx(grey, operation, np.ones((stroke, stroke), np.uint8))


class Band:
    """A line with a margin around it, cut out level and at one size."""

    def __init__(self, grey: np.ndarray, line: Line) -> None:
        self._origin = line.corners[0]
        length, height = sides(line.corners)
        width = min(WIDEST_STRIP, max(1, round(length * STRIP_HEIGHT / height)))
        self._step = (line.corners[1] - self._origin) / width
        down = (line.corners[3] - self._origin) / STRIP_HEIGHT
        outwards = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ np.array([self._step, down])
        size = width + 2 * _MARGIN, STRIP_HEIGHT + 2 * _MARGIN
        cut = cut_out(grey, line.corners + _MARGIN * outwards, size)

        box = np.s_[_MARGIN:-_MARGIN:2, _MARGIN:-_MARGIN:2]
        darkest, usual, lightest = np.percentile(cut[box], (3, 50, 97))
        strength = contrast(cut, _BROADEST_STROKE, is_dark=lightest - usual > 1.5 * (usual - darkest))
        full = np.percentile(strength[box], 95)
        self.ink, self.faint_ink = strength > _INK * full, strength > _FAINT_INK * full
        self.marks_with_rules = self.marks = Marks.of(self.ink)

        self.text = "".join(word.text for word in line.words)
        self.centres = self._along(np.vstack([word.centres for word in line.words]))
        self.places = self._places(line)
        self.rules = self._take_out_rules()

    def _along(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points - self._origin) @ self._step / (self._step @ self._step) + _MARGIN)

    def _places(self, line: Line) -> list[Place]:
        marks = self.marks
        middle = _MARGIN + STRIP_HEIGHT / 2
        is_letter = (marks.top < middle) & (marks.bottom > middle) & (marks.height < 1.1 * STRIP_HEIGHT)
        is_letter &= marks.height > 0.3 * STRIP_HEIGHT
        tall = self.centres[[character in _TALL for character in self.text]]
        holds_tall = ((marks.left[:, None] <= tall) & (tall <= marks.right[:, None])).any(axis=1)
        known = np.flatnonzero(is_letter & holds_tall)
        places = []
        for word in line.words:
            left, right = self._along(word.corners[:2])
            nearest = known[np.argsort(np.abs(marks.x[known] - (left + right) / 2))[:_NEIGHBOURS]]
            top, baseline = middle - 0.3 * STRIP_HEIGHT, middle + 0.3 * STRIP_HEIGHT
            if len(nearest):
                top, baseline = np.median([marks.top[nearest], marks.bottom[nearest]], axis=1)
            places.append(Place(left, right, top, baseline, self._along(word.centres)))
        return places

    def _take_out_rules(self) -> list[tuple[int, int]]:
        """Erase the straight lines that run down across the text, and return the left and right of each."""
        length = round(_RULE * max(place.height for place in self.places)) | 1
        if self.marks.height.max(initial=0) < length:
            return []
        widened = cv2.dilate(self.ink.astype(np.uint8), np.ones((1, 3), np.uint8))  # A rule may lean.
        rules = cv2.morphologyEx(widened, cv2.MORPH_OPEN, np.ones((length, 1), np.uint8), borderValue=0)
        self.ink &= rules == 0
        self.marks = Marks.of(self.ink)
        changes = np.diff(rules[_MARGIN + STRIP_HEIGHT // 2] > 0, prepend=False, append=False)
        return [(left, right) for left, right in np.flatnonzero(changes).reshape(-1, 2).tolist()]

    @property
    def ends(self) -> tuple[int, int]:
        """The left and right of the line's own box."""
        return _MARGIN, self.ink.shape[1] - _MARGIN
