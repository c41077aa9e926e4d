"""A PDF as a document of pages. `textlayer` reads the words of each."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from math import sqrt
from typing import TYPE_CHECKING

import pypdfium2

from extraction.formats import limits
from extraction.formats.documents.scans import read_pages
from extraction.formats.documents.textlayer import read_page
from extraction.formats.documents.textlayer.glyphs import text_left_out
from extraction.formats.documents.textlayer.overlays import flattened, load_form, overlays_of
from extraction.formats.documents.textlayer.pictures import KnownPictures
from extraction.formats.pagetext import PageText
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.layout import Box
from extraction.spans import Document

if TYPE_CHECKING:
    from PIL.Image import Image

_LONGEST_SIDE = 16_000  # Of a page's picture, in pixels.
PDFIUM = threading.RLock()  # The library is not safe in two threads at once.


@contextmanager
def opened(source: Source) -> Iterator[pypdfium2.PdfDocument]:
    """The PDF, for this thread alone. Whatever PDFium cannot read in it makes the file unusable."""
    source.file.seek(0)
    try:
        with PDFIUM, closing(pypdfium2.PdfDocument(source.file)) as pdf:
            if len(pdf) > limits.MAX_PAGES:
                limit = f"{limits.MAX_PAGES:,}"
                raise source.unusable(f"the PDF has more than the limit of {limit} pages. Split it.")
            yield pdf
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise source.unusable("the PDF is encrypted. Save a copy without its password.") from None
        raise source.unusable("the PDF is damaged, or is not a PDF. Export it again.") from None


def typed_pages(source: Source) -> list[PageText]:
    """Every page, as its text layer has it. One that is `scanned` is for OCR to read again."""
    pages, length = [], 0
    known: KnownPictures = {}
    with opened(source) as pdf:
        for number, page in enumerate(pdf, 1):
            with closing(page):
                pages.append(read_page(page, number, known))
            if (length := length + len(pages[-1].text)) > limits.MAX_DOCUMENT_CHARACTERS:
                limit = f"{limits.MAX_DOCUMENT_CHARACTERS:,}"
                raise source.unusable(f"the PDF has more than the limit of {limit} characters. Split it.")
    return pages


def typed_page(source: Source, number: int) -> PageText:
    with opened(source) as pdf, closing(pdf[number - 1]) as page:
        return read_page(page, number, {})


def picture(source: Source, number: int, pixels: int) -> "Image | None":
    with opened(source) as pdf:
        load_form(pdf)  # So that what was typed into a form shows.
        try:
            with closing(pdf[number - 1]) as page:
                return _rendered(page, Box(number, 0, 0, 1, 1), pixels)
        except (pypdfium2.PdfiumError, ValueError, ZeroDivisionError):
            return None


def pictures_in(source: Source, places: Sequence[Box], pixels: int) -> list["Image"]:
    """Places on one page, without the typed text that lies over them. The whole page would have `pixels`."""
    index = places[0].page - 1
    with opened(source) as pdf, ExitStack() as stack:
        page = stack.enter_context(closing(pdf[index]))
        if overlays_of(page).is_painted:
            page = stack.enter_context(flattened(pdf, index))
        with text_left_out(page):
            return [_rendered(page, place, pixels) for place in places]


def _rendered(page: pypdfium2.PdfPage, place: Box, pixels: int) -> "Image":
    width, height = page.get_size()
    scale = min(sqrt(pixels / (width * height)), _LONGEST_SIDE / max(width, height))
    crop = place.left * width, (1 - place.bottom) * height, (1 - place.right) * width, place.top * height
    with closing(page.render(scale, crop=crop)) as bitmap:
        shown: Image = bitmap.to_pil().convert("RGB")
        return shown


def read(source: Source) -> Iterator[Document | FileProblem]:
    document = read_pages(source, "pdf")
    if isinstance(document, Document) and document.text:  # One that waits for OCR is read again later.
        with opened(source) as pdf:
            if pdf.count_attachments():
                from extraction.formats.documents.einvoice.embedded import with_embedded

                document = with_embedded(document, pdf, source)
    yield document
