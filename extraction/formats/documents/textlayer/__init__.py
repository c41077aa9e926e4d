"""One page of a PDF as a person sees it, from its characters' boxes and fonts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain

import numpy as np
import pypdfium2

from extraction.formats.documents.textlayer import answers, flow, visibility
from extraction.formats.documents.textlayer.checkboxes import take_boxes
from extraction.formats.documents.textlayer.dashes import doubt_drawn_dashes
from extraction.formats.documents.textlayer.gibberish import suspect_text
from extraction.formats.documents.textlayer.glyphs import Glyphs, Indices
from extraction.formats.documents.textlayer.lettering import Lettering
from extraction.formats.documents.textlayer.overlays import Overlays, flattened, overlays_of
from extraction.formats.documents.textlayer.pictures import KnownPictures, pictures_of_text
from extraction.formats.pagetext import PageText
from extraction.layout import Box, PageLayout, WordBox
from extraction.packedwords import PackedWords
from extraction.spans import LEFT_OUT, Doubt, Issue

_ROW = np.dtype("<i4,<i4,<i4,<f8,<f8,<f8,<f8")  # A word as `PackedWords` holds it.
_MOST_STAMPED_WORDS = 30  # What a scanner or a signing service writes on a scan.
_LEAST_DRAWN_LETTERS = 200  # So many shapes on a page with next to no text are its letters.

_RECOGNISED = "This page is a scan, whose text another program recognised."
_GARBLED = "This page's fonts do not say which characters they draw."
_CORRECTED = "This text is struck out or marked for a change."


def read_page(page: pypdfium2.PdfPage, number: int, known: KnownPictures) -> PageText:
    """`number` counts from 1. The page's pictures are added to `known`."""
    size, overlays = page.get_size(), overlays_of(page)
    if min(size) < 1:
        return PageText("", PageLayout(1, 1), issues=_issues([f"Page {number} is cropped to nothing."]))
    left_out = list(_unread(page.pdf, overlays, number))
    packet = answers.xfa_answers(page.pdf) if overlays.answers else set()
    if packet and not any(overlays.answers.values()):
        left_out.append(f"The form stores answers that page {number} may not show. Those were left out.")
    with ExitStack() as stack:
        if overlays.is_painted:
            page = stack.enter_context(flattened(page.pdf, number - 1))
        glyphs = stack.enter_context(closing(Glyphs(page)))
        pictured = _pictured_share(glyphs)
        if not glyphs.text.strip():
            scanned = bool(pictured or len(glyphs.drawings.boxes) > 10)
            return PageText("", PageLayout(*size), issues=_issues(left_out), scanned=scanned)
        words = Lettering(glyphs)
        is_recognised, shown = visibility.is_recognised(words), np.arange(len(words.texts))
        if not is_recognised:
            words, shown = visibility.shown_words(words)
        if len(shown) < len(words.texts):
            left_out.append(f"Page {number} holds text that it does not show. That text was left out.")
        is_garbled = _is_garbled(words)
        text, boxes, doubts = _set(words, shown, overlays, packet) if len(shown) else ("", (), ())
        if is_recognised or is_garbled:
            doubts = (Doubt(0, len(text), _RECOGNISED if is_recognised else _GARBLED),)
        typed = PageText(text, PageLayout(size[0], size[1], boxes), doubts, _issues(left_out))

        is_bare = len(shown) <= _MOST_STAMPED_WORDS and not is_recognised and not overlays.answers
        is_drawn = np.count_nonzero(~glyphs.drawings.is_picture) > _LEAST_DRAWN_LETTERS
        is_scan = pictured > 0.5 and not overlays.written
        if is_garbled or (is_bare and (is_scan or is_drawn)):
            return replace(typed, scanned=True)
        pictures: tuple[Box, ...] = ()
        if pictured and not is_recognised:
            places = pictures_of_text(glyphs, words.boxes[shown], known)
            pictures = tuple(Box(number, *place) for place in glyphs.shares(places).tolist())
    suspect = suspect_text(text)
    return replace(typed, scanned=bool(pictures or suspect), pictures=pictures, suspect=suspect)


def _issues(messages: list[str]) -> tuple[Issue, ...]:
    return tuple(Issue(LEFT_OUT, message) for message in messages)


