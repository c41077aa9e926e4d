"""The lines of text in a picture, whichever way up it is."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from extraction.ocr.networks import networks
from extraction.ocr.spelling import Word, spell

MOST_LINES = 2_000  # On one page. It bounds the time that a page of specks can take.

_FIRST_LOOK = 700_000  # The pixels in which lines are looked for. Time and memory grow with them.
_CLOSER_LOOK = 1_600_000  # The same where the print turns out to be small.
_SMALL_PRINT = 12  # The height in pixels under which lines are missed or run together.
_SAMPLE = 5  # The lines from which a page's way up is told.
_CLEAR = 0.9  # A mean confidence that text does not reach upside down.
_NOISE = 0.5  # The confidence under which a lone letter is a speck, a logo's edge or a tick.


@dataclass(frozen=True, slots=True)
class Lines:
    turn: (
        int  # The quarter turns clockwise that stand the picture upright. Corners are in the turned picture.
    )
    level: list[list[Word]]
    sideways: list[list[Word]]  # Such as a note up the margin.
    unspelled: int  # How many long lines were found that gave next to no letters.
    cut_short: bool  # There were more than MOST_LINES.


def find_lines(pixels: np.ndarray) -> Lines:
    outlines = _outlines(pixels)
    if turn := _turn(pixels, outlines):
        pixels = np.ascontiguousarray(np.rot90(pixels, -turn))
        outlines = _outlines(pixels)
    level, sideways, unspelled = [], [], 0
    for corners in outlines[:MOST_LINES]:
        words = spell(pixels, corners)
        if _is_tall(corners) and _confidence(words) < _CLEAR:
            turned = max((spell(pixels, np.roll(corners, way, axis=0)) for way in (1, -1)), key=_evidence)
            if _evidence(turned) > max(2, _evidence(words)):
                sideways.append(turned)
                continue
        width, height = _sides(corners)
        unspelled += width > 5 * height and sum(len(word.text) for word in words) < 0.3 * width / height
        if words and not _is_noise(words):
            level.append(words)
    return Lines(turn, level, sideways, unspelled, len(outlines) > MOST_LINES)


def _outlines(pixels: np.ndarray) -> list[np.ndarray]:
    area = pixels.shape[0] * pixels.shape[1]
    scale = min(2.0, sqrt(_FIRST_LOOK / area))
    found = networks().find(pixels, scale)
    height = float(np.percentile([min(_sides(corners)) for corners in found], 25)) if found else 0
    closer = min(2.0, sqrt(_CLOSER_LOOK / area), 1.5 * _SMALL_PRINT / max(height, 1))
    if height * scale < _SMALL_PRINT and closer > scale:
        found = networks().find(pixels, closer)
    return [_from_top_left(corners) for corners in found]


def _from_top_left(corners: np.ndarray) -> np.ndarray:
    """The corners, beginning with the side that runs most nearly to the right."""
    sides = np.roll(corners, -1, axis=0) - corners
    return np.roll(corners, -int((sides[:, 0] / np.hypot(*sides.T)).argmax()), axis=0)


def _sides(corners: np.ndarray) -> tuple[float, float]:
    return float(np.hypot(*(corners[1] - corners[0]))), float(np.hypot(*(corners[3] - corners[0])))


def _is_tall(corners: np.ndarray) -> bool:
    width, height = _sides(corners)
    return height > 1.5 * width


def _turn(pixels: np.ndarray, outlines: list[np.ndarray]) -> int:
    """The lines' shapes show whether the page lies on its side, and spelling a few shows which end is up."""
    tall = [corners for corners in outlines if _is_tall(corners)]
    wide = [corners for corners in outlines if not _is_tall(corners)]
    on_its_side = sum(max(_sides(corners)) for corners in tall) > sum(
        max(_sides(corners)) for corners in wide
    )
    # Lines of some ten letters are long enough to tell by, and cheap to spell.
    by_use = sorted(tall if on_its_side else wide, key=lambda c: abs(max(_sides(c)) / min(_sides(c)) - 7))

    def sample(turn: int) -> list[Word]:
        return [word for c in by_use[:_SAMPLE] for word in spell(pixels, np.roll(c, turn, axis=0))]

    turn = int(on_its_side)
    words = sample(turn)
    if _confidence(words) >= _CLEAR and _evidence(words) > 4 * _SAMPLE:
        return turn
    return turn + 2 if _evidence(sample(turn + 2)) > 1.1 * _evidence(words) else turn


def _evidence(words: list[Word]) -> float:
    """How many letters were read, each counted by its word's confidence."""
    return sum(len(word.text) * word.confidence for word in words)


def _confidence(words: list[Word]) -> float:
    return _evidence(words) / max(1, sum(len(word.text) for word in words))


def _is_noise(words: list[Word]) -> bool:
    text = "".join(word.text for word in words)
    return len(text) == 1 and not text.isdigit() and words[0].confidence < _NOISE
