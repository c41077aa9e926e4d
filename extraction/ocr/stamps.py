"""Print that lies under a stamp or a pen. Where their colours differ, each is read by itself."""

from dataclasses import replace
from itertools import compress

import cv2
import numpy as np

from extraction.ocr.networks import networks
from extraction.ocr.order import levelling_of
from extraction.ocr.proofreading import COVERED, CROSSED, UNREAD, proofread
from extraction.ocr.spelling import Line, cut_out, sides, spell

_COLOURED = 60  # How far apart a pixel's brightest and darkest channels are, from which it has a colour.
_LEAST_SHARE = 0.1  # Of the ink in a place, that each of the two inks must have.
_LEGIBLE = 0.7  # Under this confidence, a word in two inks is read again.
_TOUCHING, _HIDING = 0.01, 0.15  # Shares of a word's box that coloured ink takes.
_ASKEW = 0.1  # The slope against the page's lines from which a line is no part of them.
_MOST_STAMPS = 4  # The places on one page that are read again.
_MOST_LINES = 100  # In one such place.
_CLEAR = 0.9  # The confidence of a word that was read without trouble.


def read_under_stamps(
    pixels: np.ndarray, grey: np.ndarray, lines: list[Line], scale: float
) -> tuple[list[Line], list[list[Line]]]:
    """Read again, one ink at a time, where colour lies over print. Return the print, and each stamp."""
    askew = _askew(lines)
    spoiled = [line for line in lines if _is_stamped(pixels, line, is_askew=line in askew)]
    stamps = []
    for top, bottom in _stretches(spoiled, lines, len(pixels))[:_MOST_STAMPS]:
        is_inside = [top <= line.corners[:, 1].mean() < bottom for line in lines]
        before = list(compress(lines, is_inside))
        print_alone, colour_alone = _separated(pixels[top:bottom])
        again = _read_stretch(print_alone, top, scale)
        stamp = [line for line in _read_stretch(colour_alone, top, scale) if line.confidence >= _LEGIBLE]
        if sum(line.evidence for line in (*again, *stamp)) > sum(line.evidence for line in before):
            is_coloured = np.zeros(grey.shape, np.uint8)
            is_coloured[top:bottom] = _colour_of(pixels[top:bottom])
            lines = [line for line, inside in zip(lines, is_inside, strict=True) if not inside]
            cleaned = grey.copy()
            cleaned[top:bottom] = print_alone[..., 0]
            lines += (_doubted_under(proofread(cleaned, line), is_coloured) for line in again)
            stamps.append([_doubted_under(line, is_coloured) for line in stamp])
    return lines, stamps


def hides_text(lines: list[Line]) -> bool:
    """Whether something lies over the print so that words may be missing altogether."""
    return any(map(_is_partly_covered, lines)) or any(_lies_across(line, lines) for line in _askew(lines))


def _is_stamped(pixels: np.ndarray, line: Line, *, is_askew: bool) -> bool:
    return any(
        _has_two_inks(_within(pixels, word.corners))
        for word in line.words
        if is_askew or word.confidence < _LEGIBLE or word.doubt in (CROSSED, COVERED, UNREAD)
    )


def _stretches(spoiled: list[Line], lines: list[Line], height: int) -> list[tuple[int, int]]:
    """The runs of pixel rows that hold the spoiled lines, widened so that they cut no line in two."""
    is_taken = np.zeros(height, bool)
    for line in spoiled:
        is_taken[_rows_of(line)] = True
    for rows in [_rows_of(line) for line in lines if is_taken[_rows_of(line)].any()]:
        is_taken[rows] = True
    changes = np.flatnonzero(np.diff(is_taken, prepend=False, append=False))
    return [(top, bottom) for top, bottom in changes.reshape(-1, 2).tolist()]


def _rows_of(line: Line) -> slice:
    return slice(max(0, int(line.corners[:, 1].min())), max(0, int(line.corners[:, 1].max()) + 1))


