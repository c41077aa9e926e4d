"""The words of one line of a picture: what each says, where it stands, and how sure that is."""

import unicodedata
from dataclasses import dataclass
from itertools import groupby, pairwise

import cv2
import numpy as np
import regex

from extraction.ocr.networks import FRAME_WIDTH, STRIP_HEIGHT, networks

WIDEST_STRIP = 4800  # A longer line is squeezed, which bounds the memory that it takes.
_MARGIN = 8  # Of plain background at each end of a strip.
_SPACE = 0.3  # The probability from which a space is written between two letters.
_WIDE_GAP = 0.6 * STRIP_HEIGHT  # So much blank paper parts two words, whatever the network says.
_ROOM_FOR_ANOTHER = 1.7  # So many usual steps between two letters of a word hold a third.
_NOISE = 0.5  # The confidence under which a lone letter is a speck, a logo's edge or a tick.
_IN_FIGURE = regex.compile(r"\d[\d.,]|[.,\p{Sc}]\d")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_FULL_WIDTH = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)}


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    corners: np.ndarray  # In the picture's pixels: top left, top right, bottom right, bottom left, as read.
    confidence: float  # Of its least certain letter.
    centres: np.ndarray  # Of each of its characters, in the picture's pixels.
    spaced: bool = True  # Whether a space comes before it. Chinese and Japanese characters have none.
    doubt: str = ""  # What the ink says against this reading, however sure the network was.


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    corners: np.ndarray  # As a word's.
    words: list[Word]

    @property
    def length(self) -> int:
        return sum(len(word.text) for word in self.words)

    @property
    def evidence(self) -> float:
        """How many letters were read, each counted by its word's confidence."""
        return sum(len(word.text) * word.confidence for word in self.words)

    @property
    def confidence(self) -> float:
        return self.evidence / max(1, self.length)

    @property
    def is_text(self) -> bool:
        is_noise = self.length == 1 and not self.words[0].text.isdigit() and self.confidence < _NOISE
        return bool(self.words) and not is_noise


@dataclass(slots=True)
class _Letter:
    text: str
    code: int
    first: int  # The first and last frame in which the network named it.
    last: int
    confidence: float


def spell(pixels: np.ndarray, corners: np.ndarray) -> Line:
    """The words between four corners, which begin at the line's top left as it is read."""
    strip, to_picture = _strip(pixels, corners)
    frames = networks().spell(strip)
    letters = _letters(frames)
    if not letters:
        return Line(corners, [])
    blank = _blank_columns(strip)
    unspaced = any(_UNSPACED.match(letter.text) for letter in letters)
    groups, spaces, gaps = [[letters[0]]], [True], []
    edges = [_gap(blank, 0, _centre(letters[0]))[1]]
    for before, letter in pairwise(letters):
        start, end = _gap(blank, _centre(before), _centre(letter))
        space = frames[before.last + 1 : letter.first, -1].max(initial=0) >= _SPACE
        is_wide = end - start >= _WIDE_GAP
        stands_alone = unspaced and bool(_UNSPACED.search(before.text + letter.text))
        if space or is_wide or stands_alone:
            groups.append([])
            spaces.append(bool(space or (is_wide and not stands_alone)))
            edges += [start, end]
        groups[-1].append(letter)
        gaps.append(end - start if space or is_wide else 0)
    _doubt_lost_digits(letters, gaps)
    edges.append(_gap(blank, _centre(letters[-1]), len(blank))[0])
    words = []
    for group, spaced, left, right in zip(groups, spaces, edges[::2], edges[1::2], strict=True):
        text = "".join(letter.text for letter in group)
        box = np.array([[left, 0, 1], [right, 0, 1], [right, STRIP_HEIGHT, 1], [left, STRIP_HEIGHT, 1]])
        confidence = min(letter.confidence for letter in group)
        centres = np.array([[_centre(letter), STRIP_HEIGHT / 2, 1] for letter in group for _ in letter.text])
        text = text if unspaced else text.translate(_FULL_WIDTH)
        words.append(Word(text, box @ to_picture.T, confidence, centres @ to_picture.T, spaced))
    return Line(corners, words)


