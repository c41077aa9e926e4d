"""The pages of a PDF or an image that only OCR can read.

A reader of pages has `typed_pages(source)` and `typed_page(source, number)`, which give pages as far as they
are known without OCR, and `picture(source, number, pixels)`, which shows one. If its pages can have
`pictures`, it also has `pictures_in`. The application calls `read_scan` for each page in a job of its own,
and then reads the file again with those pages as `ReadOptions.scans`.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from extraction.errors import EngineError
from extraction.formats import limits
from extraction.formats.documents.insets import with_inset
from extraction.formats.documents.paged import join_pages
from extraction.formats.pagetext import PageText
from extraction.formats.problems import FileProblem
from extraction.formats.registry import FORMATS, load
from extraction.formats.source import Source
from extraction.layout import Box, PageLayout
from extraction.spans import LEFT_OUT, Document, Doubt, Issue, Original

if TYPE_CHECKING:
    from PIL.Image import Image

OCR_PIXELS = 5_000_000  # An A4 page at about 230 dots an inch.

_GIBBERISH = "This text may be gibberish, and OCR could not compare it with the page."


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
    is_escalated = False
    for done, number in enumerate(numbers, 1):
        typed = pages[number - 1]
        read = read_scan(source, format, number, typed)[0] if given is None else given[number]
        is_escalated |= bool(read.issues)
        pages[number - 1] = _in_place_of(typed, read)
        if on_page:
            on_page(source.name, done, len(numbers))
    if not any(page.text for page in pages):
        if format == "image" and source.attachment_depth:  # It is a logo or a photo, as likely as not.
            return FileProblem(source.name, None, "no text was found in this picture.", refused=False)
        raise source.unusable("no text was found in it. If it has some, scan it again, larger or sharper.")
    document = join_pages(source, pages)
    if isinstance(document, Document) and is_escalated:
        return replace(document, escalated=True)
    return document


def _in_place_of(typed: PageText, read: PageText) -> PageText:
    """A page as OCR read it, at its own size and with its own issues. If OCR gave nothing, its text stays."""
    issues = typed.issues + read.issues
    if read.text:
        layout = replace(read.layout, width=typed.layout.width, height=typed.layout.height)
        return replace(read, layout=layout, issues=issues)
    doubts = (Doubt(0, len(typed.text), _GIBBERISH),) if typed.suspect else typed.doubts
    return replace(typed, doubts=doubts, issues=issues)


def read_scan(
    source: Source, format: str, number: int, typed: PageText | None = None
) -> "tuple[PageText, Image | None]":
    """A page with what OCR adds to it, and its picture if the whole of it was read.

    Its only issues are those of OCR, each of which says that some of the page could not be read.
    """
    reader = load(FORMATS[format].reader)
    page: PageText = replace(typed or reader.typed_page(source, number), issues=())
    is_typed = bool(page.pictures or page.suspect)
    try:
        if page.suspect or not is_typed:
            picture = page_picture(source, format, number)
            read = scanned_page(picture, number)
            if not is_typed:
                return read, picture
            if not _shows(read.text, page.suspect):
                # The rest of the page may be sound, and in a script that OCR does not know.
                keeps_text = read.issues and page.suspect != page.text
                return (replace(read, text="") if keeps_text else read), picture
        if page.pictures:
            pictures = reader.pictures_in(source, page.pictures, OCR_PIXELS)
            for place, picture in zip(page.pictures, pictures, strict=True):
                page = _with_picture(page, place, picture)
    except EngineError:
        if not is_typed:
            raise
        return unread_page(number, "part of it needs OCR, which does not run on this computer"), None
    return page, None


def _shows(read: str, typed: str) -> bool:
    """Whether OCR read much the same, by runs of three characters. Their order does not matter."""
    read, typed = ("".join(text.lower().split()) for text in (read, typed))
    runs = [typed[at : at + 3] for at in range(len(typed) - 2)]
    return 2 * sum(run in read for run in runs) > len(runs)


def _with_picture(page: PageText, place: Box, picture: "Image") -> PageText:
    """The page with the text of one of its pictures. A logo, a signature or a photo leaves it as it is."""
    from extraction.ocr.transcript import transcribe_part

    found = transcribe_part(picture, place)
    if found.failure:
        issue = Issue(LEFT_OUT, f"A picture on page {place.page} could not be read: {found.failure}.")
        page = replace(page, issues=(*page.issues, issue))
    return with_inset(page, PageText(found.text, found.layout, found.doubts)) if found.text else page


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
    message = f"Page {number} could not be read{' in full' if found.text else ''}: {found.failure}."
    issues = (Issue(LEFT_OUT, message),) if found.failure else ()
    return PageText(found.text, found.layout, found.doubts, issues, scanned=True)


def unread_page(number: int, cause: str) -> PageText:
    issue = Issue(LEFT_OUT, f"Page {number} could not be read: {cause}.")
    return PageText("", PageLayout(1, 1), issues=(issue,), scanned=True)
