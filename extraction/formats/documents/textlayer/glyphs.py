"""What PDFium knows of a page's characters and drawings, in the frame in which its text stands upright."""

import ctypes
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, repeat
from typing import Any

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from pypdfium2 import raw

from extraction.formats.documents.symbols import UNKNOWN

Boxes = NDArray[np.float64]  # Each row is left, top, right and bottom, in points from the top left corner.
Indices = NDArray[np.intp]
LEFT, TOP, RIGHT, BOTTOM = range(4)

_MARKS = re.compile("[\0\x02\ufffe]")  # A hyphen at a line's end, or a glyph with no character.
_NARROW = 4.5  # Times as high as wide, as the box of an "i" is.
_TALLEST = 2.5  # In sizes of its font.
_FAR = 100_000
_MOST_SEGMENTS = 5_000  # Of one path. A longer one is a drawing, and no table.
_RECTANGLE_AND_MORE = [raw.FPDF_SEGMENT_MOVETO, *[raw.FPDF_SEGMENT_LINETO] * 4, raw.FPDF_SEGMENT_MOVETO]
_MOST_PIXELS = 2000  # Along one side of a rendered page.


def _by_address(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """A function of PDFium that takes and gives addresses. Typed pointers cost several times the call.

    Declare no `arguments` where they are a pointer object and an index, which need no converting.
    """
    bound = ctypes.PYFUNCTYPE(result)(ctypes.cast(function, ctypes.c_void_p).value or 0)
    bound.argtypes = arguments or None  # type: ignore[assignment]
    return bound


_ADDRESS, _INT = ctypes.c_void_p, ctypes.c_int
_loose_box = _by_address(raw.FPDFText_GetLooseCharBox, None)
_object_of = _by_address(raw.FPDFText_GetTextObject, _ADDRESS)
_is_unmapped = _by_address(raw.FPDFText_HasUnicodeMapError, _INT)
_font_of = _by_address(raw.FPDFTextObj_GetFont, _ADDRESS, _ADDRESS)
_mode_of = _by_address(raw.FPDFTextObj_GetTextRenderMode, _INT, _ADDRESS)
_set_mode = _by_address(raw.FPDFTextObj_SetTextRenderMode, _INT, _ADDRESS, _INT)
_bounds_of = _by_address(raw.FPDFPageObj_GetBounds, _INT, *[_ADDRESS] * 5)
_fill_of = _by_address(raw.FPDFPageObj_GetFillColor, _INT, *[_ADDRESS] * 5)
_clip_of = _by_address(raw.FPDFPageObj_GetClipPath, _ADDRESS, _ADDRESS)
_count_clips = _by_address(raw.FPDFClipPath_CountPaths, _INT, _ADDRESS)
_count_marks = _by_address(raw.FPDFPageObj_CountMarks, _INT, _ADDRESS)
_count_segments = _by_address(raw.FPDFPath_CountSegments, _INT, _ADDRESS)
_page_object = _by_address(raw.FPDFPage_GetObject, _ADDRESS)
_form_object = _by_address(raw.FPDFFormObj_GetObject, _ADDRESS, _ADDRESS, ctypes.c_ulong)
_type_of = _by_address(raw.FPDFPageObj_GetType, _INT, _ADDRESS)

# Where PDFium writes boxes, made once. Only one thread at a time is ever inside the library.
_BOXES = np.zeros((1024, 4), np.float32)
_BOX_POINTERS = [ctypes.byref(ctypes.c_float.from_buffer(box.data)) for box in _BOXES]
_SIDES = (ctypes.c_float * 4)()
_SIDE_ADDRESSES = [ctypes.addressof(_SIDES) + 4 * side for side in range(4)]


def _typed(address: int) -> Any:
    return ctypes.cast(address, raw.FPDF_PAGEOBJECT)


@dataclass(frozen=True, slots=True)
class Drawings:
    """The lines, shapes and pictures of a page."""

    boxes: Boxes
    is_picture: NDArray[np.bool_]
    order: Indices  # Each one's place in `painted`.
    painted: list[int]  # The address of every object, text too, in the order of painting.
    nested: set[int]  # Those inside a form object, which can hide them in ways that PDFium does not tell.
    matrices: dict[int, pypdfium2.PdfMatrix]  # For each drawing inside one, from there to the page.


class Glyphs:
    """A page's text layer. A character's index in `text` is PDFium's own. Close it before its page."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.page = page
        self.shown_rotation = page.get_rotation()
        self.layer = page.get_textpage()
        self.rotation = self._upright_rotation()
        if self.rotation != self.shown_rotation:  # PDFium orders words as if the shown page were upright.
            self.layer.close()
            page.set_rotation(self.rotation)
            self.layer = page.get_textpage()
        self.width, self.height = page.get_size()
        self._bounds = page.get_bbox()
        self._layer = ctypes.byref(self.layer.raw.contents)
        self._font_names: dict[int, str] = {}
        self._colour = (ctypes.c_uint * 4)()
        self._channels = [ctypes.addressof(self._colour) + 4 * n for n in range(4)]
        self.text, self.line_end_hyphens = self._characters()

    def close(self) -> None:
        self.layer.close()
        if self.rotation != self.shown_rotation:
            self.page.set_rotation(self.shown_rotation)

    def _upright_rotation(self) -> int:
        count = self.layer.count_chars()
        spread = (index for index in range(0, count, count // 5 + 1) if not self.is_generated(index))
        votes = Counter(round(self._angle(index) / 90) % 4 * 90 for index in spread)
        return votes.most_common(1)[0][0] if votes else self.shown_rotation

    def _angle(self, index: int) -> float:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self.layer, index, matrix)
        sign = math.copysign(1, raw.FPDFText_GetFontSize(self.layer, index))
        angle = math.degrees(math.atan2(matrix.b * sign, matrix.a * sign))
        return angle if math.isfinite(angle) else 0

    def direction(self, index: int) -> int:
        """The degrees, to the nearest ten, by which a character is turned from the page's other text."""
        return round((self._angle(index) - self.rotation) / 10) * 10 % 360

    def _characters(self) -> tuple[str, list[int]]:
        count = self.layer.count_chars()
        text = self.layer.get_text_range(errors="replace")
        if len(text) != count:  # PDFium left some out, or joined some.
            codes = (raw.FPDFText_GetUnicode(self.layer, index) for index in range(count))
            text = "".join(chr(code) if code <= 0x10FFFF else UNKNOWN for code in codes)
        hyphens: list[int] = []

        def resolved(mark: re.Match[str]) -> str:
            if raw.FPDFText_IsHyphen(self.layer, mark.start()) != 1:
                return UNKNOWN
            hyphens.append(mark.start())
            return "-"

        return _MARKS.sub(resolved, text), hyphens

    def upright(self, rectangles: Any) -> Boxes:
        """Boxes from rows of two opposite corners, x before y, in the PDF's own coordinates."""
        corners = np.array(rectangles, np.float64).reshape(-1, 4)
        corners[~np.isfinite(corners)] = 0
        left, bottom, right, top = self._bounds
        x, y = corners.T[::2], corners.T[1::2]
        across = (x - left, y - bottom, right - x, top - y)
        x, y = across[self.rotation // 90], across[self.rotation // 90 - 1]
        return np.array([np.minimum(*x), np.minimum(*y), np.maximum(*x), np.maximum(*y)]).T

    def shares(self, boxes: Boxes) -> Boxes:
        """Boxes as shares of the page as it is shown."""
        left, top, right, bottom = np.clip(boxes / ([self.width, self.height] * 2), 0, 1).T
        for _ in range((self.shown_rotation - self.rotation) // 90 % 4):
            left, top, right, bottom = 1 - bottom, left, 1 - top, right
        return np.column_stack((left, top, right, bottom)).round(5)

    def boxes(self, indices: Indices) -> Boxes:
        """Each as high as its font, whatever the character's shape."""
        found = np.zeros((len(indices), 4), np.float32)
        for at in range(0, len(indices), len(_BOXES)):
            batch = indices[at : at + len(_BOXES)].tolist()
            deque(map(_loose_box, repeat(self._layer), batch, _BOX_POINTERS), maxlen=0)
            found[at : at + len(batch)] = _BOXES[: len(batch)]
        boxes = self.upright(found)
        widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
        if ((heights > 2 * _NARROW * widths) & (widths > 0)).any():
            for row in np.flatnonzero(heights > _NARROW * widths).tolist():
                self._cut_to_size(boxes[row], int(indices[row]))
        return boxes

    def _cut_to_size(self, box: Boxes, index: int) -> None:
        """A font that also has the signs of mathematics, as Cambria does, claims the height of five lines."""
        matrix, ink = raw.FS_MATRIX(), self.ink(index)
        raw.FPDFText_GetMatrix(self.layer, index, matrix)
        size = raw.FPDFText_GetFontSize(self.layer, index) * math.hypot(matrix.c, matrix.d)
        if box[BOTTOM] - box[TOP] > _TALLEST * size > 2 * (ink[BOTTOM] - ink[TOP]):
            baseline = self.baseline(index)
            box[TOP], box[BOTTOM] = baseline - 0.9 * size, baseline + 0.25 * size

    def ink(self, index: int) -> Boxes:
        return self.upright(self.layer.get_charbox(index))[0]

    def baseline(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self.layer, index, x, y)
        left, bottom, right, top = self._bounds
        return (top - y.value, x.value - left, y.value - bottom, right - x.value)[self.rotation // 90]

    def is_generated(self, index: int) -> bool:
        """Whether PDFium made this space or line end up from a gap."""
        return bool(raw.FPDFText_IsGenerated(self.layer, index) == 1)

    def unmapped(self, indices: Sequence[int]) -> list[int]:
        """For each, 1 if its font does not say which character it draws."""
        return list(map(_is_unmapped, repeat(self._layer), indices))

    def objects(self, indices: Sequence[int]) -> list[int]:
        """The address of the text object that draws each."""
        return list(map(_object_of, repeat(self._layer), indices))

    def fonts(self, indices: Sequence[int]) -> list[str]:
        """The name of each one's font. It is empty for a font that the PDF draws itself (Type 3)."""
        fonts = list(map(_font_of, self.objects(indices)))
        for font in set(fonts) - self._font_names.keys():
            name = ctypes.create_string_buffer(256)
            raw.FPDFFont_GetBaseFontName(ctypes.cast(font, raw.FPDF_FONT), name, len(name))
            self._font_names[font] = name.value.decode("latin-1").rpartition("+")[2]
        return [self._font_names[font] for font in fonts]

    def is_unpainted(self, text_object: int) -> bool:
        return _mode_of(text_object) in (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)

    def may_be_hidden(self, text_object: int) -> bool:
        """Whether it is unpainted, pale, clipped, or on a layer that can be turned off."""
        _fill_of(text_object, *self._channels)
        red, green, blue, opacity = self._colour
        if min(red, green, blue) > 200 or opacity < 50 or self.is_unpainted(text_object):
            return True
        return _count_clips(_clip_of(text_object)) > 0 or any(
            self._is_layer(raw.FPDFPageObj_GetMark(_typed(text_object), number))
            for number in range(_count_marks(text_object))
        )

    @staticmethod
    def _is_layer(mark: Any) -> bool:
        name = (ctypes.c_ushort * 3)()
        raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), ctypes.c_ulong())
        return bytes(name) == "OC\0".encode("utf-16-le")

    @cached_property
    def drawings(self) -> Drawings:
        painted: list[int] = []
        outer = _objects_of(self.page)
        found = list(_drawn(outer, None, painted))
        rectangles, kinds, order, matrices = zip(*found, strict=True) if found else ((), (), (), ())
        return Drawings(
            self.upright(rectangles),
            np.array(kinds, int) == raw.FPDF_PAGEOBJ_IMAGE,
            np.array(order, np.intp),
            painted,
            set(painted).difference(outer) if len(painted) > len(outer) else set(),
            {painted[place]: matrix for place, matrix in zip(order, matrices, strict=True) if matrix},
        )

    def set_aside(self, text_objects: set[int]) -> None:
        """Move these far off the page, and read its characters again."""
        self.layer.close()
        for text_object in text_objects:
            raw.FPDFPageObj_Transform(_typed(text_object), 1, 0, 0, 1, -_FAR, -_FAR)
        self.layer = self.page.get_textpage()
        self._layer = ctypes.byref(self.layer.raw.contents)
        self.text, self.line_end_hyphens = self._characters()

    def ink_of(self, text_objects: set[int]) -> tuple[NDArray[np.bool_], float]:
        """The pixels of the page that these objects change, and how many make a point."""
        page = np.array([0, 0, self.width, self.height])
        whole, scale = self.shown_in(page)
        with _unpainted(text_objects):
            without, _ = self.shown_in(page)
        return np.maximum(whole, without) - np.minimum(whole, without) > 8, scale

    def shown_in(
        self, box: Boxes, *, without_text: bool = False, with_notes: bool = False, scale: float | None = None
    ) -> tuple[NDArray[np.uint8], float]:
        """How bright each pixel in one box is, and how many pixels make a point."""
        scale = scale or min(2, _MOST_PIXELS / max(box[2:] - box[:2]))
        crop = box[LEFT], self.height - box[BOTTOM], self.width - box[RIGHT], box[TOP]
        with text_left_out(self.page) if without_text else nullcontext():
            bitmap = self.page.render(
                scale, crop=crop, grayscale=True, draw_annots=with_notes, may_draw_forms=False
            )
        return np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width), scale

    def picture_hash(self, drawing: int) -> int:
        """A hash of a picture's bytes as the file stores them."""
        picture = _typed(self.drawings.painted[self.drawings.order[drawing]])
        content = ctypes.create_string_buffer(raw.FPDFImageObj_GetImageDataRaw(picture, None, 0))
        raw.FPDFImageObj_GetImageDataRaw(picture, content, len(content))
        return hash(content.raw)

    def lacks_glyph(self, index: int) -> bool:
        """Whether the PDF leaves a character's font to this machine, which has none that can draw it."""
        font = ctypes.cast(_font_of(_object_of(self._layer, index)), raw.FPDF_FONT)
        if raw.FPDFFont_GetIsEmbedded(font):
            return False
        return not raw.FPDFFont_GetGlyphPath(font, ord(self.text[index]), 1.0)

    def stroked_edges(self, drawing: int) -> Boxes:
        """The lines of a path that run down the page. A table's whole grid may be one path."""
        path, is_stroked = _typed(self.drawings.painted[self.drawings.order[drawing]]), ctypes.c_int()
        if not raw.FPDFPath_GetDrawMode(path, ctypes.c_int(), is_stroked) or not is_stroked.value:
            return np.zeros((0, 4))
        steps = pairwise(self._points(drawing))
        boxes = self.upright([(*a, *b) for (_, a), (kind, b) in steps if kind == raw.FPDF_SEGMENT_LINETO])
        return boxes[boxes[:, RIGHT] - boxes[:, LEFT] < 0.5]

    def subpaths(self, least_side: float) -> Boxes:
        """The bounds of each figure in the paths that begin with a rectangle and draw more than that."""
        drawings, found, left = self.drawings, [], _MOST_SEGMENTS
        is_large = (drawings.boxes[:, 2:] - drawings.boxes[:, :2]).min(axis=1) > least_side
        for drawing in np.flatnonzero(is_large & ~drawings.is_picture)[:_MOST_SEGMENTS].tolist():
            count = _count_segments(drawings.painted[drawings.order[drawing]])
            if not 6 < count <= left:
                continue
            points = self._points(drawing)
            head = list(islice(points, 6))
            if [kind for kind, _ in head] == _RECTANGLE_AND_MORE:
                left -= count
                kinds, corners = zip(*head, *points, strict=True)
                starts = np.flatnonzero(np.array(kinds) == raw.FPDF_SEGMENT_MOVETO)
                found += np.hstack(
                    [way.reduceat(corners, starts) for way in (np.minimum, np.maximum)]
                ).tolist()
        return self.upright(found)

    def _points(self, drawing: int) -> Iterator[tuple[int, tuple[float, float]]]:
        """The kind of each segment of a path, and where it ends."""
        address = self.drawings.painted[self.drawings.order[drawing]]
        path, own = _typed(address), raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(path, own)
        matrix = pypdfium2.PdfMatrix.from_raw(own)
        if outer := self.drawings.matrices.get(address):
            matrix = matrix.multiply(outer)
        x, y = ctypes.c_float(), ctypes.c_float()
        for number in range(min(_MOST_SEGMENTS, _count_segments(address))):
            segment = raw.FPDFPath_GetPathSegment(path, number)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            yield raw.FPDFPathSegment_GetType(segment), matrix.on_point(x.value, y.value)


@contextmanager
def _unpainted(text_objects: Iterable[int]) -> Iterator[None]:
    modes = {text_object: _mode_of(text_object) for text_object in text_objects}
    for text_object in modes:
        _set_mode(text_object, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    try:
        yield
    finally:
        for text_object, mode in modes.items():
            _set_mode(text_object, mode)


def text_left_out(page: pypdfium2.PdfPage) -> AbstractContextManager[None]:
    """Meanwhile, the page is rendered with its pictures and shapes alone."""
    painted: list[int] = []
    deque(_drawn(_objects_of(page), None, painted), maxlen=0)
    return _unpainted(own for own in painted if _type_of(own) == raw.FPDF_PAGEOBJ_TEXT)


def _objects_of(page: pypdfium2.PdfPage) -> list[int]:
    count = raw.FPDFPage_CountObjects(page)
    return list(map(_page_object, repeat(ctypes.byref(page.raw.contents)), range(count)))


def _drawn(
    objects: list[int], matrix: pypdfium2.PdfMatrix | None, painted: list[int]
) -> Iterator[tuple[Sequence[float], int, int, pypdfium2.PdfMatrix | None]]:
    """The bounds, kind, order and matrix of all that is not text. Every object is added to `painted`."""
    kinds = np.fromiter(map(_type_of, objects), int, len(objects))
    done = 0
    for at in np.flatnonzero(kinds != raw.FPDF_PAGEOBJ_TEXT).tolist():
        painted += objects[done : at + 1]
        done = at + 1
        if kinds[at] == raw.FPDF_PAGEOBJ_FORM:
            drawing, own = _typed(objects[at]), raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(drawing, own)
            inner = pypdfium2.PdfMatrix.from_raw(own)
            held = [_form_object(objects[at], n) for n in range(raw.FPDFFormObj_CountObjects(drawing))]
            yield from _drawn(held, inner.multiply(matrix) if matrix else inner, painted)
        else:
            _bounds_of(objects[at], *_SIDE_ADDRESSES)
            bounds = _SIDES[:]
            yield matrix.on_rect(*bounds) if matrix else bounds, int(kinds[at]), len(painted) - 1, matrix
    painted += objects[done:]
