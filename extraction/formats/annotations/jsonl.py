"""Span JSON Lines, the one format that holds everything."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from extraction.errors import InputError
from extraction.formats import jsontypes, references
from extraction.formats.assembly import KEYS, is_for_a_known_text, to_document
from extraction.formats.geometry import page_to_json
from extraction.formats.jsontypes import Json
from extraction.formats.source import ReadOptions
from extraction.spans import Alternative, Document, Issue, Span, page_at


def document_from_json(record: Any, options: ReadOptions = ReadOptions()) -> Document:  # noqa: B008
    """One line's object as a document. Raises InputError."""
    if not isinstance(record, dict):
        raise InputError('a document must be an object, such as {"text": "..."}.')
    return to_document(translate(record, options), options, lambda message, line: None, "", None)


def named_keys(record: Json, options: ReadOptions) -> tuple[str, str | None]:
    """The keys of the text and of the id, in any JSON format."""
    text = jsontypes.key_like(record, options.text_column or "text")
    if text is None:
        keys = ", ".join(key[:40] for key in list(record)[:12]) or "none"
        raise InputError(
            f'there is no "{options.text_column or "text"}" key (found: {keys}). '
            "Add it, or name the key that holds the text (--text-column)."
        )
    id = jsontypes.key_like(record, options.id_column or "id")
    if id is None and options.id_column:
        raise InputError(f'there is no "{options.id_column}" key to take the id from.')
    return text, id


def translate(record: Json, options: ReadOptions) -> Json:
    if is_for_a_known_text(record) and jsontypes.key_like(record, options.text_column or "text") is None:
        return record
    if record.keys() <= KEYS and "text" in record and not (options.text_column or options.id_column):
        return record
    text, id = named_keys(record, options)
    own = {name: key for name in KEYS - {"text", "id"} if (key := jsontypes.key_like(record, name))}
    # A plain document may use these names for something else.
    for name, kind in (("pages", list), ("issues", list), ("rejected", list), ("complete", bool)):
        if name in own and not isinstance(record[own[name]], kind):
            del own[name]
    result = {name: record[key] for name, key in own.items()}
    if isinstance(result.get("spans"), list):
        result["spans"] = [_lower_keys(span) for span in result["spans"]]
    meta = jsontypes.rest(record, text, id, *own.values()) | jsontypes.mapping(result.get("meta"), "meta")
    return result | {"text": record[text], "id": record[id] if id else None, "meta": meta}


def _lower_keys(span: Any) -> Any:
    return {key.strip().lower(): value for key, value in span.items()} if isinstance(span, dict) else span


def _number(value: float | None) -> float | None:
    """Always a float, so that tools which infer a column's type find one."""
    return None if value is None else float(value)


def _alternative_to_json(alternative: Alternative) -> Json:
    result: Json = {
        "start": alternative.start,
        "end": alternative.end,
        "text": alternative.text,
        "confidence": _number(alternative.confidence),
        "rationale": alternative.rationale,
        "label": alternative.label,
    }
    if alternative.parts:
        result["parts"] = [list(part) for part in alternative.parts]
    return result


def span_to_json(span: Span) -> Json:
    result: Json = {
        "start": span.start,
        "end": span.end,
        "label": span.label,
        "text": span.text,
        "value": span.value,
        "confidence": _number(span.confidence),
        "start_confidence": _number(span.start_confidence),
        "end_confidence": _number(span.end_confidence),
        "flags": [str(flag) for flag in span.flags],
        "notes": span.notes,
        "status": str(span.status),
        "engines": list(span.engines),
        "alternatives": [_alternative_to_json(alternative) for alternative in span.alternatives],
    }
    if span.parts:
        result["parts"] = [list(part) for part in span.parts]
    if span.id is not None:
        result["id"] = span.id
    if span.attributes:
        result["attributes"] = dict(span.attributes)
    if span.inspection:
        result["inspection"] = span.inspection
    if span.boxes:
        result["boxes"] = [box._asdict() for box in span.boxes]
    return result


def _issue_to_json(issue: Issue) -> Json:
    return {
        "kind": issue.kind,
        "message": issue.message,
        "line": issue.line,
        "raw": issue.raw,
        "candidates": [list(place) for place in issue.candidates],
        "label": issue.label,
    }


def _spans_to_json(spans: tuple[Span, ...], document: Document) -> list[Json]:
    if pages := document.pages:
        return [span_to_json(span) | {"page": page_at(pages, span.start)} for span in document.boxed(spans)]
    return [span_to_json(span) for span in spans]


def document_to_json(document: Document) -> Json:
    result: Json = {
        "id": document.id,
        "text": document.text,
        "meta": dict(document.meta),
        "escalated": document.escalated,
    }
    if document.spans is not None:
        result["spans"] = _spans_to_json(document.spans, document)
    if document.relations is not None:
        result["relations"] = [references.link_to_json(link) for link in document.relations]
    if document.fields:
        result["fields"] = references.fields_to_json(document.fields)
    if document.record is not None or document.evidence is not None:
        result |= {"record": document.record, "evidence": document.evidence or {}}
    result["issues"] = [_issue_to_json(issue) for issue in document.issues]
    if document.output is not None:
        result["output"] = document.output
    if document.rejected is not None:
        result["rejected"] = _spans_to_json(document.rejected, document)
    if document.complete is not None:
        result["complete"] = document.complete
    if document.former_labels:
        result["former_labels"] = {old: new or None for old, new in document.former_labels.items()}
    if document.pages:
        result["pages"] = list(document.pages)
    if document.doubts:
        result["doubts"] = [{"start": d.start, "end": d.end, "reason": d.reason} for d in document.doubts]
    if document.e_invoice:
        result["e_invoice"] = document.e_invoice.as_json()
    if document.layout:
        result["layout"] = [page_to_json(page) for page in document.layout]
    return result


def json_line(record: Json) -> bytes:
    line = orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS, default=str)
    if line.isascii():
        return line
    # JSON allows these bare, but `str.splitlines` and many editors end a line at them.
    for bare, escaped in (
        (b"\xe2\x80\xa8", rb"\u2028"),
        (b"\xe2\x80\xa9", rb"\u2029"),
        (b"\xc2\x85", rb"\u0085"),
    ):
        line = line.replace(bare, escaped)
    return line


def json_array(records: Iterable[Json]) -> Iterator[bytes]:
    before = b"[\n"
    for record in records:
        yield before + json_line(record)[:-1]
        before = b",\n"
    yield b"[]\n" if before == b"[\n" else b"\n]\n"


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    for document in documents:
        yield json_line(document_to_json(document))
