"""The text layer of one page of a PDF."""

from contextlib import closing

import pypdfium2

from extraction.formats.documents.paged import PageText
from extraction.layout import PageLayout


def read_page(page: pypdfium2.PdfPage, number: int) -> PageText:
    with closing(page.get_textpage()) as layer:
        text = layer.get_text_range(errors="replace")
    # PDFium marks a hyphen at a line end. It may be part of the word, so it stays.
    text = text.replace("\r\n", "\n").replace("\ufffe", "-").replace("\x02", "-").strip()
    return PageText(text, PageLayout(*page.get_size()), scanned=not text)
