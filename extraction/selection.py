"""Keeping only some of a document's spans, so that no link or field is left pointing at one that went."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from extraction.records.names import field_of
from extraction.spans import Candidate, Document, Span


def labels_in(document: Document) -> set[str]:
    return {span.label for span in _all_spans(document)} | set(document.fields or ())


def only_labels(document: Document, labels: Collection[str]) -> Document:
    """The document with the spans and fields of these labels, and the links between those spans."""
    others = {label: "" for label in labels_in(document) if not {label, field_of(label)} & set(labels)}
    return replace(relabelled(document, others), record=None, evidence=None)


def relabelled(document: Document, names: Mapping[str, str]) -> Document:
    """Give labels the new `names`. A label whose new name is empty is left out, with its spans."""

    def renamed(span: Span) -> Span:
        others = (replace(one, label=names.get(one.label or "", one.label)) for one in span.alternatives)
        offered = tuple(one for one in others if one.label != "")
        return replace(span, label=names.get(span.label, span.label), alternatives=offered)

    def kept(spans: tuple[Span, ...] | None) -> tuple[Span, ...] | None:
        return spans and tuple(renamed(span) for span in spans if names.get(span.label) != "")

    fields = document.fields and {
        name: values for old, values in document.fields.items() if (name := names.get(old, old))
    }
    spans, rejected = kept(document.spans), kept(document.rejected)
    return without_loose_ends(replace(document, spans=spans, rejected=rejected, fields=fields or None))


def following(document: Document, before: Iterable[Candidate], after: Sequence[Span]) -> Document:
    """The document with the spans `after`, in which those `before` that share a place have become one."""
    survivors = {(span.start, span.end, span.parts, span.label): span.id for span in after}
    ids = {c.id: survivors.get((c.start, c.end, c.parts, c.label)) for c in before if c.id is not None}
    links = document.relations and tuple(
        replace(link, source=ids.get(link.source) or link.source, target=ids.get(link.target) or link.target)
        for link in document.relations
    )
    fields = document.fields and {
        name: tuple(replace(one, span=ids.get(one.span or "")) for one in values)
        for name, values in document.fields.items()
    }
    return without_loose_ends(
        replace(document, spans=tuple(after), rejected=None, relations=links, fields=fields)
    )


def without_loose_ends(document: Document) -> Document:
    """A link goes with either of its spans. A field's value stays, with no place in the text."""
    if not document.relations and not document.fields:
        return document
    ids = {span.id for span in _all_spans(document)}
    links = document.relations and tuple(x for x in document.relations if {x.source, x.target} <= ids)
    fields = document.fields and {
        name: tuple(one if one.span in ids else replace(one, span=None) for one in values)
        for name, values in document.fields.items()
    }
    return replace(document, relations=links, fields=fields)


def _all_spans(document: Document) -> Iterable[Span]:
    return (*(document.spans or ()), *(document.rejected or ()))
