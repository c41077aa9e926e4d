"""doccano's JSON Lines. It counts UTF-16 units or graphemes, and has no span text to show which."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from extraction.errors import InputError
from extraction.formats import jsontypes
from extraction.formats.annotations.jsonl import json_line, named_keys
from extraction.formats.annotations.losses import kept_spans, without_gaps
from extraction.formats.jsontypes import Json
from extraction.formats.offsets import from_unit, to_utf16
from extraction.formats.source import Source
from extraction.spans import Document

_KEYS = ("entities", "label", "labels")


def _is_span(entry: Any) -> bool:
    return isinstance(entry, list) or (
        isinstance(entry, dict) and ("start_offset" in entry or "start" in entry)
    )


def _span_keys(record: Json) -> list[str]:
    keys = [key for key in _KEYS if isinstance(record.get(key), list)]
    return [key for key in keys if not record[key] or any(map(_is_span, record[key]))]


def recognises(record: Json) -> bool:
    return "spans" not in record and "output" not in record and bool(_span_keys(record))


def _span(entry: Any) -> Json:
    if isinstance(entry, dict) and "start_offset" in entry:
        return {"start": entry["start_offset"], "end": entry.get("end_offset"), "label": entry.get("label")}
    if isinstance(entry, dict):
        return entry
    if isinstance(entry, list) and len(entry) == 3:
        return dict(zip(("start", "end", "label"), entry, strict=True))
    raise InputError("each doccano label must be [start, end, name].")


def _unit_matters(text: str, spans: list[Json]) -> bool:
    others = [convert for unit in ("utf16", "graphemes") if (convert := from_unit(text, unit))]
    if not others:
        return False
    edges = [jsontypes.whole_number(span.get(key), key) for span in spans for key in ("start", "end")]
    try:
        return any(convert(edge) != edge for convert in others for edge in edges)
    except InputError:
        return True


def translate(record: Json, source: Source, line: int) -> Json | None:
    options, keys = source.options, _span_keys(record)
    text, id = named_keys(record, options)
    spans = [] if options.ignore_spans else [_span(entry) for key in keys for entry in record[key]]
    unit = options.offsets or ("utf16" if record.get("offset_unit") == "utf16" else None)
    unquoted = [span for span in spans if not span.get("text")]
    if not unit and unquoted and isinstance(record[text], str) and _unit_matters(record[text], unquoted):
        raise InputError(
            "here the spans depend on how the offsets count, which doccano does not record. Add --offsets "
            "utf16 (its default), --offsets graphemes (if the project counts them) or --offsets codepoints."
        )
    if record.get("relations"):
        source.note("relations were left out.", line)
    return {
        "id": record[id] if id else None,
        "text": record[text],
        "meta": jsontypes.rest(record, text, id, *keys, "relations", "offset_unit"),
        "spans": spans if keys else None,
        "offset_unit": unit,
    }


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    for document in documents:
        spans = kept_spans(document, losses, ("document ids", "documents' metadata"))
        units = to_utf16(document.text)
        labels = [[units(s.start), units(s.end), s.label] for s in without_gaps(spans, document.text, losses)]
        record: Json = {"text": document.text, "label": labels}
        if document.id is not None:
            record = {"id": document.id} | record
        if document.meta:
            record["meta"] = dict(document.meta)
        if _unit_matters(document.text, [_span(label) for label in labels]):
            record["offset_unit"] = "utf16"  # doccano keeps it as metadata, and so gives it back.
        yield json_line(record)
