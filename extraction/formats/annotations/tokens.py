"""Tokens for the formats that need them."""

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import pairwise

from extraction.formats.annotations.losses import count
from extraction.spans import Span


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
