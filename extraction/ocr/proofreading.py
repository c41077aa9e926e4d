"""Holding a line's words against its ink.

The spelling network is sure of whatever it names, and silent about the rest: a line through a word, a letter
that its alphabet lacks, the size of a digit. So every mark must belong to a letter that explains it.
"""

import unicodedata
from dataclasses import replace
from itertools import pairwise

import numpy as np
import regex

from extraction.ocr.band import Band, Marks, Place
from extraction.ocr.networks import STRIP_HEIGHT
from extraction.ocr.spelling import Line, Word

STRUCK = "This text is struck through."
CROSSED = "A stamp or a pen stroke runs over this text. Compare it with the page."
COVERED = "A stamp or a pen stroke hides some of this text. Compare it with the page."
UNREAD = "The page has a letter, an accent or a sign here that OCR did not read. Compare it with the page."
UNEVEN = "The digits of this figure differ in size or height, so some may be cents or a note."
RULED = "A line runs down between these characters, so they may belong to two columns."

_LEGIBLE = 0.6  # A word under this confidence was not made out.
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_FIGURE = regex.compile("[0-9]{2,}")
_MORE_DIGITS = regex.compile("[.,][0-9]")
_MANY_STROKES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_BROAD = regex.compile(rf"{_MANY_STROKES.pattern}|[%‰@©®™½¼¾]")
_DASHES = regex.compile(r"[\p{Pd}=~_*+.]{2}|[–—―→←]")
_CELLS = regex.compile(r"\p{Sc}?\d[\d.,|]+")  # Figures, perhaps with the rule between them.
_LIKE_A_RULE = "|1Il![]"
_ABOVE, _BELOW = (230, 216), (220, 202)  # Unicode's classes of accents.
_IN_TWO_PIECES = "\u0308\u030b\u030f"


def proofread(grey: np.ndarray, line: Line) -> Line:
    """The line with a doubt on each word that its ink speaks against."""
    band = Band(grey, line)
    unread = _beside_unread_marks(band)
    # A stamp's frame is as straight as a table's rule, but only around a stamp does the text break down.
    is_framed = [_is_crossed(band.marks_with_rules, place) for place in band.places]
    words = []
    for number, (word, place) in enumerate(zip(line.words, band.places, strict=True)):
        is_illegible = number in unread or (word.confidence < _LEGIBLE and not _CELLS.fullmatch(word.text))
        if _is_struck(band, word, place):
            word = replace(word, doubt=STRUCK)
        elif is_illegible and any(is_framed[max(0, number - 1) : number + 2]):
            word = replace(word, doubt=COVERED)
        elif is_framed[number] and _is_crossed(band.marks, place):
            word = replace(word, doubt=CROSSED)
        elif number in unread or _has_unread_accent(band, word, place):
            word = replace(word, doubt=UNREAD)
        words += _parted_at_rules(band, _with_uneven_digits(band, word, place), place)
    return replace(line, words=words)


def _is_struck(band: Band, word: Word, place: Place) -> bool:
    """Letters may touch at their heads and feet, but only a stroke joins several across their middles."""
    if not any(map(str.isalnum, word.text)) or _DASHES.search(word.text):
        return False
    left, right = max(0, round(place.left)), round(place.right)
    top, bottom = round(place.top + 0.36 * place.height), round(place.baseline - 0.22 * place.height)
    if right <= left or bottom <= top:
        return False
    if _MANY_STROKES.search(word.text):  # Its own strokes are as wide as it is, so look on past both sides.
        reach = round(0.7 * place.height)
        return bool(band.ink[top:bottom, max(0, left - reach) : right + reach].all(axis=1).any())
    is_figure = 2 * sum(map(str.isdigit, word.text)) >= len(word.text)
    if len(word.text) < 3 and not is_figure:
        return False
    share = min(3.3 / len(word.text), 0.9) if is_figure else min(4.5 / len(word.text), 0.97)
    least, thickest = max(1.1 * place.height, share * (right - left)), 0.55 * (bottom - top)
    middle = np.s_[top:bottom, left:right]
    if _has_stroke(band.ink[middle], least, thickest):
        return True
    # A broad stroke is as thick as letters that have run together, but those leave holes in every row.
    # An old price may also be printed in grey.
    is_pale = band.ink[middle].sum() < 0.6 * band.faint_ink[middle].sum()
    if _longest_run((band.faint_ink if is_pale else band.ink)[middle]) >= max(least, 1.35 * place.height):
        return True
    # Digits seldom touch at all, so a stroke shows in them however it slants or waves.
    rows = slice(round(place.top + 0.1 * place.height), round(place.baseline - 0.12 * place.height))
    return is_figure and len(word.text) > 2 and _has_stroke(band.ink[rows, left:right], least, thickest)


