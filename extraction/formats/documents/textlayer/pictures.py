"""The pictures on a typed page that may hold text. Telling them from logos takes no OCR, which is slow."""

import numpy as np
from numpy.typing import NDArray

from extraction.formats.documents.textlayer.glyphs import BOTTOM, LEFT, RIGHT, TOP, Boxes, Glyphs
from extraction.formats.documents.textlayer.visibility import overlapping

_SMALLEST = 5  # In points. No legible text fits in less.
_ICON = 24  # A picture within so many points, and about square, is a bullet or a check box.
_MOST_PICTURES = 200  # More are read as one.
_MARGIN = 0.22  # The share of a page's height, at its head and at its foot, that a letterhead takes.
_LARGEST_LOGO = 0.08  # Of the page.
_WIDEST_LOGO = 130  # In points. A wider picture may have an address beside its logo.
_EDGE = 48  # The step in brightness at the side of a stroke.
_FEWEST_EDGES = 6  # Along one row of pixels, in the shortest text.
_EDGES_OF_A_SENTENCE = 44  # More than a name in large letters has.
_TALLEST_PRINT = 14  # In points.
_TALLEST_FIGURE = 24  # The same for a picture that is one line and nothing else.


# Whether each picture of a file's earlier pages may hold text, by its place and its content.
KnownPictures = dict[tuple[bytes, int], bool]


def pictures_of_text(glyphs: Glyphs, words: Boxes, known: KnownPictures) -> Boxes:
    """The places that OCR should read. A letterhead that returns on each page is read on the first."""
    drawings = glyphs.drawings
    pictures = np.flatnonzero(drawings.is_picture)
    boxes = np.clip(drawings.boxes[pictures], 0, [glyphs.width, glyphs.height] * 2)
    found, is_news = [], False
    for box, members in _joined(boxes):
        width, height = box[2:] - box[:2]
        is_icon = max(width, height) < min(_ICON, 1.2 * min(width, height))
        if min(width, height) < _SMALLEST or is_icon:
            continue
        is_under_text = bool(len(overlapping(words, box[None])[0]))
        is_in_margin = box[BOTTOM] < _MARGIN * glyphs.height or box[TOP] > (1 - _MARGIN) * glyphs.height
        key = box.round().tobytes(), hash(tuple(map(glyphs.picture_hash, pictures[members].tolist())))
        is_repeated = key in known
        if not is_repeated:
            grey, scale = glyphs.shown_in(box, without_text=is_under_text)
            may_be_logo = is_in_margin and width * height < _LARGEST_LOGO * glyphs.width * glyphs.height
            known[key] = _is_print(grey, scale) if may_be_logo else _has_strokes(grey, scale)
        if known[key]:
            found.append(box)
            is_news |= not (is_repeated and (is_in_margin or is_under_text))
    return np.array(found if is_news else []).reshape(-1, 4)


def _joined(boxes: Boxes) -> list[tuple[Boxes, list[int]]]:
    """The boxes that touch as one, each with its members. Printers cut a picture into strips."""
    groups: list[tuple[list[float], list[int]]] = []
    for number, box in enumerate(boxes.tolist()):
        members = [number]
        while touching := [group for group in groups if _touch(box, group[0])]:
            for other, others in touching:
                groups.remove((other, others))
                box = [*map(min, box[:2], other[:2]), *map(max, box[2:], other[2:])]
                members += others
        groups.append((box, members))
        if len(groups) > _MOST_PICTURES:  # Each letter may be a picture.
            return [(np.hstack([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]), [*range(len(boxes))])]
    return [(np.array(box), members) for box, members in groups]


def _touch(one: list[float], other: list[float]) -> bool:
    across = max(one[LEFT], other[LEFT]) - min(one[RIGHT], other[RIGHT])
    return max(across, max(one[TOP], other[TOP]) - min(one[BOTTOM], other[BOTTOM])) < 1


def _edges(grey: NDArray[np.uint8]) -> NDArray[np.intp]:
    """For each row of pixels, how often it steps between ink and paper."""
    slopes = grey[:, 2:].astype(np.int16) - grey[:, :-2]
    steps = (slopes > _EDGE).view(np.int8) - (slopes < -_EDGE).view(np.int8)
    return np.asarray(np.count_nonzero((steps[:, 1:] != steps[:, :-1]) & (steps[:, 1:] != 0), axis=1))


def _runs(is_set: NDArray[np.bool_]) -> list[list[int]]:
    runs: list[list[int]] = (
        np.flatnonzero(np.diff(is_set, prepend=False, append=False)).reshape(-1, 2).tolist()
    )
    return runs


def _has_strokes(grey: NDArray[np.uint8], scale: float) -> bool:
    """Whether strokes stand side by side anywhere, across or down. A tint, a rule or a frame has none."""
    return any(
        end - start >= 2 * scale
        for way in (grey, grey.T)
        for start, end in _runs(_edges(way) >= _FEWEST_EDGES)
    )


def _is_print(grey: NDArray[np.uint8], scale: float) -> bool:
    """Whether it has long lines, or is mostly small ones. A logo has an emblem, or a few large letters."""
    edges = _edges(grey)
    is_wide = grey.shape[1] > _WIDEST_LOGO * scale
    if is_wide and np.count_nonzero(edges >= _EDGES_OF_A_SENTENCE) >= 2 * scale:
        return True
    # Between its lines, print has only the sides of its frame or table, if any.
    shares = np.bincount(edges) / len(edges)
    between = int(np.argmax(shares > 0.15))
    lines = [(start, end) for start, end in _runs(edges > between) if end - start >= 3 * scale]
    is_one_line = len(lines) == 1 and grey.shape[1] > 2 * len(grey)
    tallest = max((_TALLEST_FIGURE if is_one_line else _TALLEST_PRINT) * scale, grey.shape[1] / 7)
    heights = [end - start for start, end in lines if edges[start:end].max() >= between + _FEWEST_EDGES]
    return bool(heights) and max(end - start for start, end in lines) <= tallest
