"""From what a file or an engine says of a record's cells to the spans and fields that the pipeline gives."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from extraction.checks.doubts import DoubtIndex
from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.labels import TABLE
from extraction.records.cells import Cells, Stated, cells_in, cells_of
from extraction.records.coercion import as_meant
from extraction.records.evidence import grounded
from extraction.records.schema import Schema, pointer_step
from extraction.records.shapes import Shape
from extraction.spans import (
    GUESSED,
    NOT_IN_TEXT,
    RIVAL_VALUE,
    Alternative,
    Document,
    FieldValue,
    Flag,
    Issue,
    Span,
    Status,
    is_failed_call,
)

NOT_FOUND = "not_found"  # The kind of an issue about a value or a quote that is not in the text.
NO_RECORD = "no_record"  # The kind of an issue about a call that failed.
_MOST_NAMED = 10

# The flags and the status of a value, from its confidence, its own flags and its engine.
Route = Callable[[float | None, tuple[str, ...], str], tuple[tuple[str, ...], Status]]


@dataclass
class Answers:
    spans: list[Span] = field(default_factory=list)
    fields: dict[str, tuple[FieldValue, ...]] = field(default_factory=dict)
    issues: list[Issue] = field(default_factory=list)
    unsure: set[str] = field(
        default_factory=set
    )  # Cells whose "none", or "no others", a person must confirm.


def admitted(document: Document, schema: Schema | None) -> Document:
    """The document as a project or a command takes it. Raises InputError for a record that does not fit.

    Where nobody gave a schema, spans and fields come before a record, as they say more. A record that has
    nothing to do with the fields there is metadata.
    """
    if document.record is None:
        return document
    if is_failed_call(document.record, document.evidence):
        is_asked = schema is not None and schema.is_declared
        return replace(document, spans=()) if is_asked else replace(document, record=None, evidence=None)
    record = document.record if schema is None else as_meant(schema, document.record)
    is_about_fields = schema is not None and any(part.key in document.record for part in schema.root.parts)
    if schema is not None and schema.is_declared:
        if not is_about_fields and document.record:
            known = ", ".join(part.key for part in schema.root.parts[:_MOST_NAMED])
            raise InputError(f"the record has none of the schema's fields, which are: {known}.")
        schema.check_fit(record)
    elif document.spans is not None or document.fields:
        return replace(document, record=None, evidence=None)
    elif not is_about_fields:
        aside = {"record": document.record} | ({"evidence": document.evidence} if document.evidence else {})
        return replace(document, record=None, evidence=None, meta=aside | dict(document.meta))
    assert schema is not None
    cells_of(schema, record, document.evidence)
    spans = tuple(span for span in document.spans or () if span.label not in (document.fields or ()))
    issues = tuple(issue for issue in document.issues if issue.kind not in (NOT_FOUND, "check_failed"))
    escalated = document.escalated and not any(issue.kind == NOT_FOUND for issue in document.issues)
    return replace(
        document, record=record, spans=spans, fields=None, issues=issues, escalated=escalated, output=None
    )


def brought(document: Document, schema: Schema) -> Cells | None:
    """What the document itself says of the record's cells. None if it brings no record."""
    if document.record is not None:
        return cells_of(schema, document.record, document.evidence)
    if not (schema.is_declared and document.fields):
        return None
    return {name: own for name, own in cells_in(document).items() if name in schema.labels}


def left_out(document: Document, schema: Schema) -> Iterator[Issue]:
    if is_failed_call(document.record, document.evidence):
        yield Issue(NO_RECORD, "The model gave no record for this document.")
    if named := unknown_keys(schema, document.record):
        yield Issue("unknown_field", f"The schema has no field for these, so they were left out: {named}.")


def unknown_keys(schema: Schema, record: object) -> str:
    """The first few that the schema lacks, for a message."""
    return ", ".join(list(dict.fromkeys(_unknown_keys(schema.root, record, "")))[:_MOST_NAMED])[:500]