def _has_stroke(ink: np.ndarray, least_width: float, thickest: float) -> bool:
    """Between the letters there is only the stroke. Letters that have run together are thick all along."""
    marks = Marks.of(ink)
    for mark in np.flatnonzero(marks.width >= least_width):
        thickness = (marks.labels[:, marks.left[mark] : marks.right[mark]] == mark + 1).sum(axis=0)
        if np.percentile(thickness, 15) <= thickest:
            return True
    return False


def _longest_run(ink: np.ndarray) -> int:
    """The most pixels of ink that stand side by side in any row."""
    changes = np.flatnonzero(np.diff(ink, axis=1, prepend=False, append=False))
    return int((changes[1::2] - changes[::2]).max(initial=0))


def _is_crossed(marks: Marks, place: Place) -> bool:
    """Whether a mark that is far too tall for a letter runs through the word."""
    tall = np.flatnonzero(marks.height > 1.9 * place.height) + 1
    if not len(tall):
        return False
    inset = 0.2 * place.height
    rows = slice(round(place.top + inset), round(place.baseline - inset))
    columns = slice(round(place.centres[0] - inset), round(place.centres[-1] + inset))
    return bool(np.isin(marks.labels[rows, columns], tall).any())


def _beside_unread_marks(band: Band) -> set[int]:
    """The words next to a mark that has the shape of a letter or a dash, and at which no letter was named."""
    marks, places = band.marks, band.places
    lefts, rights, tops, heights = np.array([(p.left, p.right, p.top, p.height) for p in places]).T
    gaps = np.maximum(lefts - marks.right[:, None], marks.left[:, None] - rights)
    nearest = gaps.argmin(axis=1)
    height = heights[nearest]
    depth = (marks.y - tops[nearest]) / height
    is_letter = (marks.height > 0.45 * height) & (marks.height < 1.5 * height) & (marks.width > 0.3 * height)
    is_dash = (marks.width > 0.25 * height) & (marks.width > 1.7 * marks.height) & (abs(depth - 0.55) < 0.2)
    is_dash &= gaps.min(axis=1) > -0.5 * marks.width  # Inside a word, it is a piece of a faded letter.
    is_in_line = (depth > 0.1) & (depth < 0.9) & (marks.x > band.ends[0]) & (marks.x < band.ends[1])
    apart = np.maximum(marks.left[:, None] - band.centres, band.centres - marks.right[:, None])
    reach = np.array([0.7 if _BROAD.match(character) else 0.35 for character in band.text])
    is_named = (apart < reach * height[:, None]).any(axis=1)
    unread = np.flatnonzero((is_letter | is_dash) & is_in_line & ~is_named)
    is_near = gaps[unread] < 0.8 * heights
    return {*nearest[unread].tolist(), *np.flatnonzero(is_near.any(axis=0)).tolist()}


def _has_unread_accent(band: Band, word: Word, place: Place) -> bool:
    """Whether more small marks stand over or under a letter than the letter that was read has."""
    if not any(map(str.isalpha, word.text)) or _MANY_STROKES.search(word.text):
        return False
    marks, height = band.marks, place.height
    is_in_word = (marks.x > place.left - 0.8 * height) & (marks.x < place.right + 0.8 * height)
    is_small = (marks.height < 0.45 * height) & (marks.width < np.minimum(0.8 * height, 3 * marks.height))
    small = np.flatnonzero(is_in_word & is_small & (marks.area > (0.11 * height) ** 2))
    if not len(small):
        return False
    is_whole = (marks.height > 0.6 * height) & (marks.bottom > place.baseline - 0.1 * height)
    for body in np.flatnonzero(is_in_word & is_whole & (marks.top < place.top + 0.4 * height)):
        own = small[(marks.x[small] >= marks.left[body]) & (marks.x[small] <= marks.right[body])]
        own = own[[_stands_alone(band, mark, place) for mark in own]] if len(own) else own
        if not len(own):
            continue
        apart = np.maximum(marks.left[body] - band.centres, band.centres - marks.right[body])
        letters = "".join(band.text[at] for at in np.flatnonzero(apart < 0.15 * height))
        if letters and not any(map(str.isalpha, letters)):
            continue
        over, under = marks.top[body] - marks.bottom[own], marks.top[own] - marks.bottom[body]
        is_over = (over >= 0) & (over < 0.4 * height)
        if letters.lower() != letters or not set(letters).isdisjoint("bdfhklt"):
            is_over &= marks.y[own] < place.top  # Lower down, it is a piece of a faded letter.
        is_under = (under >= 0) & (under < 0.25 * height) & (marks.top[own] >= place.baseline)
        is_under &= set(letters).isdisjoint("gjpqyQ")
        if not (is_over | is_under).any() or _is_dotted_line(marks, own[is_over | is_under][0], height):
            continue
        # The network may name a narrow letter, such as i, some way from where it stands.
        near = "".join(band.text[at] for at in np.flatnonzero(apart < 0.5 * height))
        if is_over.sum() > _accents(near, _ABOVE) or is_under.sum() > _accents(near, _BELOW):
            return True
    return False


