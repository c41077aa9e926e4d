"""A minus that is drawn as a line or pasted as a picture, and so is missing from the text."""

import numpy as np

from extraction.formats.documents.textlayer.glyphs import BOTTOM, LEFT, RIGHT, TOP, Boxes, Glyphs, Indices
from extraction.formats.documents.textlayer.lettering import Lettering
from extraction.formats.documents.textlayer.visibility import cores, overlapping

_LARGEST = 24  # In points, either way.
_MOST_SHAPES = 500  # More are a chart or dashed rules.
_REACH = 0.5  # In heights of the figure's line.

_DRAWN = "A dash is drawn beside this figure, and may be its minus sign."


def doubt_drawn_dashes(words: Lettering, shown: Indices) -> None:
    drawings = words.glyphs.drawings
    widths, heights = (drawings.boxes[:, 2:] - drawings.boxes[:, :2]).T
    is_small = (widths > 2) & (np.maximum(widths, heights) < _LARGEST)
    shapes = np.flatnonzero(is_small & (drawings.is_picture | (widths > 2 * heights)))
    if not 0 < len(shapes) <= _MOST_SHAPES:
        return
    figures = shown[words.has_digit[shown]]
    around = cores(words)[figures]
    around[:, LEFT] = words.boxes[figures, LEFT] - _REACH * words.heights[figures]
    around[:, RIGHT] = words.boxes[figures, RIGHT] + _REACH * words.heights[figures]
    rows, columns = overlapping(around, drawings.boxes[shapes])
    for word, shape in zip(figures[rows].tolist(), shapes[columns].tolist(), strict=True):
        box, others = drawings.boxes[shape], drawings.boxes[shapes[shapes != shape]]
        reach = words.heights[word] * np.array([-1, 0, 1, 0])
        is_in_a_row = len(overlapping(others, (box + reach)[None])[0])  # A dashed line leads to the figure.
        if not is_in_a_row and (not drawings.is_picture[shape] or _shows_a_dash(words.glyphs, box)):
            words.doubt([word], _DRAWN)


def _shows_a_dash(glyphs: Glyphs, box: Boxes) -> bool:
    """A check box or a bullet is as tall as it is wide."""
    box = np.clip(box, 0, [glyphs.width, glyphs.height] * 2)
    if min(box[RIGHT] - box[LEFT], box[BOTTOM] - box[TOP]) < 2:
        return True
    grey, _ = glyphs.shown_in(box, without_text=True)
    ink = np.abs(grey - np.median(grey)) > 60
    return bool(ink.any(axis=0).sum() > 2 * ink.any(axis=1).sum())