def listed_in_text(schema: Schema, mentions: Mentions, besides: Cells) -> Cells:
    """A guess for each choice with an uploaded list: the entry that the text names most, or first."""
    cells = {}
    for name, label in schema.labels.items():
        choices = None if label.choices or name in besides or "[]" in name else schema.choices_of(name)
        if choices and (found := list(choices.mentions(mentions.text))):
            first = {entry: (start, end) for start, end, entry in reversed(found)}
            ranked = Counter(entry for *_, entry in found).most_common(1 if label.field == "one" else 5)
            cells[name] = [Stated(entry, "", None, *first[entry], flags=(GUESSED,)) for entry, _ in ranked]
    return cells


def answers_of(
    said: Mapping[str, Cells], schema: Schema, document: Document, mentions: Mentions, route: Route
) -> Answers:
    """`said` is by source. The first that speaks of a cell leads, and is flagged if another differs."""
    leading: dict[str, tuple[str, Sequence[Stated]]] = {}
    for source, cells in said.items():
        for name, found in grounded(schema, cells, mentions).items():
            if name not in leading:
                leading[name] = source, found
            elif _values(found) != _values(leading[name][1]) and not any(one.flags for one in found):
                lead, first = leading[name]
                leading[name] = lead, [_with(one, Flag.ENGINES_DISAGREE) for one in first]
    answers, doubts = Answers(), DoubtIndex(document.doubts) if document.doubts else None
    for name, (source, own) in leading.items():
        label, values = schema.labels[name], []
        distinct = {one.value: one for one in reversed(own) if one.value is not None}
        for one in (one for one in own if distinct.get(one.value or "") is one and label.value_type != TABLE):
            one = _with(one, RIVAL_VALUE) if label.field == "one" and len(distinct) > 1 else one
            values.append(_answer(answers, name, one, source, route, doubts, document.text))
        answers.fields[name] = tuple(values)
        for none in (one for one in own if one.value is None and (one.flags or one.confidence is not None)):
            if route(none.confidence, tuple(none.flags), "rules")[1] is Status.NEEDS_REVIEW:
                answers.unsure.add(name)
    return answers


def _answer(
    answers: Answers,
    name: str,
    stated: Stated,
    source: str,
    route: Route,
    doubts: DoubtIndex | None,
    text: str,
) -> FieldValue:
    value, confidence, notes = stated.value or "", stated.confidence, stated.notes
    if NOT_IN_TEXT in stated.flags:
        answers.issues.append(Issue(NOT_FOUND, notes or f"“{value[:200]}” is not in the text.", label=name))
    if stated.start is None or stated.end is None:
        flags, status = route(confidence, tuple(stated.flags), source)
        return FieldValue(value, None, confidence, status, flags=flags, notes=notes, engines=(source,))
    flags = tuple(stated.flags)
    if doubts:
        checked = doubts.checked(Span(stated.start, stated.end, name, flags=flags, notes=notes))
        flags, notes = checked.flags, checked.notes
    flags, status = route(confidence, flags, source)
    span = Span(
        stated.start,
        stated.end,
        name,
        value=value,
        confidence=confidence,
        flags=flags,
        notes=notes,
        alternatives=tuple(Alternative(start, end, text=text[start:end]) for start, end in stated.others),
        engines=(source,),
        id=f"v{len(answers.spans) + 1}",
        text=stated.quote,
        status=status,
    )
    answers.spans.append(span)
    return FieldValue(value, span.id, confidence, status)


def _values(stated: Sequence[Stated]) -> set[str | None]:
    return {one.value for one in stated} - {None}


def _with(stated: Stated, flag: str) -> Stated:
    return replace(stated, flags=tuple(dict.fromkeys((*stated.flags, flag))))


def _unknown_keys(shape: Shape, value: object, pointer: str) -> Iterator[str]:
    if shape.kind == "group" and isinstance(value, dict):
        parts = {part.key: part for part in shape.parts}
        for key, own in value.items():
            inner = pointer + pointer_step(key)
            yield from _unknown_keys(parts[key], own, inner) if key in parts else [inner]
    elif shape.kind == "table" and isinstance(value, list):
        for row in value:
            yield from _unknown_keys(shape.parts[0], row, f"{pointer}/*")
