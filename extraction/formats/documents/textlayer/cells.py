"""Where a table's cells are so tight that the figures of two would run into one."""

import numpy as np
from numpy.typing import NDArray

from extraction.formats.documents.textlayer.glyphs import BOTTOM, LEFT, RIGHT, TOP, Boxes, Glyphs, Indices

_WIDEST_GAP = 1.5  # In heights of the line. A wider one parts two cells anyway.
_LEAST_GAP = 0.05  # Less is kerning, or rounding.
_WIDEST_SPACE = 0.4
_WIDEST_RULE = 3  # In points.
_MOST_SHAPES = 2_000


def cell_starts(
    glyphs: Glyphs, indices: Indices, boxes: Boxes, is_digit: NDArray[np.bool_]
) -> tuple[Indices, Indices]:
    """The places among these characters at which a new cell begins beside a digit: surely, and probably."""
    after = np.flatnonzero(is_digit[:-1] | is_digit[1:]) + 1
    left, right = boxes[after - 1], boxes[after]
    heights = np.maximum(left[:, BOTTOM] - left[:, TOP], 0.01)
    gaps = (right[:, LEFT] - left[:, RIGHT]) / heights
    is_level = np.abs(right[:, BOTTOM] - left[:, BOTTOM]) < 0.3 * heights
    is_apart = is_level & (gaps > _LEAST_GAP) & (gaps < _WIDEST_GAP)
    after, left, right = after[is_apart], left[is_apart], right[is_apart]
    if not len(after):
        return after, after
    middles = (left[:, TOP] + left[:, BOTTOM]) / 2
    is_ruled = _is_ruled(glyphs, left[:, RIGHT], right[:, LEFT], middles, heights[is_apart])
    distances = indices[after] - indices[after - 1]
    for at in np.flatnonzero(is_ruled & (distances > 1) & (gaps[is_apart] < _WIDEST_SPACE)).tolist():
        # A phrase that is too long for its cell runs over the rule, and may have a space just there.
        first, second = glyphs.objects(indices[after[at] - 1 : after[at] + 1].tolist())
        is_ruled[at] = first != second
    in_figures = after[is_digit[after - 1] & is_digit[after] & (distances == 1) & ~is_ruled]
    unruled = [at for at in in_figures.tolist() if _is_placed_apart(glyphs, int(indices[at]))]
    return after[is_ruled], np.array(unruled, np.intp)


def _is_ruled(
    glyphs: Glyphs, starts: Boxes, ends: Boxes, middles: Boxes, heights: Boxes
) -> NDArray[np.bool_]:
    """For each gap, whether a line runs down through it."""
    drawings = glyphs.drawings
    sides = drawings.boxes[:, 2:] - drawings.boxes[:, :2]
    shapes = np.flatnonzero(~drawings.is_picture & (sides[:, 1] > 0.8 * heights.min()))[:_MOST_SHAPES]
    if not len(shapes):
        return np.zeros(len(starts), bool)

    def reach(boxes: Boxes) -> NDArray[np.bool_]:
        is_level = (boxes[:, TOP, None] < middles - 0.35 * heights) & (
            boxes[:, BOTTOM, None] > middles + 0.35 * heights
        )
        return np.asarray(is_level & (boxes[:, LEFT, None] <= ends) & (boxes[:, RIGHT, None] >= starts))

    is_reached = reach(drawings.boxes[shapes])
    is_rule = sides[shapes, 0] <= _WIDEST_RULE
    is_ruled: NDArray[np.bool_] = is_reached[is_rule].any(axis=0)
    for shape in shapes[~is_rule & is_reached.any(axis=1)].tolist():
        is_ruled |= reach(glyphs.stroked_edges(shape)).any(axis=0)
    return is_ruled


def _is_placed_apart(glyphs: Glyphs, index: int) -> bool:
    """Whether a character begins a new piece of text in the same font, and not every character does."""
    around = [at for at in (index - 2, index - 1, index, index + 1) if 0 <= at < len(glyphs.text)]
    objects = dict(zip(around, glyphs.objects(around), strict=True))
    is_first = objects[index] != objects[index - 1] and len(set(glyphs.fonts([index - 1, index]))) == 1
    goes_back = objects.get(index - 2) == objects[index - 1]
    return is_first and (goes_back or objects.get(index + 1) == objects[index])