def _unread(pdf: pypdfium2.PdfDocument, overlays: Overlays, number: int) -> Iterator[str]:
    if overlays.has_comments:
        yield f"The comments on page {number} were left out."
    if overlays.has_files or (number == 1 and pdf.count_attachments()):
        yield "The files attached to the PDF were left out."
    if number == 1 and pdf.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL:
        yield "The PDF is an XFA form, whose answers were left out. Print it to a new PDF to read them."


def _pictured_share(glyphs: Glyphs) -> float:
    drawings = glyphs.drawings
    if not drawings.is_picture.any():
        return 0
    shares = glyphs.shares(drawings.boxes[drawings.is_picture])
    return float(np.prod(shares[:, 2:] - shares[:, :2], axis=1).sum())


def _is_garbled(words: Lettering) -> bool:
    """Whether most words have a character that their font does not name."""
    spread = slice(None, None, len(words.texts) // 30 + 1)
    is_unknown = words.has_unreadable[spread] | words.glyphs.unmapped(words.starts[spread].tolist())
    return len(words.texts) > 2 and bool(is_unknown.mean() > 0.6)


def _set(
    words: Lettering, shown: Indices, overlays: Overlays, packet: set[str]
) -> tuple[str, Sequence[WordBox], tuple[Doubt, ...]]:
    """The text of the words that are shown, with their boxes and doubts."""
    glyphs = words.glyphs
    filled: set[int] = set()
    if overlays.written:
        inside = visibility.overlapping(visibility.cores(words), glyphs.upright(overlays.written))[0]
        objects = glyphs.objects(words.starts[inside].tolist())
        filled = {w for w, own in zip(inside.tolist(), objects, strict=True) if own in glyphs.drawings.nested}
        answers.doubt_stale(words, sorted(filled), overlays.answers, packet)
    if overlays.corrected:
        marked = visibility.overlapping(visibility.cores(words), glyphs.upright(overlays.corrected))[0]
        words.doubt(set(marked.tolist()), _CORRECTED)
    words.read_fonts()
    check_boxes, unmarked = take_boxes(words, shown, overlays)
    shown = unmarked if len(unmarked) else shown
    visibility.doubt_overprinted(words, shown)
    doubt_drawn_dashes(words, shown)
    lines = words.lines(shown)
    words.join_spaced_letters(shown)
    lines = flow.part_columns(words, flow.place_additions(words, lines, filled))
    flow.end_lines(words, lines)
    order = np.fromiter(chain.from_iterable(lines), np.intp)
    words.mark_scripts(order[~np.isin(order, list(filled))] if filled else order)
    if check_boxes:
        signs = [words.add(one.sign, one.box) for one in check_boxes]
        words.doubts.update(
            (sign, [one.doubt]) for sign, one in zip(signs, check_boxes, strict=True) if one.doubt
        )
        flow.place_signs(words, lines, signs)
        order = np.fromiter(chain.from_iterable(lines), np.intp)

    gaps = words.gaps[order].tolist()
    pieces = gaps * 2
    pieces[::2], pieces[1::2] = gaps, np.array(words.texts, object)[order].tolist()
    text = "".join(pieces)
    starts, ends = np.cumsum(np.fromiter(map(len, pieces), np.intp)).reshape(-1, 2).T
    numbers = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    columns = (starts, ends, numbers, *glyphs.shares(words.boxes[order]).T)
    boxes = PackedWords(np.rec.fromarrays(columns, _ROW)[ends > starts].tobytes())
    doubts: list[Doubt] = []
    for at in np.flatnonzero(np.isin(order, list(words.doubts))).tolist() if words.doubts else ():
        # With the spaces around it, so that it touches the figure to which the word may belong.
        start, end = int(starts[at]) - (gaps[at] == " "), int(ends[at]) + (gaps[at + 1 : at + 2] == [" "])
        for reason in dict.fromkeys(words.doubts[order[at]]):
            goes_on = doubts and doubts[-1].reason == reason and doubts[-1].end >= start
            doubts.append(Doubt(doubts.pop().start if goes_on else start, end, reason))
    return text, boxes, tuple(doubts)
