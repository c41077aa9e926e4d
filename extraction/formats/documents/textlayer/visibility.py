"""Which words of a page a person can see, and which of those are struck out or printed over."""

import numpy as np
from numpy.typing import NDArray

from extraction.formats.documents.textlayer.glyphs import BOTTOM, LEFT, RIGHT, TOP, Boxes, Indices
from extraction.formats.documents.textlayer.lettering import Lettering

Mask = NDArray[np.bool_]

_MOST_PAIRS = 1_000_000  # Of boxes that are compared at once.
_MOST_DRAWINGS = 5_000  # A map may have a million. The widest are the ones that can hide or strike a word.

STRUCK = "This text is struck through."
_PARTLY_HIDDEN = "Part of this text is covered or cut off on the page."
_NO_FONT = (
    "Neither the PDF nor this computer has a font for this text, so it cannot be told whether it shows."
)
_OVERPRINTED = "Other text is printed over this."


def overlapping(boxes: Boxes, others: Boxes) -> tuple[Indices, Indices]:
    """Every pair of a box and one of the others that overlap."""
    pairs = [np.zeros((2, 0), np.intp)]
    step = max(1, _MOST_PAIRS // max(1, len(boxes)))
    for at in range(0, len(others), step):
        a, b = boxes[:, None], others[None, at : at + step]
        is_level = (a[..., TOP] < b[..., BOTTOM]) & (b[..., TOP] < a[..., BOTTOM])
        rows, columns = np.nonzero(is_level & (a[..., LEFT] < b[..., RIGHT]) & (b[..., LEFT] < a[..., RIGHT]))
        pairs.append(np.array((rows, columns + at)))
    rows, columns = np.hstack(pairs)
    return rows, columns


def cores(words: Lettering) -> Boxes:
    """The middle of each word, which an underline, a border or the next line does not reach."""
    inset = np.minimum(0.25 * words.heights, 0.25 * (words.boxes[:, RIGHT] - words.boxes[:, LEFT]))
    return words.boxes + np.column_stack((inset, 0.38 * words.heights, -inset, -0.36 * words.heights))


def is_recognised(words: Lettering) -> bool:
    """Whether the text is what another program's OCR laid unseen over or under a picture of the page."""
    glyphs = words.glyphs
    drawings = glyphs.drawings
    if not drawings.is_picture.any():
        return False
    sample = words.sample()
    objects = glyphs.objects(words.starts[sample].tolist())
    pictures = drawings.boxes[drawings.is_picture]
    is_page = np.prod(pictures[:, 2:] - pictures[:, :2], axis=1) > 0.8 * glyphs.width * glyphs.height
    # Some scanners paint the text, and then the picture over it.
    covers = drawings.order[drawings.is_picture][is_page].tolist()
    covered = set(drawings.painted[: max(covers, default=0)])
    rows, _ = overlapping(cores(words)[sample], pictures)
    if not covered.isdisjoint(objects) and glyphs.ink_of(set(objects))[0].any():
        return False  # The picture is a watermark, through which the text shows.
    unseen = {row for row in rows.tolist() if glyphs.is_unpainted(objects[row]) or objects[row] in covered}
    return len(unseen) > len(sample) / 2


def shown_words(words: Lettering) -> tuple[Lettering, Indices]:
    """The page's words, and which of them show."""
    is_seen = _seen_words(words)
    if not is_seen.all():
        # PDFium drops a character that repeats the one under it, so a hidden $990 leaves 15 of a $150.
        objects = np.array(words.glyphs.objects(words.measured.tolist()))
        is_shown = np.repeat(is_seen, words.tails - words.heads)
        words.glyphs.set_aside(set(objects[~is_shown].tolist()) - set(objects[is_shown].tolist()))
        if words.glyphs.text.strip():
            words = Lettering(words.glyphs)
            is_seen = _seen_words(words)
    return words, np.flatnonzero(is_seen)


def _seen_words(words: Lettering) -> Mask:
    """Doubts the words that show only in part. The page is rendered only if some word may be hidden."""
    glyphs, boxes, sample = words.glyphs, words.measured_boxes, words.sample()
    x, y = (boxes[:, LEFT] + boxes[:, RIGHT]) / 2, (boxes[:, TOP] + boxes[:, BOTTOM]) / 2
    is_seen = (x >= 0) & (x <= glyphs.width) & (y >= 0) & (y <= glyphs.height)
    suspects = _under_drawings(words)
    sampled = set(glyphs.objects(np.append(words.starts[sample], words.ends[words.has_digit] - 1).tolist()))
    if suspects or glyphs.drawings.nested or any(map(glyphs.may_be_hidden, sampled)):
        objects = glyphs.objects(words.measured.tolist())
        suspects |= {
            own for own in set(objects) if own in glyphs.drawings.nested or glyphs.may_be_hidden(own)
        }
        if suspects:
            is_suspect = np.array([own in suspects for own in objects])
            is_unpainted = np.array([own in suspects and glyphs.is_unpainted(own) for own in objects])
            is_inked = _inked(boxes, *glyphs.ink_of(suspects))
            is_inked |= _without_a_font(words, is_seen & is_suspect & ~is_inked & ~is_unpainted)
            is_seen &= ~is_suspect | (is_inked & ~is_unpainted)
    is_shown = np.logical_or.reduceat(is_seen, words.heads)
    is_sign = np.array(
        [not glyphs.text[index].isalnum() for index in words.measured[~is_seen].tolist()], bool
    )
    lost = np.searchsorted(words.heads, np.flatnonzero(~is_seen)[~is_sign], "right") - 1
    words.doubt(set(lost[is_shown[lost]].tolist()), _PARTLY_HIDDEN)
    return is_shown


def _without_a_font(words: Lettering, is_blank: Mask) -> Mask:
    """Which of the characters that left no ink cannot be drawn here, hidden or not. Doubts their words."""
    lacking = np.zeros_like(is_blank)
    for at in np.flatnonzero(is_blank).tolist():
        index = int(words.measured[at])
        lacking[at] = words.glyphs.text[index] > "\xff" and words.glyphs.lacks_glyph(index)
    words.doubt(set((np.searchsorted(words.heads, np.flatnonzero(lacking), "right") - 1).tolist()), _NO_FONT)
    return lacking


def _under_drawings(words: Lettering) -> set[int]:
    """The text objects that a shape may hide, being over them or of their colour. Doubts struck words."""
    glyphs, drawings = words.glyphs, words.glyphs.drawings
    if not len(drawings.boxes):
        return set()
    widest = np.argsort(drawings.boxes[:, LEFT] - drawings.boxes[:, RIGHT])[:_MOST_DRAWINGS]
    rows, shapes = overlapping(cores(words), drawings.boxes[widest])
    shapes = widest[shapes]
    width, height = (drawings.boxes[shapes, 2:] - drawings.boxes[shapes, :2]).T
    is_line = (height < 0.35 * words.heights[rows]) & (width > height)
    words.doubt(set(rows[is_line].tolist()), STRUCK)
    if is_line.all():
        return set()
    topmost = np.full(len(words.heads), -1)
    np.maximum.at(topmost, rows[~is_line], drawings.order[shapes[~is_line]])
    # A bar no taller than a line is how text is blacked out, also where it is painted first.
    topmost[rows[~is_line & (height < 1.5 * words.heights[rows])]] = len(drawings.painted)
    above = np.repeat(topmost, words.tails - words.heads)
    backdrops = np.count_nonzero(drawings.order == np.arange(len(drawings.order)))  # Painted before any text.
    at_risk = above >= backdrops
    if not at_risk.any():
        return set()
    order = {address: place for place, address in enumerate(drawings.painted)}
    objects = glyphs.objects(words.measured[at_risk].tolist())
    return {
        own for own, top in zip(objects, above[at_risk].tolist(), strict=True) if order.get(own, top) < top
    }


def _inked(boxes: Boxes, ink: Mask, scale: float) -> Mask:
    """Whether each box has ink in it, away from its edges, where its neighbours' may be."""
    inset = (boxes[:, 2:] - boxes[:, :2]) * (0.25, 0.1)
    limits = ink.shape[::-1]
    left, top = np.clip(np.floor((boxes[:, :2] + inset) * scale), 0, limits).astype(int).T
    right, bottom = np.clip(np.ceil((boxes[:, 2:] - inset) * scale), 0, limits).astype(int).T
    sides = zip(top.tolist(), bottom.tolist(), left.tolist(), right.tolist(), strict=True)
    return np.array([ink[a:b, c:d].any() for a, b, c, d in sides])


def doubt_overprinted(words: Lettering, shown: Indices) -> None:
    """A figure typed over another leaves both in the text, or loses the characters that they share."""
    figures = shown[words.has_digit[shown]][:_MOST_DRAWINGS]
    middles = cores(words)
    rows, columns = overlapping(middles, middles[figures])
    is_other = rows != figures[columns]
    for word, figure in zip(rows[is_other].tolist(), figures[columns[is_other]].tolist(), strict=True):
        is_alike = 0.6 < words.heights[word] / words.heights[figure] < 1.6
        if is_alike and any(map(str.isalnum, words.texts[word])):  # Not a watermark, or a line to write on.
            words.doubt((word, figure), _OVERPRINTED)
