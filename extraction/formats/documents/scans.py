"""The pages of a PDF or an image that only OCR can read.

A reader of pages has `typed_pages(source)`, which gives every page as far as it is known without OCR, and
`picture(source, number, pixels)`, which shows one. The application calls `scanned_page` for each page in a
job of its own, and then reads the file again with those pages as `ReadOptions.scans`.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from extraction.formats import limits
from extraction.formats.documents.paged import join_pages
from extraction.formats.pagetext import PageText
from extraction.formats.problems import FileProblem
from extraction.formats.registry import FORMATS, load
from extraction.formats.source import Source
from extraction.layout import PageLayout
from extraction.spans import LEFT_OUT, Document, Issue, Original

if TYPE_CHECKING:
    from PIL.Image import Image

OCR_PIXELS = 5_000_000  # An A4 page at about 230 dots an inch.


def read_pages(source: Source, format: str) -> Document | FileProblem:
    """The file as one document. While `ReadOptions.scans` lacks pages, it has only its `original`."""
    pages: list[PageText] = load(FORMATS[format].reader).typed_pages(source)
    numbers = [number for number, page in enumerate(pages, 1) if page.scanned]
    if len(numbers) > limits.MAX_SCANNED_PAGES:
        limit = f"{limits.MAX_SCANNED_PAGES:,}"
        raise source.unusable(f"it has more than the limit of {limit} scanned pages. Split it.")
    given, on_page = source.options.scans, source.options.on_page
    if given is not None and (unread := tuple(number for number in numbers if number not in given)):
        return Document("", source.id, source=source.name, original=Original(source.file, format, unread))
    for done, number in enumerate(numbers, 1):
        read = scanned_page(page_picture(source, format, number), number) if given is None else given[number]
        shown = pages[number - 1].layout
        pages[number - 1] = replace(read, layout=replace(read.layout, width=shown.width, height=shown.height))
        if on_page:
            on_page(source.name, done, len(numbers))
    if not any(page.text for page in pages):
        raise source.unusable("no text was found in it. If it has some, scan it again, larger or sharper.")
    document = join_pages(source, pages)
    if isinstance(document, Document) and any(pages[number - 1].issues for number in numbers):
        return replace(document, escalated=True)
    return document


def page_picture(source: Source, format: str, number: int, pixels: int = OCR_PIXELS) -> "Image | None":
    """A page as it is shown, in RGB and in at most about so many pixels. None if that page is damaged."""
    picture: Image | None = load(FORMATS[format].reader).picture(source, number, pixels)
    return picture


def scanned_page(picture: "Image | None", number: int) -> PageText:
    """What OCR reads on a page. Any issue says that some of it could not be read."""
    if picture is None:
        return unread_page(number, "its picture is damaged")
    from extraction.ocr.transcript import transcribe

    found = transcribe(picture)
    issues = unread_page(number, found.failure).issues if found.failure else ()
    return PageText(found.text, found.layout, found.doubts, issues, scanned=True)


def unread_page(number: int, cause: str) -> PageText:
    issue = Issue(LEFT_OUT, f"Page {number} could not be read: {cause}.")
    return PageText("", PageLayout(1, 1), issues=(issue,), scanned=True)
