"""The text that the editor works on, with the places where an edge may stand."""

import re
from itertools import pairwise
from typing import Any

from extraction.text.words import grapheme_boundaries, word_spans
from reviewapp.review.models import GONE, Span

Place = tuple[int, int]

_REACH = 100  # How far from a cut to look for white space.
_MOST_NEIGHBOURS = 200
_AROUND = 110  # Characters shown beyond the sentence, until a reviewer asks for more.
_LONG_SENTENCE = 400  # Characters of it that are shown on each side of the span.
_PAUSE = re.compile(r"[.,;:!?()\[\]\"“”—。，、；：！？،؛\n]")
_JOINER = re.compile(r"and|or|to|und|et|[,;/&+–—、和与-]", re.IGNORECASE)


def passage(text: str, offset: int, document_length: int) -> dict[str, Any]:
    """`text` is the document's from `offset` on. Every offset given back is the document's."""
    # An excerpt may begin or end in the middle of a word or an emoji, where no edge should be offered.
    if offset + len(text) < document_length:
        text = text[: len(text) - _to_clean_cut(text, from_end=True)]
    if offset:
        cut = _to_clean_cut(text, from_end=False)
        text, offset = text[cut:], offset + cut
    inside = set(range(len(text))).difference(grapheme_boundaries(text))
    words = word_spans(text)
    return {
        "text": text,
        "offset": offset,
        "length": document_length,
        "words": [(offset + start, offset + end) for start, end in words],
        "phrases": [[offset + place for place in side] for side in _phrase_edges(text, words)],
        "joiners": [offset + start for start, end in words if _JOINER.fullmatch(text, start, end)],
        "inside": sorted(offset + place for place in inside),
    }


def first_shown(words: list[Place], sentence: Place, edges: list[int]) -> Place:
    """The stretch to show at first: the sentence, all of `edges`, and a few whole words on each side."""
    low, high = min(edges), max(edges)
    start = min(low, max(sentence[0], low - _LONG_SENTENCE)) - _AROUND
    end = max(high, min(sentence[1], high + _LONG_SENTENCE)) + _AROUND
    near = [edge for word in words if word[1] > start and word[0] < end for edge in word]
    return min([low, *near]), max([high, *near])


def neighbours(document_id: int, start: int, end: int) -> list[dict[str, Any]]:
    """The spans in a stretch of a document: they are shown faintly, and can be merged with."""
    spans = Span.objects.filter(document=document_id, start__range=(start, end))
    return [placed(span) for span in spans.order_by("start")[:_MOST_NEIGHBOURS]]


def placed(span: Span) -> dict[str, Any]:
    return {
        "id": span.id,
        "document": span.document_id,
        "version": span.version,
        "parts": span.parts or [[span.start, span.end]],
        "label": span.label,
        "gone": span.status in GONE,
    }


def _phrase_edges(text: str, words: list[Place]) -> tuple[list[int], list[int]]:
    """The starts that follow punctuation, and the ends that come before it or after a full stop."""
    starts, ends = [start for start, _ in words[:1]], []
    for (start, end), (next_start, _) in pairwise(words):
        if _PAUSE.search(text, end - 1, next_start):
            starts.append(next_start)
        if _PAUSE.search(text, end, next_start + 1) or text[start:end] in ".。":
            ends.append(end)
    return starts, ends + [end for _, end in words[-1:]]


def _to_clean_cut(text: str, *, from_end: bool) -> int:
    piece = text[-_REACH:] if from_end else text[:_REACH]
    places = grapheme_boundaries(piece)[1:-1]
    if from_end:
        places.reverse()
    spaced = (place for place in places if piece[place if from_end else place - 1].isspace())
    place = next(spaced, places[0] if places else None)
    return 0 if place is None else len(piece) - place if from_end else place
