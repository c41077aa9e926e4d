"""Whether a small square in a picture of a page is a check box, and what is marked in it.

It judges a scan's boxes and those that a PDF draws, so it needs nothing that only OCR has.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Edges = tuple[int, int, int, int]  # Left, top, right and bottom, in pixels.

EMPTY, TICKED = "☐", "☒"
UNCLEAR = "It cannot be told whether this box is ticked. Compare it with the page."
_BLACKED_OUT = "This box is filled in while others are ticked, so it may have been cancelled."

_FEWEST_PIXELS = 9  # Along one side.
_SPECK = 0.007  # The share of a box's inside that may be inked while it is still empty.
_SMALLEST_MARK = 0.4  # Of the inside's width and height.


class Mark(Enum):
    NONE = auto()
    TICK = auto()  # Or a cross.
    FILL = auto()  # Or a dot in its middle.
    OTHER = auto()  # A scribble, a stroke that barely touches it, or an emblem.


@dataclass(frozen=True, slots=True)
class Square:
    edges: Edges
    mark: Mark
    is_round: bool = False

    @property
    def side(self) -> int:
        return self.edges[3] - self.edges[1]

    def moved(self, across: int, down: int) -> "Square":
        left, top, right, bottom = self.edges
        return replace(self, edges=(left + across, top + down, right + across, bottom + down))


def _is_about_square(width: float, height: float) -> bool:
    return 0.78 * height < width < 1.4 * height


def square_at(faint: Mask, ink: Mask, edges: Edges) -> Square | None:
    """None unless a frame or a ring stands free just there. It may be `faint`, but a mark must be `ink`."""
    left, top, right, bottom = edges
    own = faint[top:bottom, left:right]
    if min(own.shape) < _FEWEST_PIXELS or not _is_about_square(right - left, bottom - top):
        return None
    is_round = not _is_framed(own)
    if (is_round and not _is_ringed(own)) or _is_in_a_grid(faint, edges):
        return None
    is_tint = own[_inside(own, is_round)].mean() > 0.8 and ink[top:bottom, left:right].mean() < 0.1
    return None if is_tint else marked(faint, ink, edges, is_round=is_round)


def marked(faint: Mask, ink: Mask, edges: Edges, *, is_round: bool = False) -> Square:
    """What is in a place that is known to be a box."""
    left, top, right, bottom = edges
    own = faint[top:bottom, left:right]
    if min(own.shape) < _FEWEST_PIXELS:
        return Square(edges, Mark.OTHER)
    inside = _inside(own, is_round)
    mark = _mark(ink[top:bottom, left:right], inside)
    is_smudged = mark is Mark.NONE and 0.06 < own[inside].mean() < 0.8
    return Square(edges, Mark.OTHER if is_smudged else mark, is_round)


def check_boxes(squares: Sequence[Square], *, by_hand: bool) -> Iterator[tuple[Square, str, str]]:
    """Those of a page's squares that are check boxes, each with its sign and any doubt about that.

    A bullet, an icon and the corner of a QR code look like a filled box, but have no empty one as their like.
    """
    squares = [one for one in squares if not any(_are_joined(one, other) for other in squares)]
    for square in squares:
        marks = {other.mark for other in squares if _are_alike(square, other)}
        if square.is_round:
            is_box = Mark.NONE in marks and not marks.isdisjoint((Mark.TICK, Mark.FILL))
        elif square.mark is Mark.FILL:
            is_box = Mark.NONE in marks
        else:
            is_box = by_hand or not marks.isdisjoint((Mark.NONE, Mark.TICK))
        if is_box:
            is_cancelled = square.mark is Mark.FILL and Mark.TICK in marks
            doubt = UNCLEAR if square.mark is Mark.OTHER else _BLACKED_OUT * is_cancelled
            yield square, EMPTY if square.mark is Mark.NONE else TICKED, doubt


def _are_alike(one: Square, other: Square) -> bool:
    return one.is_round == other.is_round and 0.8 < one.side / other.side < 1.25


def _are_joined(one: Square, other: Square) -> bool:
    """As are the squares for the digits of a date."""
    gap = max(one.edges[0], other.edges[0]) - min(one.edges[2], other.edges[2])
    return one is not other and abs(one.edges[1] - other.edges[1]) < one.side / 3 and gap < one.side / 3


def _from_each_side(own: Mask) -> tuple[Mask, ...]:
    """The picture, turned so that its left, top, right and bottom in turn are the first row."""
    return own.T, own, own.T[::-1], own[::-1]


def _is_framed(own: Mask) -> bool:
    """Whether it has four straight sides. Its corners may be a little rounded."""
    depth = max(2, round(0.1 * len(own)))
    for side in _from_each_side(own):
        corner = max(1, round(0.09 * side.shape[1]))
        is_inked = side[:depth, corner:-corner].sum(axis=0) > 0
        if is_inked.mean() < 0.9 or not (is_inked[0] and is_inked[-1]):
            return False
    return True


def _places(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """How far across and down each pixel is, from -1 to 1."""
    down, across = ((2 * np.arange(count) + 1) / count - 1 for count in shape)
    return across[None, :], down[:, None]


def _is_ringed(own: Mask) -> bool:
    across, down = _places(own.shape)
    radius = np.hypot(across, down)
    angles = np.arctan2(down, across)[own & (radius > 0.8) & (radius < 1.05)]
    is_whole = len(np.unique(np.floor(angles * 12 / np.pi))) >= 24
    return is_whole and own[radius > 1.12].mean() < 0.05 and abs(own.shape[0] / own.shape[1] - 1) < 0.12


def _is_in_a_grid(faint: Mask, edges: Edges) -> bool:
    """Whether its sides run on past its corners, as those of a table's cell do."""
    left, top, right, bottom = edges
    reach, depth = max(3, (bottom - top) // 3), max(2, (bottom - top) // 8)
    running_on = 0
    for lines, (start, end), (near, far) in (
        (faint, (left, right), (top, bottom)),
        (faint.T, (top, bottom), (left, right)),
    ):
        for side in (lines[near : near + depth], lines[far - depth : far]):
            for beyond in (side[:, max(0, start - reach) : start], side[:, end : end + reach]):
                running_on += beyond.shape[1] == reach and bool(beyond.any(axis=0).all())
    return running_on > 1


def _inside(own: Mask, is_round: bool) -> Mask:
    """The pixels that are well clear of its frame."""
    insets = []
    for side in _from_each_side(own):
        middle = side[:, side.shape[1] // 3 : -side.shape[1] // 3]
        frame_ends = (np.maximum.accumulate(middle) & ~middle).argmax(axis=0)
        thickness = float(np.percentile(np.where(frame_ends, frame_ends, len(side)), 30))
        insets.append(round(min(thickness + max(1, 0.06 * len(side)), 0.2 * len(side))))
    left, top, right, bottom = insets
    inside = np.zeros_like(own)
    inner = inside[top:-bottom, left:-right]
    across, down = _places(inner.shape)
    inner[:] = np.hypot(across, down) < (0.95 if is_round else 1.25)
    return inside


def _mark(ink: Mask, inside: Mask) -> Mark:
    share = ink[inside].mean()
    if share < _SPECK:
        return Mark.NONE
    if share > 0.96:
        return Mark.FILL
    room = _cropped(inside).shape
    mark, gaps = _cropped(ink & inside), _cropped(~ink & inside)
    if share > 0.5 and _is_large(gaps, room) and _is_tick(gaps):  # A browser draws a white one on blue.
        return Mark.TICK
    if not _is_large(mark, room):
        return Mark.OTHER
    if _is_dot(mark) and mark.shape != room:
        return Mark.FILL
    return Mark.TICK if share < 0.75 and (_is_cross(mark) or _is_tick(mark)) else Mark.OTHER


def _cropped(mask: Mask) -> Mask:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def _is_large(mark: Mask, room: tuple[int, ...]) -> bool:
    return all(own >= _SMALLEST_MARK * whole for own, whole in zip(mark.shape, room, strict=True))


def _is_dot(mark: Mask) -> bool:
    return bool(mark[np.hypot(*_places(mark.shape)) < 0.85].mean() > 0.97)


def _strokes(mark: Mask) -> float:
    """How many strokes a line across it, or else down it, usually meets."""
    starts = (np.diff(way.astype(np.int8), prepend=0) > 0 for way in (mark, mark.T))
    return float(max(own.sum(axis=1).mean() for own in starts))


def _is_cross(mark: Mask) -> bool:
    """It has four arms, which leave paper between them."""
    if _strokes(mark) > 2:
        return False
    down, across = np.nonzero(mark)
    down, across = down / mark.shape[0], across / mark.shape[1]
    best = 0.0
    for x in (0.35, 0.5, 0.65):  # By hand, the strokes seldom meet in the middle.
        for y in (0.35, 0.5, 0.65):
            arms = [
                np.column_stack((np.abs(across - x), np.abs(down - y)))[is_in_arm]
                for is_in_arm in (((across < x) == a) & ((down < y) == b) for a in (0, 1) for b in (0, 1))
            ]
            if all(len(arm) > 0.08 * len(down) for arm in arms):
                best = max(best, min(_along_a_ray(arm) for arm in arms))
    return best > 0.75


def _along_a_ray(points: np.ndarray) -> float:
    """The share of the points that lie near one slanting line from the origin."""
    across, down = points.mean(axis=0)
    if not 0.35 * across < down < across / 0.35:
        return 0
    return float((np.abs(points @ (down, -across)) < 0.16 * np.hypot(across, down)).mean())


def _is_tick(mark: Mask) -> bool:
    """One stroke that rises to the right, perhaps after a shorter one that falls."""
    columns = np.flatnonzero(mark.any(axis=0))
    own = mark[:, columns]
    tops, bottoms = own.argmax(axis=0), len(own) - own[::-1].argmax(axis=0)
    is_one_stroke = (own.sum(axis=0) >= bottoms - tops - 1).mean() > 0.85
    if not is_one_stroke or mark.mean() > 0.62 or len(columns) < 0.7 * mark.shape[1]:
        return False
    depths = (tops + bottoms) / 2 / len(own)
    foot = int(depths.argmax())
    rising = depths[foot:]
    is_slanted = np.abs(rising - np.linspace(rising[0], rising[-1], len(rising))).max() < 0.2
    return bool(
        foot < 0.62 * len(depths) and is_slanted and rising[-1] < min(rising[0] - 0.4, depths[0] - 0.08)
    )
