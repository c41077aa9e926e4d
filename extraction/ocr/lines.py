"""The lines of text in a picture, whichever way up it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import sqrt

import cv2
import numpy as np

from extraction.ocr import checkboxes
from extraction.ocr.networks import networks
from extraction.ocr.proofreading import proofread
from extraction.ocr.spelling import Line, sides, spell
from extraction.ocr.stamps import hides_text, read_under_stamps
from extraction.ocr.strays import with_strays

MOST_LINES = 2_000  # On one page. It bounds the time that a page of specks can take.

_FIRST_LOOK = 700_000  # The pixels in which lines are looked for. Time and memory grow with them.
_CLOSER_LOOK = 1_600_000  # The same where the print turns out to be small.
_SMALL_PRINT = 12  # The height in pixels under which lines are missed or run together.
_SAMPLE = 5  # The lines from which a page's way up is told.
_CLEAR = 0.9  # A mean confidence that text does not reach upside down.


@dataclass(frozen=True, slots=True)
class Lines:
    """What was read on a page. Corners are in the picture once it has been turned."""

    turn: int  # The quarter turns clockwise that stand the picture upright.
    parts: list[list[Line]]  # The level lines, and then each set that lies another way or is a stamp's.
    unspelled: int  # How many long lines were found that gave next to no letters.
    cut_short: bool  # There were more than MOST_LINES.
    is_overprinted: bool  # Somewhere two texts lie across each other, and could not be told apart.


def find_lines(pixels: np.ndarray, largest_scale: float = 2.0) -> Lines:
    outlines, scale = _outlines(pixels, largest_scale)
    turn, spelled = _turn(pixels, outlines)
    if turn:
        pixels = np.ascontiguousarray(np.rot90(pixels, -turn))
        outlines, scale = _outlines(pixels, largest_scale)
        spelled = {}
    found = [spelled.get(at) or spell(pixels, corners) for at, corners in enumerate(outlines[:MOST_LINES])]
    by_turn = _each_way_up(pixels, found)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if boxes := checkboxes.find_boxes(grey, by_turn[0]):
        pixels = checkboxes.painted_out(pixels, boxes)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        by_turn = [checkboxes.spelled_again(pixels, lines, boxes) for lines in by_turn]
    unspelled = sum(map(_is_unspelled, by_turn[0]))
    level, *turned = ([proofread(grey, line) for line in lines if line.is_text] for lines in by_turn)
    level, stamps = read_under_stamps(pixels, grey, level, scale)
    is_overprinted = hides_text(level)
    level = with_strays(pixels, grey, level, [line for part in (*turned, *stamps) for line in part])
    level = checkboxes.with_boxes(level, boxes)
    parts = [[line for line in part if line.words] for part in (level, *turned, *stamps)]
    return Lines(turn, parts, unspelled, len(outlines) > MOST_LINES, is_overprinted)


def _outlines(pixels: np.ndarray, largest_scale: float) -> tuple[list[np.ndarray], float]:
    """The corners of each line, and the scale at which they were found."""
    area = pixels.shape[0] * pixels.shape[1]
    scale = min(largest_scale, sqrt(_FIRST_LOOK / area))
    found = networks().find(pixels, scale)
    height = float(np.percentile([min(sides(corners)) for corners in found], 25)) if found else 0
    closer = min(largest_scale, sqrt(_CLOSER_LOOK / area), 1.5 * _SMALL_PRINT / max(height, 1))
    if height * scale < _SMALL_PRINT and closer > scale:
        found, scale = networks().find(pixels, closer), closer
    return found, scale


def _is_tall(corners: np.ndarray) -> bool:
    width, height = sides(corners)
    return height > 1.5 * width


def _turn(pixels: np.ndarray, outlines: list[np.ndarray]) -> tuple[int, dict[int, Line]]:
    """The lines' shapes show whether the page lies on its side, and spelling a few shows which end is up.

    Those few are returned too, by their places in `outlines`.
    """
    lengths = np.array([max(sides(corners)) for corners in outlines])
    is_tall = np.array([_is_tall(corners) for corners in outlines], bool)
    on_its_side = lengths[is_tall].sum() > lengths[~is_tall].sum()
    # Lines of some ten letters are long enough to tell by, and cheap to spell.
    chosen = np.flatnonzero(is_tall == on_its_side).tolist()
    chosen.sort(key=lambda at: abs(lengths[at] / min(sides(outlines[at])) - 7))

    def sample(turn: int) -> dict[int, Line]:
        return {at: spell(pixels, np.roll(outlines[at], turn, axis=0)) for at in chosen[:_SAMPLE]}

    turn = int(on_its_side)
    lines = sample(turn)
    evidence = _evidence(lines.values())
    if evidence >= _CLEAR * sum(line.length for line in lines.values()) and evidence > 4 * _SAMPLE:
        return turn, lines
    return turn + 2 if _evidence(sample(turn + 2).values()) > 1.1 * evidence else turn, lines


def _each_way_up(pixels: np.ndarray, lines: list[Line]) -> list[list[Line]]:
    """The lines by the quarter turns at which they read best, as of a note up the margin or a pasted slip."""
    by_turn: list[list[Line]] = [[], [], [], []]
    for line in lines:
        turn = 0
        if _is_tall(line.corners) and line.confidence < _CLEAR:
            ways = {way: spell(pixels, np.roll(line.corners, way, axis=0)) for way in (1, 3)}
            way = max(ways, key=lambda way: ways[way].evidence)
            if ways[way].evidence > max(2, line.evidence):
                turn, line = way, ways[way]
        elif line.confidence < _CLEAR:
            other = spell(pixels, np.roll(line.corners, 2, axis=0))
            if other.confidence >= _CLEAR and other.evidence > max(2, 1.1 * line.evidence):
                turn, line = 2, other
        by_turn[turn].append(line)
    return by_turn


def _evidence(lines: Iterable[Line]) -> float:
    return sum(line.evidence for line in lines)


def _is_unspelled(line: Line) -> bool:
    width, height = sides(line.corners)
    return width > 5 * height and line.length < 0.3 * width / height
