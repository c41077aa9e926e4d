"""What came with a document, as it waits in a Submission row between reading and processing."""

from dataclasses import astuple, replace
from typing import Any

import orjson

from extraction.spans import Document, FieldValue, Issue, Link, Span, Status
from reviewapp.review.shapes import as_parts, packed, unpacked

_OF_A_VALUE = ("value", "span", "confidence", "status")


def to_payload(document: Document) -> str:
    """Empty for a document that brought neither spans nor a reply."""
    if document.spans is None and document.output is None and not document.fields and document.record is None:
        return ""
    spans, rejected = (
        found and [packed(span) for span in found] for found in (document.spans, document.rejected)
    )
    issues = [astuple(issue) for issue in document.issues]
    payload = [spans, rejected, issues, document.output, document.escalated, document.complete]
    return orjson.dumps([*payload, *_references(document)]).decode()


def _references(document: Document) -> list[Any]:
    """Nothing for a document that has none, so that the digests which are stored stay the same."""
    spans = document.spans or ()
    record = [] if document.record is None else [document.record, document.evidence]
    if document.relations is None and not (
        document.fields or record or any(span.attributes for span in spans)
    ):
        return []
    fields = {
        name: [{key: getattr(one, key) for key in _OF_A_VALUE} for one in own]
        for name, own in (document.fields or {}).items()
    }
    return [
        [(span.id, span.attributes) for span in spans],
        document.relations,
        fields or document.fields,
        *record,
    ]


def from_payload(payload: str, text: str) -> Document:
    spans, rejected, issues, output, escalated, complete, *references = orjson.loads(payload)
    document = Document(
        text,
        spans=_spans(spans, text),
        rejected=_spans(rejected, text),
        issues=tuple(
            Issue(kind, message, line, raw, as_parts(places), label)
            for kind, message, line, raw, places, label in issues
        ),
        output=output,
        escalated=escalated,
        complete=complete,
    )
    return _with_references(document, *references) if references else document


def _with_references(
    document: Document, named: list[Any], links: Any, fields: Any, record: Any = None, evidence: Any = None
) -> Document:
    def judged(kind: Any, given: dict[str, Any]) -> Any:
        return kind(**given | {"status": given["status"] and Status(given["status"])})

    own = zip(document.spans or (), named, strict=True)
    spans = tuple(replace(span, id=id, attributes=attributes) for span, (id, attributes) in own)
    return replace(
        document,
        spans=None if document.output is not None and not spans else spans,
        relations=None if links is None else tuple(judged(Link, link) for link in links),
        fields=fields and {name: tuple(judged(FieldValue, x) for x in own) for name, own in fields.items()},
        record=record,
        evidence=evidence,
    )


def _spans(rows: list[list[object]] | None, text: str) -> tuple[Span, ...] | None:
    return None if rows is None else tuple(unpacked(row, text) for row in rows)
