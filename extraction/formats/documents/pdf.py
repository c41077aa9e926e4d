"""The text layer of a PDF, with the offset at which each page starts."""

import threading
from collections.abc import Iterator
from contextlib import closing

import pypdfium2

from extraction.formats import limits
from extraction.formats.assembly import build
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.spans import Document

_PDFIUM = threading.Lock()  # The library is not safe in two threads at once.


def _pages(source: Source) -> list[str]:
    texts, length = [], 0
    source.file.seek(0)
    with _PDFIUM, closing(pypdfium2.PdfDocument(source.file)) as pdf:
        if len(pdf) > limits.MAX_PAGES:
            raise source.unusable(f"the PDF has more than the limit of {limits.MAX_PAGES:,} pages. Split it.")
        for page in pdf:
            with closing(page), closing(page.get_textpage()) as layer:
                text = layer.get_text_range(errors="replace")
            # PDFium marks a hyphen at a line end. It may be part of the word, so it stays.
            texts.append(text.replace("\r\n", "\n").replace("\ufffe", "-").replace("\x02", "-").strip())
            if (length := length + len(text)) > limits.MAX_DOCUMENT_CHARACTERS:
                limit = f"{limits.MAX_DOCUMENT_CHARACTERS:,}"
                raise source.unusable(f"the PDF has more than the limit of {limit} characters. Split it.")
    return texts


def read(source: Source) -> Iterator[Document | FileProblem]:
    try:
        texts = _pages(source)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise source.unusable("the PDF is encrypted. Save a copy without its password.") from None
        raise source.unusable("the PDF is damaged, or is not a PDF. Export it again.") from None
    if not any(texts):
        raise source.unusable("the PDF has no text layer: it looks scanned. Run OCR on it first.")
    if blank := [str(number) for number, text in enumerate(texts, 1) if not text]:
        source.note(f"these pages have no text layer, and may be scanned: {', '.join(blank[:50])}.")
    starts = [0]
    for text in texts[:-1]:
        starts.append(starts[-1] + len(text) + 2)
    yield build(source, {"id": source.id, "text": "\n\n".join(texts), "pages": starts})