def sides(corners: np.ndarray) -> tuple[float, float]:
    """A box's width and height, as it is read."""
    return float(np.hypot(*(corners[1] - corners[0]))), float(np.hypot(*(corners[3] - corners[0])))


def cut_out(pixels: np.ndarray, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """What lies between four corners, level and at this width and height."""
    along, down = corners[1] - corners[0], corners[3] - corners[0]
    length, height = (max(1, round(side)) for side in sides(corners))
    cutting = np.column_stack([along / length, down / height, corners[0]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    level = cv2.warpAffine(pixels, cutting, (length, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(level, size, interpolation=cv2.INTER_AREA if height > size[1] else cv2.INTER_CUBIC)


def _strip(pixels: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The line cut out level at the network's height, and the matrix that takes its points back."""
    along, down = corners[1] - corners[0], corners[3] - corners[0]
    length, height = (max(1, round(side)) for side in sides(corners))
    width = min(WIDEST_STRIP, max(FRAME_WIDTH, round(length * STRIP_HEIGHT / height)))
    strip = cut_out(pixels, corners, (width, STRIP_HEIGHT))
    paper = np.median(strip[::4, ::4].reshape(-1, 3), axis=0).tolist()
    after = _MARGIN + -width % FRAME_WIDTH
    strip = cv2.copyMakeBorder(strip, 0, 0, _MARGIN, after, cv2.BORDER_CONSTANT, value=paper)
    step = along / width
    return strip, np.column_stack([step, down / STRIP_HEIGHT, corners[0] - _MARGIN * step])


def _letters(frames: np.ndarray) -> list[_Letter]:
    """The likeliest letters, without spaces. One that may be missing lowers its neighbours' confidence."""
    alphabet, letters, at = networks().alphabet, [], 0
    for code, run in groupby(frames.argmax(axis=1).tolist()):
        count = len(list(run))
        if alphabet[code].strip():
            letters.append(
                _Letter(alphabet[code], code, at, at + count - 1, frames[at : at + count, code].max())
            )
        at += count
    for before, after in pairwise([None, *letters, None]):
        neighbours = [letter for letter in (before, after) if letter]
        between = frames[before.last + 1 if before else 0 : after.first if after else len(frames)]
        harmless = list({0, len(alphabet) - 1, *(letter.code for letter in neighbours)})
        nothing_missed = between[:, harmless].sum(axis=1).min(initial=1)
        for letter in neighbours:
            letter.confidence = float(min(letter.confidence, nothing_missed))
    return letters


def _doubt_lost_digits(letters: list[_Letter], gaps: list[int]) -> None:
    """The network passes over a smudged digit with full confidence. The room that it takes gives it away."""
    steps = [_centre(after) - _centre(before) for before, after in pairwise(letters)]
    if len(steps) < 3:
        return
    # Frames are too coarse for a median, so this is the mean of the steps that cross no space.
    pitch = np.mean([step for step in steps if step <= 1.5 * np.median(steps)])
    for (before, after), step, gap in zip(pairwise(letters), steps, gaps, strict=True):
        if step - gap > _ROOM_FOR_ANOTHER * pitch and _IN_FIGURE.fullmatch(before.text + after.text):
            for letter in (before, after):
                letter.confidence = min(letter.confidence, 0.5)


def _centre(letter: _Letter) -> int:
    return (letter.first + letter.last + 1) * FRAME_WIDTH // 2


def _blank_columns(strip: np.ndarray) -> np.ndarray:
    """Which columns hold no ink. The top and bottom are left out, since the next lines reach into them."""
    grey = cv2.cvtColor(strip[STRIP_HEIGHT // 6 : -STRIP_HEIGHT // 6], cv2.COLOR_RGB2GRAY).astype(np.int16)
    ink = np.abs(grey - grey[0, 0]).max(axis=0)
    blank: np.ndarray = ink < 0.35 * np.percentile(ink, 90)
    return blank


def _gap(blank: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The widest run of blank columns from `start` to `end`, or the middle where there is none."""
    changes = np.flatnonzero(np.diff(blank[start:end], prepend=False, append=False)).reshape(-1, 2) + start
    if not len(changes):
        return (start + end) // 2, (start + end) // 2
    left, right = changes[np.diff(changes).argmax()]
    return int(left), int(right)
