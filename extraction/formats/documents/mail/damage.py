"""Text that did not arrive as it was written: cut short, garbled, or with its markup showing.

Nothing is mended or decoded again here. The lines are marked as doubtful, so that their values are reviewed.
"""

import re
from dataclasses import replace
from itertools import islice

from extraction.formats import limits
from extraction.spans import LEFT_OUT, Document, Doubt, Issue

_CUT_HERE = "The text was cut short here, so a value may have lost its end."
_GARBLED_LINE = "This line does not fit the character set that the email names."
_GARBLED = "Some of its text is garbled, because it is not in the character set that the email names."
_MARKUP_HERE = "This is HTML that was sent as plain text. Its markup may sign or strike out a value."

_LINE = re.compile(r"[^\n]+")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]")
_WHOLE_PAGE = re.compile(r"<(?:!doctype html|html|body)\b", re.IGNORECASE)
_MARKUP = re.compile(r"</[a-z]{1,6}>|&(?!amp;|quot;|apos;)(?:[a-z]{2,8}|#x?[\da-f]{2,6});", re.IGNORECASE)
_PAGE_START = re.compile(r"<(?:html|body)\b", re.IGNORECASE)
_PAGE_END = re.compile(r"</(?:html|body)\b", re.IGNORECASE)
_HALF_A_TAG = re.compile(r"</?[a-z][^<>]*+\Z", re.IGNORECASE)
_NEEDS_AN_END_TAG = re.compile(r"<(/?)(?:a|b|div|em|font|i|span|strong|table|u)[\s>]", re.IGNORECASE)


def is_unfinished(page: str) -> bool:
    """Whether HTML stops before its end: in a page that it never closes, in a tag, or in an open element."""
    if _PAGE_END.search(page):
        return False
    if _PAGE_START.search(page) or _HALF_A_TAG.search(page):
        return True
    slashes = _NEEDS_AN_END_TAG.findall(page)
    return slashes.count("") > slashes.count("/") and not page.rstrip().endswith(">")


def doubt_last_line(document: Document) -> Document:
    """For a text that was cut short. Its last value may have lost digits, a scale or a unit."""
    text = document.text.rstrip()
    if not text:
        return document
    doubt = Doubt(text.rfind("\n") + 1, len(text), _CUT_HERE)
    return replace(document, doubts=(*document.doubts, doubt))


def doubt_garbled_lines(document: Document) -> Document:
    """A text that is mostly garbled is escalated, since its values are not even found."""
    lines = (line for line in _LINE.finditer(document.text) if _is_garbled(line[0]))
    doubts = [Doubt(*line.span(), _GARBLED_LINE) for line in islice(lines, limits.MAX_SPANS)]
    if not doubts:
        return document
    is_mostly_garbled = 2 * sum(doubt.end - doubt.start for doubt in doubts) > len(document.text)
    return replace(
        document,
        doubts=(*document.doubts, *doubts),
        issues=(*document.issues, Issue(LEFT_OUT, _GARBLED)),
        escalated=document.escalated or is_mostly_garbled,
    )


def _is_garbled(line: str) -> bool:
    if _NOT_TEXT.search(line):
        return True
    if line.isascii():
        return False
    from ftfy.badness import is_bad  # It takes a moment to import, which an email in ASCII need not spend.

    return is_bad(line)


def doubt_markup(document: Document) -> Document:
    """For plain text. A mail program shows its tags as they stand, so they are kept."""
    text = document.text
    if _WHOLE_PAGE.match(text):
        doubts = [Doubt(0, len(text), _MARKUP_HERE)]
    else:
        lines = (line for line in _LINE.finditer(text) if _MARKUP.search(line[0]))
        doubts = [Doubt(*line.span(), _MARKUP_HERE) for line in islice(lines, limits.MAX_SPANS)]
    return replace(document, doubts=(*document.doubts, *doubts))
