"""spaCy's DocBin, which `spacy train` reads. It is written without spaCy, which is too large to depend on.

Tokens keep the text's spacing exactly. All spans are in the span group `sc`, and those that do not overlap
are also the entities. `user_data` holds the document's id and metadata, its links and its attributes.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import msgpack

from extraction.formats.annotations.losses import (
    count,
    kept_links,
    kept_spans,
    without_gaps,
    without_overlaps,
)
from extraction.formats.annotations.spacy_strings import string_id
from extraction.formats.annotations.tokens import tokenise
from extraction.formats.references import link_to_json
from extraction.spans import Document, Span

GROUP = "sc"  # The span categorizer's default key.
_HOLDS = ("document ids", "documents' metadata", "marks of documents read in full", "links", "attributes")
_UNKNOWN, _INSIDE, _OUTSIDE, _BEGINS = range(4)  # Values of ENT_IOB.
_TOKEN = struct.Struct("<QQQ")  # ORTH, ENT_IOB, ENT_TYPE
_SPAN = struct.Struct(">QQQllll")  # id, kb_id, label; first token and the one after; start and end

_string_id = lru_cache(maxsize=100_000)(string_id)


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    """The format is one object with a column for each property, so it is built in memory."""
    docs = _Docs()
    for document in documents:
        if document.text:
            docs.add(document, losses)
        else:
            losses["empty documents left out"] += 1
    yield zlib.compress(msgpack.packb(docs.as_message()))


class _Docs:
    def __init__(self) -> None:
        self.strings: set[str] = set()
        self.tokens, self.spaces = bytearray(), bytearray()
        self.lengths: list[int] = []
        self.groups: list[bytes] = []
        self.user_data: list[bytes] = []

    def add(self, document: Document, losses: Counter[str]) -> None:
        text = document.text
        spans = without_gaps(kept_spans(document, losses, _HOLDS), text, losses)
        tokens = _with_spacing(text, tokenise(text, spans, Counter()), spans)
        first = {start: n for n, (start, _, _) in enumerate(tokens)}
        after = {end: n + 1 for n, (_, end, _) in enumerate(tokens)}
        # In a document that nobody read in full, spaCy must not learn that the other words are no entity.
        tags = [(_UNKNOWN if document.complete is False else _OUTSIDE, 0)] * len(tokens)
        entities = without_overlaps(spans, Counter())
        count(losses, f"overlapping spans kept only in the span group {GROUP}", len(spans) - len(entities))
        for span in entities:
            label, length = self._id(span.label), after[span.end] - first[span.start]
            tags[first[span.start] : after[span.end]] = [(_BEGINS, label)] + [(_INSIDE, label)] * (length - 1)
        for (start, end, spaced), tag in zip(tokens, tags, strict=True):
            self.tokens += _TOKEN.pack(self._id(text[start:end]), *tag)
            self.spaces.append(spaced)
        self.lengths.append(len(tokens))
        packed = [
            _SPAN.pack(
                self._id(s.id or ""), 0, self._id(s.label), first[s.start], after[s.end], s.start, s.end
            )
            for s in spans
        ]
        self.groups.append(msgpack.packb([msgpack.packb({"name": GROUP, "attrs": {}, "spans": packed})]))
        self.user_data.append(msgpack.packb(_user_data(document, spans, losses)))

    def as_message(self) -> dict[str, Any]:
        return {
            "version": "0.1",
            "attrs": [string_id(name) for name in ("ORTH", "ENT_IOB", "ENT_TYPE")],
            "tokens": bytes(self.tokens),
            "spaces": bytes(self.spaces),
            "lengths": struct.pack(f"<{len(self.lengths)}i", *self.lengths),
            "strings": sorted(self.strings),
            "cats": [{}] * len(self.lengths),
            "flags": [{"has_unknown_spaces": False}] * len(self.lengths),
            "span_groups": self.groups,
            "user_data": self.user_data,
        }

    def _id(self, string: str) -> int:
        self.strings.add(string)
        return _string_id(string)


def _with_spacing(text: str, words: list[tuple[int, int]], spans: list[Span]) -> list[tuple[int, int, bool]]:
    """Tokens that cover the text, each with whether one space follows. Other spacing is a token itself."""
    ends = {end for _, end in words}
    edges = {edge for span in spans for edge in (span.start, span.end)}
    span_starts, span_ends = {span.start for span in spans}, {span.end for span in spans}
    cuts = sorted({0, len(text), *edges, *ends, *(start for start, _ in words)})
    tokens: list[tuple[int, int, bool]] = []
    for start, end in pairwise(cuts):
        if start in ends and text[start] == " " and start not in span_starts and start + 1 not in span_ends:
            tokens[-1] = (*tokens[-1][:2], True)
            start += 1
        if start < end:
            tokens.append((start, end, False))
    return tokens


def _user_data(document: Document, spans: list[Span], losses: Counter[str]) -> dict[str, Any]:
    links = kept_links(document, spans, losses, ("link confidences", "link statuses"))
    data = {
        "id": document.id,
        "meta": dict(document.meta),
        "complete": document.complete,
        "relations": [link_to_json(link) for link in links],
    }
    if any(span.attributes for span in spans):
        data["attributes"] = [dict(span.attributes) for span in spans]  # In the order of the span group.
    return data
