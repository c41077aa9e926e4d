"""Tokens for the formats that need them."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from extraction.formats.annotations.losses import count, plain_label, without_gaps, without_overlaps
from extraction.spans import Document, Span


def tokenise(text: str, spans: list[Span], losses: Counter[str]) -> list[tuple[int, int]]:
    """The words, cut at every span's edge so that no edge has to move."""
    from extraction.text.words import word_spans

    edges = sorted({edge for span in spans for edge in (span.start, span.end)})
    tokens = []
    for start, end in word_spans(text):
        inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        count(losses, "words cut at a span's edge", bool(inside))
        tokens += [(a, b) for a, b in pairwise((start, *inside, end)) if not text[a:b].isspace()]
    return tokens


def taggable(documents: Iterable[Document], losses: Counter[str]) -> Iterator[Document]:
    """The tag O says that a word is in no span, which is known only of a document that was read in full."""
    for document in documents:
        if document.complete is False:
            losses["documents not read in full left out"] += 1
        elif not document.text.strip():
            losses["empty documents left out"] += 1
        else:
            yield document


def iob2(text: str, spans: list[Span], losses: Counter[str]) -> tuple[list[tuple[int, int]], list[str]]:
    """The tokens, and a tag for each."""
    spans = without_overlaps(without_gaps(spans, text, losses), losses)
    tokens = tokenise(text, spans, losses)
    starts, tags = [start for start, _ in tokens], ["O"] * len(tokens)
    for span in spans:
        first, after = bisect_left(starts, span.start), bisect_left(starts, span.end)
        if first == after:
            losses["spans of only spaces left out"] += 1
            continue
        label = plain_label(span.label, losses)
        tags[first:after] = [f"B-{label}"] + [f"I-{label}"] * (after - first - 1)
    return tokens, tags
