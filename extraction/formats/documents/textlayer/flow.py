"""The order in which a page's lines are read, and the words that are broken between two of them.

The order in which a PDF draws its text is nearly always right, and is kept but for two cases: a piece that
was added to a line afterwards, and columns of prose that are drawn across the page, line by line.
"""

import re
from itertools import pairwise

import numpy as np

from extraction.formats.documents.textlayer.glyphs import BOTTOM, LEFT, RIGHT, TOP
from extraction.formats.documents.textlayer.lettering import Lettering

Line = list[int]  # Its words.

_MOST_LINES = 2_000  # On a page with more, such as a map, the lines stay as they are drawn.
_GUTTER = 0.7  # The least gap between columns, in heights of a line.
_HEAD = re.compile(r"([^\W\d_]+)[-‐\xad]\Z")
_TAIL = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(
    r"(non|self|third|well|half)-.{3,}"
    r"|(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|.*teen)-(?!t[eyih]|self).{3,}"
    r"|(one|two|three|four)-(third|tenth|time).*"
)

_TENS = re.compile("(twen|thir|for|fif|six|seven|eigh|nine)ty")
_OF_A_VALUE = re.compile(
    r"(m|b|tr)illions?|thousands?|hundreds?|percent|\w{3,5}(teen|ty|teenth|tieth)|(milli|micro|kilo).*|dollars?"
    r"|january|february|april|august|september|october|november|december"
)
_UNHYPHENATING = re.compile("Skia|Microsoft|Qt")  # These break a line only at a hyphen that was typed.

_REJOINED = "A word here was broken at the end of a line, and was joined."
_BROKEN = "A word here is broken at the end of a line, and its other part was not found."


def place_additions(words: Lettering, lines: list[Line], filled: set[int]) -> list[Line]:
    """Move each piece into the line in which it shows. `filled` are the words typed into a form."""
    if len(lines) > _MOST_LINES:
        return lines
    firsts = words.boxes[[line[0] for line in lines]]
    middles = (firsts[:, TOP] + firsts[:, BOTTOM]) / 2
    is_late = middles[1:] < np.maximum.accumulate(firsts[:-1, BOTTOM])
    if not filled and not is_late.any():
        return lines
    placed = lines[:1]
    extents = [_extent(words, lines[0])]
    for line, late in zip(lines[1:], is_late.tolist(), strict=True):
        for piece in [line] if filled.isdisjoint(line) else _pieces(words, line, filled):
            extent, is_filled = _extent(words, piece), piece[0] in filled
            host = _host(words, piece, np.array(extents), is_filled) if late or is_filled else None
            if host is not None and (is_filled or _is_level_where_it_joins(words, placed[host], extent)):
                placed[host] = _merged(words, placed[host], piece)
                extents[host] = _extent(words, placed[host])
                continue
            at = (is_filled and _after_lines_above(extents, extent)) or len(placed)
            placed.insert(at, piece)
            extents.insert(at, extent)
    return placed


def place_signs(words: Lettering, lines: list[Line], signs: list[int]) -> None:
    """Put words that were added, such as check boxes, into the lines in which they show."""
    if not signs:
        return
    extents = [_extent(words, line) for line in lines]
    words.gaps[lines[0][0]] = "\n"
    for sign in signs:
        host = _host(words, [sign], np.array(extents), is_filled=True)
        if host is not None and not words.gaps[lines[host][0]]:  # It begins with the end of a broken word.
            host = host if words.boxes[sign, LEFT] > extents[host][LEFT] else None
        if host is None:
            at = _after_lines_above(extents, extent := _extent(words, [sign]))
            while at < len(lines) and not words.gaps[lines[at][0]]:
                at += 1
            lines.insert(at, [sign])
            extents.insert(at, extent)
            continue
        lines[host] = line = _merged(words, lines[host], [sign])
        extents[host][LEFT], _, extents[host][RIGHT], _ = _extent(words, line)
        for word in line[max(1, line.index(sign)) : line.index(sign) + 2]:
            words.gaps[word] = words.gaps[word] or " "
    words.gaps[lines[0][0]] = ""


def _after_lines_above(extents: list[list[float]], extent: list[float]) -> int:
    above = [n for n, other in enumerate(extents) if other[TOP] < extent[TOP]]
    return max(above, key=lambda n: extents[n][TOP]) + 1 if above else 0


def _pieces(words: Lettering, line: Line, filled: set[int]) -> list[Line]:
    """A line cut into its printed part and each answer."""
    pieces = [line[:1]]
    for before, word in pairwise(line):
        is_apart = words.gaps[word] == "\t" or words.boxes[word, LEFT] < words.boxes[before, LEFT]
        if (before in filled) != (word in filled) or (is_apart and word in filled):
            pieces.append([])
        pieces[-1].append(word)
    return pieces


def _extent(words: Lettering, line: Line) -> list[float]:
    boxes = words.boxes[line]
    return [boxes[:, LEFT].min(), boxes[0, TOP], boxes[:, RIGHT].max(), boxes[0, BOTTOM]]


def _host(words: Lettering, piece: Line, extents: np.ndarray, is_filled: bool) -> int | None:
    """The level line that a piece lies in or touches. A form's answer goes to the nearest, however far."""
    left, top, right, bottom = _extent(words, piece)
    heights = extents[:, BOTTOM] - extents[:, TOP]
    shared = np.minimum(extents[:, BOTTOM], bottom) - np.maximum(extents[:, TOP], top)
    distance = np.maximum(extents[:, LEFT] - right, left - extents[:, RIGHT])
    fits = (shared > 0.5 * np.minimum(heights, bottom - top)) & (heights < 2.5 * (bottom - top))
    if not is_filled:
        fits &= (distance < 0.4 * heights) & (bottom - top < 1.5 * heights)
    return int(np.argmin(np.where(fits, distance, np.inf))) if fits.any() else None


