"""Records as something to learn from: their schema if nobody gave one, and their values as fields."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.errors import InputError
from extraction.fields.mentions import Mentions, Place
from extraction.labels import BOOLEAN, CHOICE, VALUE_TYPES, Conventions, Label
from extraction.records.cells import Stated, cells_of
from extraction.records.evidence import grounded
from extraction.records.names import field_of, is_column
from extraction.records.schema import Schema
from extraction.spans import Document, FieldValue, Span


def with_record_as_fields(document: Document, schema: Schema, conventions: Conventions) -> Document:
    """Give a document its record's values outside tables as fields, each with a span on any quote it has.

    Raises InputError for a record of another shape.
    """
    if document.record is None:
        return document
    mentions = Mentions(document.text, conventions)
    spans = list(document.spans or ())
    fields = dict(document.fields or {})
    for name, cell in cells_of(schema, document.record, document.evidence).items():
        if name in fields or is_column(field_of(name)):
            continue
        values = []
        for stated in cell:
            if stated.value is None:
                continue
            span_id = None
            if place := _place_of_quote(schema, name, stated, mentions):
                span_id = f"quote-{len(spans)}"
                spans.append(Span(*place, name, id=span_id))
            values.append(FieldValue(stated.value, span_id))
        fields[name] = tuple(values)
    return replace(document, spans=tuple(spans), fields=fields)


def _place_of_quote(schema: Schema, name: str, stated: Stated, mentions: Mentions) -> Place | None:
    """Return None if the value came with no evidence, or with some that does not bear it out."""
    if not stated.quote and stated.start is None:
        return None
    [found] = grounded(schema, {name: [replace(stated, flags=())]}, mentions)[name]
    if found.start is None or found.end is None or (found.flags and schema.labels[name].is_read):
        return None
    return found.start, found.end


def with_yes_and_no(document: Document, fields: Sequence[Label]) -> Document:
    """Turn a table's words for yes and no into a cell's. Raises InputError for any other words."""
    given = dict(document.fields or {})
    for field in fields:
        if field.value_type == BOOLEAN and field.name in given:
            schema = Schema.from_labels([field])
            try:
                given[field.name] = tuple(
                    replace(one, value=schema.judged(field.name, one.value)) for one in given[field.name]
                )
            except InputError as error:
                raise InputError(f"{document.id or document.source}: {error}") from None
    return replace(document, fields=given) if given else document


def as_choice_if_judged(field: Label, documents: Sequence[Document], conventions: Conventions) -> Label:
    """Take a field of text for a choice if its values recur, and most are not in their documents."""
    if field.value_type:
        return field
    values = []
    unwritten = 0
    for document in documents:
        mentions = Mentions(document.text, conventions)
        for one in (document.fields or {}).get(field.name, ()):
            values.append(one.value)
            unwritten += not _is_written(one, document, mentions)
    is_choice = 2 * len(set(values)) <= len(values) < 2 * unwritten
    return replace(field, value_type=CHOICE) if is_choice else field


def _is_written(value: FieldValue, document: Document, mentions: Mentions) -> bool:
    """Return whether the text spells the value, or has a span that a rule reads as it."""
    for span in (span for span in document.spans or () if span.id and span.id == value.span):
        readings = (mentions.reader.read(kind, span.start, span.end) for kind in VALUE_TYPES)
        if any(value.value in reading.values for reading in readings):
            return True
    return next(mentions.spelled(value.value), None) is not None
