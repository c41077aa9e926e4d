"""Whether a picture in an email or a letterhead is a logo, or has something to read."""

import hashlib
import re

from extraction.formats.documents import images, scans
from extraction.formats.source import Source
from extraction.layout import Box
from extraction.ocr.transcript import Transcript, transcribe_part

_MOST_WORDS = 6  # A name and a motto.
# A digit by itself is how OCR reads an emblem, and one inside a word is part of a name.
_VALUE = re.compile(
    r"\d.*\d|\w@\w|[$€£¥] ?\d|\d ?[$€£¥%]|\w\w[:.]? \d\b|\b\d \w\w|\d(mg|g|ml|kg)\b", re.DOTALL
)
_SMALLEST_TEXT = 8  # In pixels.
_MOST_KNOWN = 10_000
_known_logos: set[bytes] = set()  # By their hashes. The same one comes with every letter of its sender.


def is_within(source: Source, pixels: int) -> bool:
    """Whether an image is one picture of at most so many pixels."""
    pages = images.typed_pages(source)
    return len(pages) == 1 and pages[0].layout.width * pages[0].layout.height <= pixels


def unless_a_logo(source: Source) -> Transcript | None:
    """Return what OCR reads in a picture, or None if that is only a few words and no figure."""
    digest = hashlib.sha256(source.head(-1)).digest()
    if digest in _known_logos:
        return None
    size = images.typed_pages(source)[0].layout
    if min(size.width, size.height) < _SMALLEST_TEXT:
        return None
    picture = scans.page_picture(source, "image", 1)
    if picture is None:
        raise source.unusable("the image is damaged.")
    found = transcribe_part(picture, Box(1, 0, 0, 1, 1))
    if found.failure or _VALUE.search(found.text) or len(found.text.split()) > _MOST_WORDS:
        return found
    if len(_known_logos) < _MOST_KNOWN:
        _known_logos.add(digest)
    return None
