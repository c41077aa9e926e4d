"""A form stores each answer up to three times: as a value, as a drawing, and in an XFA packet.

A program that fills it in may change only one, and viewers differ in which they show.
"""

import ctypes
import html
import re

import pypdfium2
from pypdfium2 import raw

from extraction.formats.documents.textlayer.lettering import Lettering
from extraction.formats.documents.textlayer.overlays import Rectangle
from extraction.formats.documents.textlayer.visibility import cores, overlapping

_STALE = "The form stores another answer here than the one that it shows."
_DATA = re.compile(r"<xfa:data[\s>].*</xfa:data\s*>", re.DOTALL)
_ELEMENT_TEXT = re.compile(r">([^<>]+)<")
_DATE = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})")
_PADDING = re.compile(r"[.,]0{1,2}(?!\d)|(?<=[.,]\d)0(?!\d)|(?<![\d.,])0+(?=\d)")


def xfa_answers(pdf: pypdfium2.PdfDocument) -> set[str]:
    """What the XFA packet of a hybrid form holds, each answer as its `_essence`."""
    found: set[str] = set()
    for number in range(raw.FPDF_GetXFAPacketCount(pdf)):
        size = ctypes.c_ulong()
        raw.FPDF_GetXFAPacketContent(pdf, number, None, 0, size)
        content = ctypes.create_string_buffer(size.value)
        raw.FPDF_GetXFAPacketContent(pdf, number, content, size.value, size)
        if data := _DATA.search(content.raw.decode(errors="replace")):
            found |= {_essence(html.unescape(text)) for text in _ELEMENT_TEXT.findall(data[0])}
    return found - {""}


def doubt_stale(words: Lettering, filled: list[int], values: dict[Rectangle, str], packet: set[str]) -> None:
    """Doubt the words of each field whose drawing is not its value, or is not in the packet."""
    rows, fields = overlapping(cores(words)[filled], words.glyphs.upright(list(values)))
    for field, value in enumerate(values.values()):
        own = [filled[row] for row in rows[fields == field].tolist()]
        drawn = _essence(" ".join(words.texts[word] for word in own))
        if value and (drawn != _essence(value) or (packet and drawn not in packet)):
            words.doubt(own, _STALE)


def _essence(answer: str) -> str:
    """What formatting leaves as it is: 950 may be drawn as $950.00, and a date in another order."""
    if not any(map(str.isdigit, answer)):
        return "".join(filter(str.isalpha, answer.lower()))
    if date := _DATE.fullmatch(answer.strip()):
        return " ".join(sorted(number.lstrip("0") for number in date.groups()))
    return "".join(filter(str.isdigit, _PADDING.sub("", answer)))
