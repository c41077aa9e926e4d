"""Scans and photos. Each full-size picture of a TIFF is a page, and any other image is one page."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from math import sqrt

import pillow_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence

from extraction.formats import limits
from extraction.formats.documents.scans import read_pages
from extraction.formats.pagetext import PageText
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.source import Source
from extraction.layout import PageLayout
from extraction.spans import Document

pillow_heif.register_heif_opener()

_KINDS = (
    "PNG",
    "JPEG",
    "TIFF",
    "HEIF",
    "WEBP",
    "GIF",
    "BMP",
)  # Pillow knows others, some by running programs.
_REDUCED_OR_MASK = 0b101  # Bits of a TIFF's NewSubfileType.
_OLD_REDUCED = 2  # A value of the tag that it replaced.
_DAMAGED = "the image is damaged or was cut short. Save it again, as PNG, JPEG, TIFF or HEIC."
_TOO_LARGE = "the image has more than the limit of {:,} pixels. Scan it at 300 dots an inch, or shrink it."


def read(source: Source) -> Iterator[Document | FileProblem]:
    yield read_pages(source, "image")


def typed_pages(source: Source) -> list[PageText]:
    """Each page's size, from the file's headers alone."""
    with _opened(source) as image:
        sizes = [_shown_size(frame) for frame in islice(_pages(image), limits.MAX_SCANNED_PAGES + 1)]
    if any(width * height > limits.MAX_PIXELS for width, height in sizes):
        raise source.unusable(_TOO_LARGE.format(limits.MAX_PIXELS))
    return [PageText("", PageLayout(*size), scanned=True) for size in sizes]


def typed_page(source: Source, number: int) -> PageText:
    return typed_pages(source)[number - 1]


def picture(source: Source, number: int, pixels: int) -> Image.Image | None:
    with _opened(source) as image:
        next(islice(_pages(image), number - 1, None), None)  # The image moves on to that page.
        width, height = _shown_size(image)
        scale = min(1.0, sqrt(pixels / (width * height)))
        image.draft(None, (max(1, round(image.width * scale)), max(1, round(image.height * scale))))
        try:
            ImageOps.exif_transpose(image, in_place=True)
        except (OSError, ValueError, EOFError, SyntaxError):
            if getattr(image, "is_animated", False):  # Its other pages may be whole.
                return None
            raise
        size = max(1, round(width * scale)), max(1, round(height * scale))
        return _on_white(_eight_bit(image).resize(size, Image.Resampling.BICUBIC, reducing_gap=2))


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    source.file.seek(0)
    try:
        # Pillow warns of odd metadata, and of a size that our own limit refuses.
        with warnings.catch_warnings(action="ignore"), Image.open(source.file, formats=_KINDS) as image:
            yield image
    except Image.DecompressionBombError:
        raise source.unusable(_TOO_LARGE.format(limits.MAX_PIXELS)) from None
    except UnusableFile:
        raise
    except (OSError, ValueError, EOFError, SyntaxError, TypeError, KeyError, RuntimeError):
        raise source.unusable(_DAMAGED) from None


def _pages(image: Image.Image) -> Iterator[Image.Image]:
    """The image at each of its pages. A TIFF may also hold thumbnails and masks, which are none."""
    has_pages = False
    for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else ():
        tags = frame.getexif()
        is_extra = tags.get(ExifTags.Base.NewSubfileType, 0) & _REDUCED_OR_MASK
        if not is_extra and tags.get(ExifTags.Base.SubfileType) != _OLD_REDUCED:
            has_pages = True
            yield frame
    if not has_pages:
        image.seek(0 if image.format == "TIFF" else image.tell())
        yield image


def _shown_size(image: Image.Image) -> tuple[int, int]:
    """The size after the turn that a camera noted, and with a fax's oblong pixels made square."""
    width, height = image.size
    if image.format == "TIFF":  # Pillow has already turned its size.
        across, down = map(float, image.info.get("dpi") or (1, 1))
        return width, round(height * across / down) if down and 1.5 < across / down < 2.5 else height
    # The base class reads the headers alone. PNG's own method decodes the picture, to look behind it.
    turned = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (height, width) if turned else (width, height)


def _eight_bit(image: Image.Image) -> Image.Image:
    """The image in a mode that can be resized smoothly."""
    if image.mode.startswith(("I", "F")):
        deep = image.convert("F")
        brightest = max(deep.getextrema()[1], 1e-9)  # type: ignore[type-var]
        return deep.point(lambda value: value * (255 / brightest)).convert("L")  # type: ignore[operator]
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("RGB")