def _stands_alone(band: Band, mark: int, place: Place) -> bool:
    """Whether a small mark is neither a comma or a dot of the next line, nor the tip of a faded letter."""
    marks = band.marks
    is_of_another_line = (marks.y < place.top - 0.3 * place.height) | (
        marks.y > place.baseline + 0.3 * place.height
    )
    is_of_another_line &= marks.height > 0.5 * place.height
    across = np.maximum(marks.left - marks.right[mark], marks.left[mark] - marks.right)
    down = np.maximum(marks.top - marks.bottom[mark], marks.top[mark] - marks.bottom)
    if (is_of_another_line & (across < 1.2 * place.height) & (down < 0)).any():
        return False
    rows = slice(max(0, marks.top[mark] - 3), marks.bottom[mark] + 3)
    around = rows, slice(max(0, marks.left[mark] - 3), marks.right[mark] + 3)
    is_faded = band.faint_ink[around] & ~band.ink[around]
    return bool(is_faded.sum() < 1.3 * marks.area[mark])


def _is_dotted_line(marks: Marks, mark: int, height: float) -> bool:
    is_in_row = (np.abs(marks.y - marks.y[mark]) < 0.1 * height) & (marks.height < 0.3 * height)
    return bool((is_in_row & (np.abs(marks.x - marks.x[mark]) < 1.8 * height)).sum() >= 4)


def _accents(letters: str, classes: tuple[int, ...]) -> int:
    """How many separate marks these letters have on one side."""
    parts = unicodedata.normalize("NFD", letters)
    count = sum(1 + (part in _IN_TWO_PIECES) for part in parts if unicodedata.combining(part) in classes)
    return count + (classes is _ABOVE) * sum(letter in "ijį" for letter in letters)


def _with_uneven_digits(band: Band, word: Word, place: Place) -> Word:
    """The word with its raised digits written as such, and in doubt if any are raised, lowered or small."""
    if word.doubt in (STRUCK, CROSSED, COVERED):
        return word
    text, doubt = word.text, word.doubt
    for figure in _FIGURE.finditer(text):
        digits = _digit_boxes(band.marks, place, range(*figure.span()))
        if len(digits) < 2 or _is_old_style([text[at] for at in digits], np.array([*digits.values()])):
            continue
        places, boxes = list(digits), np.array([*digits.values()])
        for cut in range(1, len(digits)):
            if shift := _shift(band, boxes[:cut], boxes[cut:]):
                doubt = UNEVEN
                if shift == "raised" and not _MORE_DIGITS.match(text, figure.end()):
                    start, end = places[cut], figure.end()
                    text = text[:start] + text[start:end].translate(_RAISED) + text[end:]
                break
            if _shift(band, boxes[cut:], boxes[:cut]):
                doubt = UNEVEN
    return replace(word, text=text, doubt=doubt)


def _digit_boxes(marks: Marks, place: Place, figure: range) -> dict[int, tuple[int, int, int, int]]:
    """The left, top, right and bottom of each digit whose ink can be told, by its place in the word."""
    is_level = (marks.bottom > place.top + 0.15 * place.height) & (marks.top < place.baseline)
    is_level &= (marks.x > place.left) & (marks.x < place.right) & (marks.area > (0.15 * place.height) ** 2)
    is_level &= (marks.width < 4 * marks.height) | (marks.width < 0.7 * place.height)  # No underline.
    is_level &= marks.height < 1.5 * STRIP_HEIGHT  # No shadow or frame that the digits have run into.
    level = np.flatnonzero(is_level)
    nearest = np.abs(marks.x[level, None] - place.centres).argmin(axis=1)
    is_over = (marks.left[level, None] <= place.centres) & (place.centres <= marks.right[level, None])
    is_shared = is_over.sum(axis=1) > is_over[:, figure].sum(axis=1)  # With a comma or a currency sign.
    boxes = {}
    for at in figure:
        is_near = np.abs(marks.x[level] - place.centres[at]) < 0.7 * place.height
        is_own = ((nearest == at) & is_near) | is_over[:, at]
        own = level[is_own]
        if len(own) and marks.height[own].max() > 0.35 * place.height and not is_shared[is_own].any():
            boxes[at] = (
                marks.left[own].min(),
                marks.top[own].min(),
                marks.right[own].max(),
                marks.bottom[own].max(),
            )
    return boxes


