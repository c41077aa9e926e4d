"""Counting what a format cannot hold, in the same words for every format."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from extraction.spans import Document, Link, Span, Status


def count(losses: Counter[str], phrase: str, number: int = 1) -> None:
    if number:
        losses[phrase] += number


def kept_spans(document: Document, losses: Counter[str], holds: Collection[str] = ()) -> list[Span]:
    """The spans to write. Counts each filled field that is not among those the format `holds`."""
    spans = list(document.spans or ())
    if "rejected spans" in holds:
        spans += [replace(span, status=Status.REJECTED) for span in document.rejected or ()]
    else:
        spans = [span for span in spans if span.status is not Status.REJECTED]
        count(losses, "rejected spans left out", len(document.spans or ()) - len(spans))
        count(losses, "rejected spans left out", len(document.rejected or ()))
    filled = {
        "document ids": document.id is not None,
        "documents' metadata": bool(document.meta),
        "issues": len(document.issues),
        "doubtful ranges": len(document.doubts),
        "links": len(document.relations or ()),
        "fields' values": sum(map(len, (document.fields or {}).values())),
        "attributes": sum(len(span.attributes) for span in spans),
        "model replies": document.output is not None,
        "page numbers": bool(document.pages),
        "boxes": sum(len(span.boxes) for span in spans),
        "escalation marks": document.escalated,
        "marks of documents read in full": bool(document.complete),
        "values": sum(span.value is not None for span in spans),
        "confidences": sum(span.confidence is not None for span in spans),
        "edge confidences": sum((s.start_confidence, s.end_confidence) != (None, None) for s in spans),
        "flags": sum(len(span.flags) for span in spans),
        "notes": sum(bool(span.notes) for span in spans),
        "alternatives": sum(len(span.alternatives) for span in spans),
        "engine names": sum(bool(span.engines) for span in spans),
        "statuses": sum(span.status is not Status.NEEDS_REVIEW for span in spans),
    }
    for name, number in filled.items():
        if number and name not in holds:
            losses[f"{name} left out"] += number
    return spans


def kept_links(
    document: Document, spans: Iterable[Span], losses: Counter[str], holds: Collection[str] = ()
) -> list[Link]:
    """The links to write, given the spans that are written."""
    if not document.relations:
        return []
    ids = {span.id for span in spans}
    standing = [link for link in document.relations if link.status is not Status.REJECTED]
    links = [link for link in standing if link.source in ids and link.target in ids]
    count(losses, "rejected links left out", len(document.relations) - len(standing))
    count(losses, "links left out with one of their spans", len(standing) - len(links))
    if "link confidences" not in holds:
        count(losses, "link confidences left out", sum(link.confidence is not None for link in links))
    if "link statuses" not in holds:
        count(losses, "link statuses left out", sum(link.status is not None for link in links))
    return links


def without_gaps(spans: Iterable[Span], text: str, losses: Counter[str]) -> list[Span]:
    """A span's links stay with its first part."""
    pieces = []
    for span in spans:
        if span.parts:
            losses["discontinuous spans split into their parts"] += 1
            for a, b in span.parts:
                id = span.id if a == span.start else None
                pieces.append(replace(span, start=a, end=b, parts=(), text=text[a:b], id=id))
        else:
            pieces.append(span)
    return pieces


def without_overlaps(spans: list[Span], losses: Counter[str]) -> list[Span]:
    """In order. Of spans that overlap, the one that starts first stays, and then the longest."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or kept[-1].end <= span.start:
            kept.append(span)
    count(losses, "overlapping spans left out", len(spans) - len(kept))
    return kept


def plain_label(label: str, losses: Counter[str]) -> str:
    plain = "_".join(label.split())
    count(losses, "labels written with _ for a space", plain != label)
    return plain


def is_gold(document: Document, spans: list[Span]) -> bool:
    """Whether another tool may take the document as finished by a person."""
    if document.complete is False or any(span.status is not Status.VERIFIED for span in spans):
        return False
    if any(link.status in (Status.NEEDS_REVIEW, Status.AUTO_ACCEPTED) for link in document.relations or ()):
        return False
    return bool(document.complete or spans)
