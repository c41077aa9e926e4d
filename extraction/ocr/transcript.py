"""A picture of a page as text, with each word's box and the ranges that OCR is unsure of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import ImageOps
from PIL.Image import Image

from extraction.layout import Box, PageLayout, WordBox
from extraction.ocr.lines import MOST_LINES, Lines, find_lines
from extraction.ocr.order import Row, paragraphs
from extraction.ocr.spelling import Word
from extraction.spans import Doubt

SURE = 0.9  # A word with a letter under this confidence is in doubt.

_LEGIBLE = 0.5  # A page is not read if most of its letters are in words under this confidence.
_FEWEST_LETTERS = 4  # A picture with no text in it still gives a stray letter or two.
_INKED = 0.002  # The share of a page's pixels that differ from its paper, above which it is not blank.
_MARGIN = 24  # The pixels of paper that are added around a picture, which may be cropped close to its text.
_PART_SCALE = 0.75  # Its lines are looked for at about the scale that its page's would be.
_FEWEST_LINES = 4  # Fewer illegible ones are a logo or a signature.
_CELL_GAP = 1.2  # In heights of a line. Two spaces of a typewriter are less.
_NO_TEXT = "it holds a picture, handwriting or a script that OCR does not know, and no clear text"
_OVERPRINTED = "a stamp or handwriting hides part of its text"
_UNSURE = "OCR is unsure of the text here. Compare it with the page."
_LOST_POINT = "OCR may have missed a decimal point here. Compare it with the page."
_UPSIDE_DOWN = "This may lie upside down, and would then be another amount. Compare it with the page."
_READS_BOTH_WAYS = re.compile(r"(?<!\S)[0689.,]+\$(?!\S)")  # As 66$, which is $99.
_IN_GROUPS_OF_FOUR = r"[A-Z\d]{4} \d{4} (?=\d{4} )"  # An IBAN may end in two digits.
_SPLIT_FIGURE = re.compile(rf"(?<![\d.,:/-])(?<!{_IN_GROUPS_OF_FOUR})\d+(?:,\d{{3}})* \d\d(?![\w.,:/%-])")


@dataclass(frozen=True, slots=True)
class Transcript:
    text: str
    layout: PageLayout
    doubts: tuple[Doubt, ...]
    failure: str  # Why the page, or much of it, could not be read. Empty if it was.


def transcribe(picture: Image) -> Transcript:
    """`picture` is in RGB. Boxes are in shares of it as it is given, even where it was turned to be read."""
    pixels = np.asarray(picture)
    return _transcript(pixels, find_lines(pixels))


def transcribe_part(picture: Image, place: Box) -> Transcript:
    """A picture that stands at `place` on a typed page, with boxes in shares of that page.

    It may well be a logo, a signature or a photo. So stray letters are dropped, and it fails only if it has
    several lines.
    """
    pixels = np.asarray(picture)
    rim = np.vstack([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    paper = tuple(np.median(rim, axis=0).astype(int).tolist())
    pixels = np.asarray(ImageOps.expand(picture, _MARGIN, paper))
    lines = find_lines(pixels, _PART_SCALE)
    found = _transcript(pixels, lines)
    if sum(map(len, lines.parts)) + lines.unspelled < _FEWEST_LINES:
        found = replace(found, failure="")
    words = [word for part in lines.parts for line in part for word in line.words]
    if not found.failure and not any(map(_is_worth_keeping, words)):
        return Transcript("", PageLayout(1, 1), (), "")
    size, origin = np.array(picture.size * 2), np.array(place[1:3] * 2)
    extent = np.array(place[3:] * 2) - origin
    boxes = []
    for word in found.layout.words:
        shares = ((word[3:] * (size + 2 * _MARGIN) - _MARGIN) / size).clip(0, 1)
        boxes.append(WordBox(word.start, word.end, word.line, *(origin + shares * extent).tolist()))
    return replace(found, layout=replace(found.layout, words=tuple(boxes)))


def _is_worth_keeping(word: Word) -> bool:
    if word.confidence >= SURE:
        return len(word.text) > 1 or not word.text.isascii()
    return len(word.text) > 2 and any(map(str.isdigit, word.text))


def _transcript(pixels: np.ndarray, lines: Lines) -> Transcript:
    height, width = pixels.shape[:2]
    size = (height, width) if lines.turn % 2 else (width, height)
    text, boxes, doubts = "", [], []
    for gap, line, word in _in_order(lines):
        text += gap * bool(text) + word.text
        start, end = len(text) - len(word.text), len(text)
        corners = (word.corners / size).clip(0, 1)
        box = Box(0, *corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()).turned(-lines.turn)
        boxes.append(WordBox(start, end, line, box.left, box.top, box.right, box.bottom))
        if word.doubt or word.confidence < SURE:
            doubts.append(Doubt(start, end, word.doubt or _UNSURE))
    doubts += (Doubt(*figure.span(), _LOST_POINT) for figure in _SPLIT_FIGURE.finditer(text))
    doubts += (Doubt(*figure.span(), _UPSIDE_DOWN) for figure in _READS_BOTH_WAYS.finditer(text))
    if failure := _failure(pixels, lines):
        doubts = [Doubt(0, len(text), _UNSURE)] if text else []
    elif lines.is_overprinted:
        failure = _OVERPRINTED
    layout = PageLayout(width, height, tuple(boxes), lines.turn)
    return Transcript(text, layout, tuple(sorted(doubts, key=lambda doubt: doubt.start)), failure)


def _in_order(lines: Lines) -> Iterator[tuple[str, int, Word]]:
    """Each word, with the white space before it and the number of its line."""
    line = 0
    for rows in (rows for part in lines.parts for rows in paragraphs([line.words for line in part])):
        gap = "\n\n"
        for row in rows:
            for space, word in _spaced(row):
                yield gap or space, line, word
                gap = ""
            gap, line = "\n", line + 1


def _spaced(row: Row) -> Iterator[tuple[str, Word]]:
    """Each word with what parts it from the one before: a tab where the gap is that between two cells."""
    end = row[0].left
    for phrase in row:
        for word, (left, right) in zip(phrase.words, phrase.edges, strict=True):
            is_spaced = word.spaced or word is phrase.words[0]
            yield "\t" if left - end > _CELL_GAP * phrase.height else " " * is_spaced, word
            end = right


def _failure(pixels: np.ndarray, lines: Lines) -> str:
    if lines.cut_short:
        return f"it has more than the limit of {MOST_LINES:,} lines, and the rest were left out"
    words = [word for part in lines.parts for line in part for word in line.words]
    if sum(len(word.text) for word in words if word.confidence >= SURE) < _FEWEST_LETTERS:
        return _NO_TEXT if _is_inked(pixels) else ""
    legible = sum(len(word.text) for word in words if word.confidence >= _LEGIBLE)
    if 2 * legible < sum(len(word.text) for word in words) or 3 * lines.unspelled > len(lines.parts[0]):
        return "most of it is too faint or blurred, or in a script that OCR does not know"
    return ""


def _is_inked(pixels: np.ndarray) -> bool:
    """The margins are left out, since a scanner shades them and binders punch them."""
    height, width = pixels.shape[:2]
    inner = pixels[height // 12 : height - height // 12 : 2, width // 10 : width - width // 10 : 2, 1]
    return bool((np.abs(inner - np.median(inner)) > 40).mean() > _INKED)
