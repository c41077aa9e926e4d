"""What lies over a page's own content: a form's answers, typed notes, stamps, strike-outs and comments."""

import ctypes
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
from pypdfium2 import raw

Rectangle = tuple[float, float, float, float]

_WRITTEN = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK)
_COVERING = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_LINE)
_CORRECTING = (raw.FPDF_ANNOT_STRIKEOUT, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_CARET, raw.FPDF_ANNOT_INK)
_SILENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_UNSHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


@dataclass(slots=True)
class Overlays:
    written: list[Rectangle] = field(default_factory=list)  # Where text was added.
    corrected: list[Rectangle] = field(default_factory=list)  # Where text was marked as no longer standing.
    has_comments: bool = False
    has_files: bool = False
    is_painted: bool = False  # Whether any changes what the page shows.


def overlays_of(page: pypdfium2.PdfPage) -> Overlays:
    found = Overlays()
    for annotation in _annotations(page):
        kind, box = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
        if kind in _SILENT or raw.FPDFAnnot_GetFlags(annotation) & _UNSHOWN:
            continue
        raw.FPDFAnnot_GetRect(annotation, box)
        rectangle = (box.left, box.bottom, box.right, box.top)
        found.is_painted |= kind in _WRITTEN + _COVERING
        found.has_files |= kind == raw.FPDF_ANNOT_FILEATTACHMENT
        if kind in _WRITTEN:
            found.written.append(rectangle)
        elif kind in _CORRECTING:
            found.corrected.append(rectangle)
        is_shown = kind in _WRITTEN and (
            kind != raw.FPDF_ANNOT_FREETEXT or raw.FPDFAnnot_HasKey(annotation, b"AP")
        )
        empty = ctypes.sizeof(ctypes.c_ushort)
        found.has_comments |= (
            not is_shown and raw.FPDFAnnot_GetStringValue(annotation, b"Contents", None, 0) > empty
        )
    return found


def _annotations(page: pypdfium2.PdfPage) -> Iterator[Any]:
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, number):
            try:
                yield annotation
            finally:
                raw.FPDFPage_CloseAnnot(annotation)


@contextmanager
def flattened(pdf: pypdfium2.PdfDocument, index: int) -> Iterator[pypdfium2.PdfPage]:
    """The page with its overlays made part of its content, in memory, so that its text layer has them."""
    if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        pdf.init_forms()  # PDFium then draws the answers that the file stores without an appearance.
    with closing(pdf[index]) as page:
        for annotation in _annotations(page):
            if raw.FPDFAnnot_GetFlags(annotation) & _UNSHOWN:
                raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
        bounds = page.get_bbox()  # Flattening would forget a size that the page inherits.
        page.set_mediabox(*bounds)
        page.set_cropbox(*bounds)
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    with closing(pdf[index]) as page:
        yield page