def _read_stretch(pixels: np.ndarray, top: int, scale: float) -> list[Line]:
    """The lines in some rows of a page that begin at `top`, with their corners in the whole page."""
    lines = []
    for corners in networks().find(pixels, scale)[:_MOST_LINES]:
        line, down = spell(pixels, corners), np.array([0, top])
        words = [replace(w, corners=w.corners + down, centres=w.centres + down) for w in line.words]
        lines.append(Line(line.corners + down, words))
    return [line for line in lines if line.is_text]


def _doubted_under(line: Line, is_coloured: np.ndarray) -> Line:
    words = []
    for word in line.words:
        share = _within(is_coloured, word.corners).mean()
        if share > _HIDING and word.confidence < _CLEAR:
            word = replace(word, doubt=COVERED)
        elif share > _TOUCHING:
            word = replace(word, doubt=word.doubt or CROSSED)
        words.append(word)
    return replace(line, words=words)


def _within(pixels: np.ndarray, corners: np.ndarray) -> np.ndarray:
    width, height = (max(1, round(side)) for side in sides(corners))
    return cut_out(pixels, corners, (width, height))


def _askew(lines: list[Line]) -> list[Line]:
    """The long lines that slant against the others."""
    if not lines:
        return []
    levelling = levelling_of([line.words for line in lines])
    runs = [(line.corners[1] - line.corners[0]) @ levelling for line in lines]
    return [
        line
        for line, (along, down) in zip(lines, runs, strict=True)
        if abs(down) > _ASKEW * along and along > 1.5 * sides(line.corners)[1]
    ]


def _lies_across(line: Line, lines: list[Line]) -> bool:
    """Whether it covers a fair part of another line of several words, so that either is hard to read."""
    outline = line.corners.astype(np.float32)
    for other in lines:
        if other is line or len(other.words) < 2 or min(line.confidence, other.confidence) >= _CLEAR:
            continue
        shared, _ = cv2.intersectConvexConvex(outline, other.corners.astype(np.float32))
        if shared > 0.5 * sides(other.corners)[1] ** 2:
            return True
    return False


def _is_partly_covered(line: Line) -> bool:
    """A line with no clear word at all may be a logo, a torn edge or a signature."""
    has_clear_word = any(word.confidence >= _CLEAR and word.doubt != COVERED for word in line.words)
    return has_clear_word and any(
        word.doubt == COVERED and word.confidence < _CLEAR and len(word.text) > 1 for word in line.words
    )


def _colour_of(pixels: np.ndarray) -> np.ndarray:
    """Which pixels have a colour that the paper does not."""
    darkening = np.median(pixels[::4, ::4].reshape(-1, 3), axis=0).astype(np.int16) - pixels
    red, green, blue = darkening.transpose(2, 0, 1)
    spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    return np.asarray(spread > _COLOURED)


def _has_two_inks(pixels: np.ndarray) -> bool:
    # A screenshot has fringes of opposite colours on the two sides of each stroke, which a blur cancels.
    is_coloured = _colour_of(cv2.blur(pixels, (5, 1)))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    paper = np.median(grey)
    is_ink = grey < 0.7 * paper
    is_black = is_ink & (pixels.max(axis=2) < 0.5 * paper)  # Faded violet print is neither of the two.
    return bool(min(is_black.sum(), (is_ink & is_coloured & ~is_black).sum()) > _LEAST_SHARE * is_ink.sum())


def _separated(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture without its coloured ink, and the coloured ink alone."""
    is_coloured = _colour_of(pixels)
    brightest = pixels.max(axis=2)
    # Coloured ink hardly darkens its own channel, so print that shows through it is still dark there.
    paper = float(np.median(brightest))
    darkest, ink = np.percentile(brightest[is_coloured], (3, 50)) if is_coloured.any() else (0, paper)
    darkest = min(darkest, 0.85 * ink)  # Under an opaque ink there is only noise to bring out.
    black = np.interp(brightest, (darkest, 0.25 * darkest + 0.75 * ink), (0, paper)).astype(np.uint8)
    is_near = cv2.dilate(is_coloured.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    print_alone = np.where(is_near, black, brightest)
    colour_alone = np.where(is_coloured[..., None], pixels, np.uint8(paper))
    return cv2.cvtColor(print_alone, cv2.COLOR_GRAY2RGB), colour_alone
