"""Pictures of pages, which are all of an original that a browser is ever given to show."""

import io
from typing import TYPE_CHECKING

from django.http import Http404

from extraction.errors import InputError
from extraction.formats import ReadOptions
from extraction.formats.documents.scans import page_picture
from extraction.formats.source import Source
from reviewapp.documents.files import open_file
from reviewapp.documents.models import Original, Page, Scan

if TYPE_CHECKING:
    from PIL.Image import Image

PIXELS = 3_000_000  # Of a typed page. An A4 one is then 1,450 wide.
CLOSE_PIXELS = 8_000_000  # The same when it is zoomed.
WHOLE = (0.0, 1.0)


def picture_of(original: Original, number: int, pixels: int) -> "Image | None":
    """The page as its file shows it. None if it is damaged."""
    with open_file(original) as file:
        return page_picture(Source(file, "", ReadOptions()), original.format, number, pixels)


def upright(picture: "Image", turn: int) -> "Image":
    return picture.rotate(-90 * turn, expand=True) if turn else picture


def as_jpeg(picture: "Image") -> bytes:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=80)
    return buffer.getvalue()


def page_jpeg(
    page: Page, band: tuple[float, float] = WHOLE, *, close: bool = False, turned: bool = True
) -> bytes:
    """The page from one share of its height to another. Unless `turned`, it lies as it does in its file."""
    from PIL import Image

    original = Original.objects.filter(document=page.document_id, kept=True).first()
    if original is None:
        raise Http404("The original of this document was not kept, so its pages cannot be shown.")
    stored = (
        Scan.objects.filter(original=original, number=page.number).values_list("picture", flat=True).first()
    )
    if stored and band == WHOLE and (turned or not page.turn):
        return bytes(stored)
    if stored:
        picture = upright(Image.open(io.BytesIO(stored)), 0 if turned else -page.turn)
    else:
        picture = upright(_rendered(original, page.number, close), page.turn if turned else 0)
    top, bottom = (round(share * picture.height) for share in band)
    return as_jpeg(picture.crop((0, top, picture.width, max(bottom, top + 1))))


def _rendered(original: Original, number: int, close: bool) -> "Image":
    try:
        picture = picture_of(original, number, CLOSE_PIXELS if close else PIXELS)
    except InputError:
        picture = None
    if picture is None:
        raise Http404("This page of the original is damaged, and cannot be shown.")
    return picture
