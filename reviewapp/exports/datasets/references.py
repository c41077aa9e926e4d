"""What a frozen document holds beyond its spans: links, attributes, and the fields that were answered.

Each is a short list that names spans by their place, so that the same content is always stored alike.
"""

from dataclasses import replace
from typing import Any

import orjson

from extraction.records.making import values_of, with_ids
from extraction.records.rows import in_row_order, own_order, rows_among
from extraction.spans import Document, FieldValue, Link, Span, Status


def frozen_references(document: Document) -> list[str]:
    """Sorted, and each as compact JSON."""
    spans = document.spans or ()
    places = {span.id: _place(span) for span in spans}
    facts: list[list[Any]] = [["field", name] for name in document.fields or ()]
    if order := own_order(rows_among(document.fields or ())):
        facts.append(["rows", *order])
    unplaced = (
        (name, one) for name, own in (document.fields or {}).items() for one in own if one.span is None
    )
    facts += [["value", name, one.value] for name, one in unplaced]
    facts += [
        ["link", places[x.source], places[x.target], x.label, x.status] for x in document.relations or ()
    ]
    facts += [["attribute", _place(span), *pair] for span in spans for pair in span.attributes.items()]
    return sorted(orjson.dumps(fact).decode() for fact in facts)


def with_references(document: Document, stored: list[str]) -> Document:
    if not stored:
        return document
    facts, spans = [orjson.loads(fact) for fact in stored], list(document.spans or ())
    numbers = {tuple(_place(span)): number for number, span in enumerate(spans)}
    fields, links, attributes = ([f[1:] for f in facts if f[0] == x] for x in ("field", "link", "attribute"))
    for place, name, value in attributes:
        own = spans[numbers[*place]]
        spans[numbers[*place]] = replace(own, attributes={**own.attributes, name: value})
    named = [numbers[*end] for link in links for end in link[:2]]
    spans = with_ids(spans, [*named, *(n for n, span in enumerate(spans) if [span.label] in fields)])
    relations = tuple(
        Link(spans[numbers[*source]].id or "", spans[numbers[*target]].id or "", label, status=Status(status))
        for source, target, label, status in links
    )
    order = [row for fact in facts if fact[0] == "rows" for row in fact[1:]]
    values = dict(values_of(in_row_order((name for (name,) in fields), order), spans))
    for _, name, value in (fact for fact in facts if fact[0] == "value"):
        values[name] += (FieldValue(value, status=Status.VERIFIED),)
    return replace(document, spans=tuple(spans), relations=relations or None, fields=values or None)


def _place(span: Span) -> list[Any]:
    return [span.start, span.end, span.label]
