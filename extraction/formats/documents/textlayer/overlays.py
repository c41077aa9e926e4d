"""What lies over a page's own content: a form's answers, typed notes, stamps, strike-outs and comments."""

import ctypes
import logging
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
_SWITCHES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_UNSHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


@dataclass(frozen=True, slots=True)
class Switch:
    """A form's check box or radio button."""

    is_on: bool  # Which of its drawings it shows.
    is_stored_on: bool
    is_drawn: bool  # Whether the file has those drawings.


@dataclass(slots=True)
class Overlays:
    written: list[Rectangle] = field(default_factory=list)  # Where text was added.
    corrected: list[Rectangle] = field(default_factory=list)  # Where text was marked as no longer standing.
    answers: dict[Rectangle, str] = field(default_factory=dict)  # As a form stores what was typed.
    switches: dict[Rectangle, Switch] = field(default_factory=dict)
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
            if kind == raw.FPDF_ANNOT_WIDGET:
                found.answers[rectangle] = _answer(page.pdf, annotation)
                if switch := _switch(page.pdf, annotation):
                    found.switches[rectangle] = switch
        elif kind in _CORRECTING:
            found.corrected.append(rectangle)
        is_shown = kind in _WRITTEN and (
            kind != raw.FPDF_ANNOT_FREETEXT or raw.FPDFAnnot_HasKey(annotation, b"AP")
        )
        found.has_comments |= not is_shown and bool(
            _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        )
    return found


def _answer(pdf: pypdfium2.PdfDocument, widget: Any) -> str:
    load_form(pdf)
    if not pdf.formenv or raw.FPDFAnnot_GetFormFieldType(pdf.formenv, widget) != raw.FPDF_FORMFIELD_TEXTFIELD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, widget)


def _switch(pdf: pypdfium2.PdfDocument, widget: Any) -> Switch | None:
    if not pdf.formenv or raw.FPDFAnnot_GetFormFieldType(pdf.formenv, widget) not in _SWITCHES:
        return None
    state, value = (_string(raw.FPDFAnnot_GetStringValue, widget, key) for key in (b"AS", b"V"))
    # One of several buttons has no value of its own, and PDFium does not tell that of their field.
    is_on, is_stored_on = (name not in ("", "Off") for name in (state or value, value or state))
    return Switch(is_on, is_stored_on, bool(raw.FPDFAnnot_HasKey(widget, b"AP")))


def _string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    units = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, units, size)
    return bytes(units).decode("utf-16-le", "replace").rstrip("\0")


def _annotations(page: pypdfium2.PdfPage) -> Iterator[Any]:
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, number):
            try:
                yield annotation
            finally:
                raw.FPDFPage_CloseAnnot(annotation)


def load_form(pdf: pypdfium2.PdfDocument) -> None:
    """Have PDFium draw the answers that the file stores without an appearance, or with one out of date."""
    if pdf.formenv:
        return
    logger = logging.getLogger("pypdfium2")
    level = logger.level
    logger.setLevel(logging.ERROR)  # It warns that it cannot run XFA, which a hybrid form does not need.
    try:
        pdf.init_forms()
    finally:
        logger.setLevel(level)


@contextmanager
def flattened(pdf: pypdfium2.PdfDocument, index: int) -> Iterator[pypdfium2.PdfPage]:
    """The page with its overlays made part of its content, in memory, so that its text layer has them."""
    load_form(pdf)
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
