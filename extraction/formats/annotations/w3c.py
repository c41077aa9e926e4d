"""W3C Web Annotation, as one page of annotations in JSON-LD."""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from urllib.parse import quote

from extraction.formats.annotations.jsonl import json_array
from extraction.formats.annotations.losses import count, kept_spans
from extraction.formats.jsontypes import Json
from extraction.spans import Document

_CONTEXT = 32  # Characters on each side of a quote.


def _target(source: str, text: str, start: int, end: int) -> Json:
    around = {"prefix": text[max(0, start - _CONTEXT) : start], "suffix": text[end : end + _CONTEXT]}
    position = {"type": "TextPositionSelector", "start": start, "end": end}
    return {
        "source": source,
        "selector": [position, {"type": "TextQuoteSelector", "exact": text[start:end]} | around],
    }


def _annotations(document: Document, losses: Counter[str]) -> Iterator[Json]:
    name = quote(document.id, safe="") if document.id else sha256(document.text.encode()).hexdigest()
    source = f"urn:spanreview:document:{name}"
    spans = kept_spans(document, losses, ("document ids", "values", "notes"))
    count(losses, "documents without spans left out", not spans)
    count(losses, "documents' full text left out", bool(spans))
    for number, span in enumerate(spans, 1):
        bodies = (("tagging", span.label), ("describing", span.value), ("commenting", span.notes))
        targets = [_target(source, document.text, *part) for part in span.parts or [(span.start, span.end)]]
        yield {
            "id": f"urn:spanreview:span:{name}:{number}",
            "type": "Annotation",
            "motivation": "tagging",
            "body": [
                {"type": "TextualBody", "purpose": why, "value": value} for why, value in bodies if value
            ],
            "target": targets if span.parts else targets[0],
        }


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    yield b'{"@context":"http://www.w3.org/ns/anno.jsonld","id":"urn:spanreview:annotations",'
    yield b'"type":"AnnotationPage","items":'
    yield from json_array(item for document in documents for item in _annotations(document, losses))
    yield b"}\n"