def _is_level_where_it_joins(words: Lettering, line: Line, extent: list[float]) -> bool:
    """A line that opens with large type, such as a firm's name, is as tall as two of the lines beside it."""
    left, top, right, bottom = extent
    boxes = words.boxes[line]
    nearest = boxes[np.argmin(np.maximum(boxes[:, LEFT] - right, left - boxes[:, RIGHT]))]
    shared = min(nearest[BOTTOM], bottom) - max(nearest[TOP], top)
    return bool(shared > 0.5 * min(nearest[BOTTOM] - nearest[TOP], bottom - top))


def _merged(words: Lettering, line: Line, piece: Line) -> Line:
    merged = sorted(line + piece, key=lambda word: words.boxes[word, LEFT])
    words.gaps[merged[0]] = words.gaps[line[0]]
    distances, _ = words.distances(np.array(merged[:-1]), np.array(merged[1:]))
    neighbours = {*pairwise(line), *pairwise(piece)}
    for pair, distance in zip(pairwise(merged), distances.tolist(), strict=True):
        if pair not in neighbours:
            words.gaps[pair[1]] = "\t" if distance > 1.5 else "" if abs(distance) < 0.12 else " "
    return merged


def part_columns(words: Lettering, lines: list[Line]) -> list[Line]:
    """Where lines run across two columns of prose, give the left one and then the right. Tables stay."""
    order = np.array([word for line in lines for word in line])
    distance, is_level = words.distances(order[:-1], order[1:])
    after_gutters = set(order[1:][is_level & (distance > _GUTTER)].tolist())
    if len(after_gutters) < 2 or len(lines) > _MOST_LINES:
        return lines
    parted: list[Line] = []
    sides = words.boxes[:, [LEFT, RIGHT]].tolist()
    at = 0
    while at < len(lines):
        line = lines[at]
        edges = [] if after_gutters.isdisjoint(line[3:]) else [w for w in line[3:] if w in after_gutters][:3]
        found = (_columns(words, sides, lines[at:], word) for word in edges)
        if columns := next(filter(None, found), None):
            left, right = columns
            parted += [*filter(None, left), *part_columns(words, list(filter(None, right)))]
            at += len(left)
        else:
            parted.append(line)
            at += 1
    return parted


def _columns(
    words: Lettering, sides: list[list[float]], lines: list[Line], first: int
) -> tuple[list[Line], list[Line]] | None:
    """The two sides of the lines that leave a gutter free before the word `first`, if both are prose."""
    height, high = float(words.heights[first]), sides[first][0]
    low = high - 3 * height
    left: list[Line] = []
    right: list[Line] = []
    for line in lines:
        middle = (low + high) / 2
        before = [word for word in line if sides[word][0] < middle]
        after = [word for word in line if sides[word][0] >= middle]
        low = max([low, *(sides[word][1] for word in before)])
        high = min([high, *(sides[word][0] for word in after)])
        if high - low < _GUTTER * height:
            break
        left.append(before)
        right.append(after)
    return (left, right) if _is_prose(words, left) and _is_prose(words, right) else None


def _is_prose(words: Lettering, lines: list[Line]) -> bool:
    """Most lines are long, or carry their sentence on in the next."""
    lines = [line for line in lines if line]
    running = sum(
        2 * np.count_nonzero(words.has_digit[line]) < len(line)
        for line, following in pairwise(lines)
        if len(line) >= 3 and (words.texts[following[0]][:1].islower() or len(line) >= 6)
    )
    return len(lines) > 1 and int(running) >= (len(lines) - 1) / 2


def end_lines(words: Lettering, lines: list[Line]) -> None:
    """Put a line end before each line, except where a word goes on from the line before."""
    for line, following in pairwise(lines):
        last, first = line[-1], following[0]
        if "\n" not in words.gaps[first]:
            words.gaps[first] = "\n"
        if head := _HEAD.search(words.texts[last][-40:]):
            _rejoin(words, last, first, head[1])
    words.gaps[lines[0][0]] = ""
    if _HEAD.search(words.texts[lines[-1][-1]][-40:]):
        words.doubt(lines[-1][-1:], _BROKEN)


def _rejoin(words: Lettering, last: int, first: int, head: str) -> None:
    """The hyphen may be part of the word. How the page writes the word elsewhere is the best evidence."""
    tail = _TAIL.match(words.texts[first])
    if not tail:
        words.doubt([last], _BROKEN)
        return
    whole, hyphened = (head + tail[0]).lower(), f"{head}-{tail[0]}".lower()
    page = words.glyphs.text.lower()
    is_whole, is_hyphened = whole in page, page.count(hyphened) > 1
    if is_whole == is_hyphened:
        words.doubt((last, first), _REJOINED)
        producer = words.glyphs.page.pdf.get_metadata_value("Producer")
        is_hyphened = words.texts[last].endswith("-") and not _OF_A_VALUE.fullmatch(whole)
        is_hyphened &= bool(
            _COMPOUND.fullmatch(hyphened)
            or _UNHYPHENATING.search(producer)
            or "-" in words.texts[last][:-1] + words.texts[first][:-1]
            or (tail[0][0].isupper() and not head.isupper())
        )
        is_hyphened |= bool(_TENS.fullmatch(head.lower()))
    words.texts[last] = words.texts[last][:-1] + "-" * is_hyphened
    words.gaps[first] = ""
