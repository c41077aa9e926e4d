"""doccano's JSON Lines. It counts UTF-16 units or graphemes, and has no span text to show which."""

from collections import Counter
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any

import orjson

from extraction.errors import InputError
from extraction.formats import jsontypes
from extraction.formats.annotations.jsonl import json_line, named_keys
from extraction.formats.annotations.losses import kept_links, kept_spans, without_gaps
from extraction.formats.jsontypes import Json
from extraction.formats.offsets import from_unit, to_utf16
from extraction.formats.references import UNNAMED_LINK, with_links
from extraction.formats.source import Source
from extraction.spans import Document

_KEYS = ("entities", "label", "labels")
_UNKNOWN_UNIT = (
    "here the spans depend on how the offsets count, which doccano does not record. Add --offsets "
    "utf16 (its default), --offsets graphemes (if the project counts them) or --offsets codepoints."
)
_CONTRADICTED = "the line says that its offsets count UTF-16 units. Leave out --offsets, which differs."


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
        place = {"start": entry["start_offset"], "end": entry.get("end_offset")}
        return place | {"id": entry.get("id"), "label": entry.get("label")}
    if isinstance(entry, dict):
        return entry
    if isinstance(entry, list) and len(entry) == 3:
        return dict(zip(("start", "end", "label"), entry, strict=True))
    raise InputError("each doccano label must be [start, end, name].")


def _link(entry: Any) -> Json:
    get = entry.get if isinstance(entry, dict) else {}.get
    return {"from": get("from_id"), "to": get("to_id"), "label": get("type") or UNNAMED_LINK}


def _unit_matters(text: Any, spans: list[Json]) -> bool:
    if not spans or not isinstance(text, str):
        return False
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
    stated = "utf16" if record.get("offset_unit") == "utf16" else None
    unit = options.offsets or stated
    unquoted = [span for span in spans if not span.get("text")]
    if (not unit or stated not in (None, unit)) and _unit_matters(record[text], unquoted):
        raise InputError(_CONTRADICTED if stated else _UNKNOWN_UNIT)
    given = [] if options.ignore_spans else jsontypes.array(record.get("relations"), "relations")
    links = [_link(entry) for entry in given]
    return {
        "id": record[id] if id else None,
        "text": record[text],
        "meta": jsontypes.rest(record, text, id, *keys, "relations", "offset_unit"),
        "offset_unit": unit,
    } | (with_links(spans, links, lambda message: source.note(message, line)) if keys else {})


def _record(document: Document, losses: Counter[str]) -> Json:
    """With every key that a line may need."""
    kept = kept_spans(document, losses, ("document ids", "documents' metadata", "links"))
    spans, units = without_gaps(kept, document.text, losses), to_utf16(document.text)
    labels = [[units(span.start), units(span.end), span.label] for span in spans]
    numbers = {span.id: number for number, span in enumerate(spans, 1)}
    return {
        "id": document.id or "",
        "text": document.text,
        "label": labels,
        "relations": [
            {"id": number, "from_id": numbers[link.source], "to_id": numbers[link.target], "type": link.label}
            for number, link in enumerate(kept_links(document, spans, losses), 1)
        ],
        "meta": dict(document.meta),
        # doccano keeps it as metadata, and so gives it back.
        "offset_unit": "utf16" if _unit_matters(document.text, [_span(label) for label in labels]) else "",
    }


def _line(record: Json, keys: set[str]) -> Json:
    line: Json = {key: value for key, value in dict(record, offset_unit="utf16").items() if key in keys}
    if "relations" in keys:  # A project with relations imports another shape of span.
        line["entities"] = [
            {"id": number, "start_offset": start, "end_offset": end, "label": label}
            for number, (start, end, label) in enumerate(line.pop("label"), 1)
        ]
    return line


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    """doccano's importer fails on a key that only some lines have, so the lines wait until all are known."""
    keys = {"text", "label"}
    with TemporaryFile() as waiting:
        for document in documents:
            record = _record(document, losses)
            keys.update(key for key, value in record.items() if value)
            waiting.write(json_line(record))
        waiting.seek(0)
        for line in waiting:
            yield json_line(_line(orjson.loads(line), keys))