def _shift(band: Band, main: np.ndarray, other: np.ndarray) -> str:
    """Whether some digits are "raised" or "small" against the others, each given as rows of boxes."""
    top, bottom = main[:, 1].max(), main[:, 3].min()
    other_top, other_bottom = other[:, 1].min(), other[:, 3].max()
    height, margin = bottom - top, 2
    if max(np.ptp(other[:, 1]), np.ptp(other[:, 3])) >= 0.15 * height:
        return ""
    over, under = (other_top - top) / height, (bottom - other_bottom) / height
    columns = slice(other[:, 0].min() + margin, other[:, 2].max() - margin)
    # A faded digit looks short too, but leaves a trace of ink where the rest of it was.
    traces = band.faint_ink[:, columns]
    if len(other) > 1:  # Cents may be underlined.
        traces = traces & ~_underlines(band.ink[:, columns])
    is_clear_over = not traces[top : other_top - margin].any()
    is_clear_under = not traces[other_bottom + margin : bottom - margin].any()
    if under > 0.16 and is_clear_under and over < under:
        return "raised"
    is_small = over > 0.17 or over + max(under, 0) > 0.2
    return "small" if is_small and is_clear_over and is_clear_under else ""


def _underlines(ink: np.ndarray) -> np.ndarray:
    """For each row, whether a line runs right across it or just beside it."""
    is_line = ink.sum(axis=1) > 0.9 * ink.shape[1]
    return np.convolve(is_line, np.ones(5), "same")[:, None] > 0


def _is_old_style(digits: list[str], boxes: np.ndarray) -> bool:
    """In some typefaces 0, 1 and 2 are short but no narrower, 6 and 8 rise, and the other digits hang."""
    lefts, tops, rights, bottoms = boxes.T
    widths = rights - lefts
    rises, hangs = np.isin(digits, ["6", "8"]), np.isin(digits, ["3", "4", "5", "7", "9"])
    body = np.median((bottoms - tops) / np.where(rises | hangs, 1.33, 1))
    is_regular = max(np.ptp(tops + 0.33 * body * rises), np.ptp(bottoms - 0.33 * body * hangs)) < 0.17 * body
    return bool(is_regular and (widths[np.isin(digits, ["0", "2"])] > 0.82 * widths.max()).all())


def _parted_at_rules(band: Band, word: Word, place: Place) -> list[Word]:
    """Where a table's cells are tight, the network reads across the line between them, or reads it as a 1."""
    kept, cuts = np.ones(len(word.text), bool), set()
    marks = band.marks
    is_letter = (marks.height > 0.5 * place.height) & (marks.y > place.top) & (marks.y < place.baseline)
    for left, right in band.rules:
        at = int(np.abs(place.centres - (left + right) / 2).argmin())
        is_at_rule = abs(place.centres[at] - (left + right) / 2) < 0.3 * place.height
        nearest = np.abs(marks.x[is_letter, None] - band.centres).argmin(axis=1)
        if is_at_rule and word.text[at] in _LIKE_A_RULE and place.centres[at] not in band.centres[nearest]:
            kept[at] = False
        elif is_at_rule and not (np.abs(marks.x[is_letter] - place.centres[at]) < 0.3 * place.height).any():
            continue  # It is the letter's own stem, which has run into a letter of the next line.
        cuts.add(int(np.searchsorted(place.centres, (left + right) / 2)))
    if not band.rules or not any(map(str.isdigit, word.text)) or (kept.all() and cuts <= {0, len(kept)}):
        return [word]
    runs = [np.arange(start, end)[kept[start:end]] for start, end in pairwise(sorted({0, *cuts, len(kept)}))]
    runs = [run for run in runs if len(run)]
    is_harmless = len(runs) == 1 and "1" not in (word.text[at] for at in np.flatnonzero(~kept))
    doubt = word.doubt or ("" if is_harmless else RULED)
    return [replace(_part(word, place, run), doubt=doubt) for run in runs]


def _part(word: Word, place: Place, run: np.ndarray) -> Word:
    """Some of a word's characters as a word of their own."""
    edges = np.array([place.left, *(place.centres[:-1] + place.centres[1:]) / 2, place.right])
    start, end = (edges[[run[0], run[-1] + 1]] - place.left) / max(1, place.right - place.left)
    along = word.corners[1] - word.corners[0]
    corners = word.corners[[0, 0, 3, 3]] + np.outer([start, end, end, start], along)
    text = "".join(word.text[at] for at in run)
    return replace(
        word, text=text, corners=corners, centres=word.centres[run], spaced=word.spaced or run[0] > 0
    )
