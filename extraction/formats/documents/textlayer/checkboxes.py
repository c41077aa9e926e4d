"""The check boxes of a typed page: a form's own, those that are drawn, and signs that were ticked afterwards.

Shapes only say where a box may be. Whether it is one, and is ticked, is told from how that place shows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from extraction.formats.documents.textlayer.glyphs import BOTTOM, LEFT, RIGHT, TOP, Boxes, Indices
from extraction.formats.documents.textlayer.lettering import Lettering
from extraction.formats.documents.textlayer.overlays import Overlays, Switch
from extraction.formats.documents.textlayer.visibility import cores, overlapping
from extraction.page.squares import EMPTY, TICKED, UNCLEAR, Mark, Square, check_boxes, marked, square_at

_SMALLEST, _LARGEST = 5.5, 25  # In points.
_BULLET = 0.5  # In heights of its line. Anything smaller is one.
_THICKEST_RULE = 2.5
_MOST_PLACES = 600
_MOST_PIXELS = 3_000  # Along one side of what is rendered.
_FAINT, _INK = 28, 85  # Steps in brightness from the paper.
_TYPED_MARK = re.compile("[xX×✓✔✕✖✗✘√●•■◆★\ufffd\ue000-\uf8ff]")
_EMPTY_SIGN = re.compile("[☐□❏❐❑❒▢◻]")
_SIGN_AND_MARK = re.compile(
    rf"^{_TYPED_MARK.pattern}?({_EMPTY_SIGN.pattern})(?:{_TYPED_MARK.pattern}(?![a-z-]))?"
)
_BRACKETS = re.compile(r"\[ +\]|\( \)")
_STALE = "The form stores another answer for this box than the one that it shows."


@dataclass(frozen=True, slots=True)
class CheckBox:
    box: Boxes
    sign: str
    doubt: str = ""


def take_boxes(words: Lettering, shown: Indices, overlays: Overlays) -> tuple[list[CheckBox], Indices]:
    """The boxes that the text lacks, and the words that are left once the marks typed in them are gone."""
    _doubt_marked_brackets(words, shown, overlays)
    switches = words.glyphs.upright(list(overlays.switches))
    signs = _signs(words, shown, overlays, switches)
    drawn = sorted(_drawn_places(words, shown), key=lambda place: place[LEFT] - place[RIGHT])
    places = [*((place, True) for _, place in signs), *((place, False) for place in drawn)]
    if not places and not len(switches):
        return [], shown
    view = _View(words, np.vstack([*(place for place, _ in places), *switches]))
    squares: dict[Square, Boxes] = {}
    for place, is_sign in places:  # A frame comes before the mark in it.
        if not _any_holds(list(squares.values()), place) and (square := view.square_at(place, is_sign)):
            squares[square] = view.in_points(square)

    found = []
    for place, switch in zip(switches, overlays.switches.values(), strict=True):
        framed = next((square for square, box in squares.items() if _any_holds([place], box)), None)
        found.append(_of_switch(switch, place if framed is None else squares[framed], framed, view))
    others = [square for square, box in squares.items() if not _any_holds(list(switches), box)]
    found += [CheckBox(squares[one], sign, doubt) for one, sign, doubt in check_boxes(others, by_hand=False)]

    return found, np.setdiff1d(shown, _replaced(words, shown, signs, [one.box for one in found]))


def _replaced(
    words: Lettering, shown: Indices, signs: list[tuple[int, Boxes]], boxes: list[Boxes]
) -> list[int]:
    """The signs and marks that these boxes stand for. A sign that got none is doubted."""
    inside = shown[overlapping(cores(words)[shown], np.array(boxes).reshape(-1, 4))[0]]
    gone = [word for word in inside.tolist() if len(words.texts[word]) == 1]
    for word, place in signs:
        if not _any_holds(boxes, place):
            words.doubt([word], UNCLEAR)
        elif caption := _SIGN_AND_MARK.sub("", words.texts[word]):  # It follows with no space.
            words.texts[word], words.boxes[word, LEFT] = caption, place[RIGHT]
        else:
            gone.append(word)
    return gone


def _of_switch(switch: Switch, place: Boxes, framed: Square | None, view: "_View") -> CheckBox:
    """A form may tick its box with any shape, and may give it no frame."""
    if not switch.is_drawn and not (framed and framed.mark is not Mark.NONE):  # A viewer draws it anew.
        return CheckBox(place, TICKED if switch.is_stored_on else EMPTY)
    is_shown_on = framed.mark is not Mark.NONE if framed else switch.is_on and view.has_ink(place)
    return CheckBox(place, TICKED if is_shown_on else EMPTY, _STALE * (is_shown_on != switch.is_stored_on))


def _any_holds(boxes: list[Boxes], inner: Boxes) -> bool:
    """Whether the middle of `inner` is in one of the boxes."""
    middle, outer = (inner[:2] + inner[2:]) / 2, np.array(boxes).reshape(-1, 4)
    return bool(((outer[:, :2] < middle) & (middle < outer[:, 2:])).all(axis=1).any())


def _signs(words: Lettering, shown: Indices, overlays: Overlays, switches: Boxes) -> list[tuple[int, Boxes]]:
    """The words that begin with an empty box over which something lies, each with the place of that sign."""
    glyphs = words.glyphs
    if not _EMPTY_SIGN.search("".join(words.texts)):
        return []
    begun = ((word, _SIGN_AND_MARK.match(words.texts[word])) for word in shown.tolist())
    empty = [(word, sign) for word, sign in begun if sign][:_MOST_PLACES]
    marks = [word for word in shown.tolist() if _TYPED_MARK.fullmatch(words.texts[word])]
    over = np.vstack([cores(words)[marks], _drawn_marks(words, overlays), switches])
    places = np.array([glyphs.ink(int(words.starts[word]) + sign.start(1)) for word, sign in empty])
    covered = set(overlapping(places.reshape(-1, 4), over)[0].tolist())
    return [(word, places[at]) for at, (word, sign) in enumerate(empty) if at in covered or len(sign[0]) > 1]


def _drawn_marks(words: Lettering, overlays: Overlays) -> Boxes:
    """The shapes and pen strokes that are small enough to be a tick."""
    shapes = words.glyphs.drawings.boxes
    small = shapes[(shapes[:, 2:] - shapes[:, :2]).max(axis=1) < 2 * _LARGEST]
    return np.vstack([small, words.glyphs.upright(overlays.corrected)])


def _doubt_marked_brackets(words: Lettering, shown: Indices, overlays: Overlays) -> None:
    """Two brackets would read as an empty box, whatever is drawn between them."""
    if not _BRACKETS.search(words.glyphs.text):
        return
    pairs = [pair for pair in pairwise(shown.tolist()) if words.texts[pair[0]] in ("[", "(")]
    middles = cores(words)
    between = np.array(
        [[*middles[first, :2], middles[second, LEFT], middles[first, BOTTOM]] for first, second in pairs]
    )
    marked_pairs = np.unique(overlapping(between.reshape(-1, 4), _drawn_marks(words, overlays))[0])
    words.doubt((pairs[at][0] for at in marked_pairs.tolist()), UNCLEAR)


def _drawn_places(words: Lettering, shown: Indices) -> list[Boxes]:
    """The square shapes that are level with some word, and hold no word but a mark."""
    shapes = words.glyphs.drawings.boxes
    if not len(shapes):
        return []
    places = np.vstack([shapes, _between_rules(shapes), words.glyphs.subpaths(_SMALLEST)])
    widths, heights = (places[:, 2:] - places[:, :2]).T
    is_sized = (
        (heights > _SMALLEST) & (heights < _LARGEST) & (widths > 0.75 * heights) & (widths < 1.4 * heights)
    )
    places = np.unique(places[is_sized].round(1), axis=0)
    if not 0 < len(places) <= 4 * _MOST_PLACES:
        return []
    worded = shown[[not _TYPED_MARK.fullmatch(words.texts[word]) for word in shown.tolist()]]
    boxes, middles = words.boxes[worded], cores(words)[worded]
    kept = []
    for place in np.delete(places, overlapping(places, middles)[0], axis=0):
        side = place[BOTTOM] - place[TOP]
        level = boxes[(boxes[:, TOP] < place[BOTTOM]) & (boxes[:, BOTTOM] > place[TOP])]
        if len(level):
            nearest = level[np.maximum(level[:, LEFT] - place[RIGHT], place[LEFT] - level[:, RIGHT]).argmin()]
            kept += [place] * int(side > _BULLET * (nearest[BOTTOM] - nearest[TOP]))
    return kept if len(kept) <= _MOST_PLACES else []


def _between_rules(shapes: Boxes) -> Boxes:
    """Some programs draw each side of a box by itself. These are the places between two such lines."""
    widths, heights = (shapes[:, 2:] - shapes[:, :2]).T
    rules = shapes[(heights < _THICKEST_RULE) & (widths > _SMALLEST) & (widths < _LARGEST)]
    if not 1 < len(rules) <= 2 * _MOST_PLACES:
        return np.zeros((0, 4))
    upper, lower = rules[:, None], rules[None, :]
    is_under = (np.abs(upper[..., ::2] - lower[..., ::2]) < 1).all(axis=2)
    drop = lower[..., TOP] - upper[..., TOP]
    first, second = np.nonzero(is_under & (drop > _SMALLEST / 2) & (drop < _LARGEST))
    return np.hstack([rules[first, :2], rules[second, 2:]]) + np.array([-0.5, 0, 0.5, 0])


class _View:
    """The part of the page that has these places, as it shows."""

    def __init__(self, words: Lettering, places: Boxes) -> None:
        glyphs = words.glyphs
        around = np.hstack(
            [places[:, :2].min(axis=0) - _LARGEST / 2, places[:, 2:].max(axis=0) + _LARGEST / 2]
        )
        around = np.clip(around, 0, [glyphs.width, glyphs.height] * 2)
        self._origin = np.tile(around[:2], 2)
        self._grey, self._scale = np.zeros((0, 0), np.uint8), 1.0
        if min(around[2:] - around[:2]) > 1:
            scale = min(3, _MOST_PIXELS / max(around[2:] - around[:2]))
            self._grey, self._scale = glyphs.shown_in(around, scale=scale, with_notes=True)

    def _contrast(self, place: Boxes, margin: int) -> tuple[np.ndarray, int, int]:
        """How far the pixels in and around a place are from its paper, and the left and top of those."""
        left, top, right, bottom = ((place - self._origin) * self._scale).round().astype(int).tolist()
        x, y = max(0, left - margin), max(0, top - margin)
        grey = self._grey[y : max(0, bottom + margin), x : max(0, right + margin)].astype(np.int16)
        if not grey.size:
            return grey, x, y
        return np.abs(grey - np.median(np.hstack([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))), x, y

    def has_ink(self, place: Boxes) -> bool:
        inset = np.tile(place[2:] - place[:2], 2) * (0.2, 0.2, -0.2, -0.2)
        return bool((self._contrast(place + inset, 0)[0] > _FAINT).any())

    def square_at(self, place: Boxes, is_sign: bool) -> Square | None:
        contrast, x, y = self._contrast(place, round((place[BOTTOM] - place[TOP]) * self._scale / 2))
        faint = contrast > _FAINT
        edges = (place - self._origin) * self._scale - (x, y, x, y) + (-1, -1, 1, 1)
        left, top, right, bottom = edges.round().clip(0).astype(int).tolist()
        rows, columns = _filled(faint[top:bottom, left:right])
        if not (len(rows) and len(columns)):
            return None
        tight = left + columns[0], top + rows[0], left + columns[-1] + 1, top + rows[-1] + 1
        ink = contrast > _INK
        square = marked(faint, ink, tight) if is_sign else square_at(faint, ink, tight)
        return square and square.moved(x, y)

    def in_points(self, square: Square) -> Boxes:
        return np.asarray(np.array(square.edges) / self._scale + self._origin)


def _filled(faint: np.ndarray) -> Iterator[list[int]]:
    """The rows and then the columns that have more ink than a stroke which runs through them."""
    for way in (faint, faint.T):
        yield np.flatnonzero(way.sum(axis=1) > 0.2 * way.shape[1]).tolist()
