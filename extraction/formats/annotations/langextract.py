"""LangExtract's saved extractions. Anything short of an exact match is flagged for review."""

from extraction.formats import jsontypes
from extraction.formats.annotations.jsonl import named_keys
from extraction.formats.jsontypes import Json
from extraction.formats.source import Source
from extraction.spans import Flag


def recognises(record: Json) -> bool:
    return "extractions" in record and "spans" not in record


def translate(record: Json, source: Source, line: int) -> Json | None:
    key, _ = named_keys(record, source.options)
    text = jsontypes.string(record[key], key)
    spans, issues = [], []
    for found in jsontypes.objects(record.get("extractions"), "extractions"):
        label, quoted = found.get("extraction_class"), found.get("extraction_text")
        place = jsontypes.mapping(found.get("char_interval"), "char_interval")
        start, end = place.get("start_pos"), place.get("end_pos")
        if start is None or end is None or start == end:
            message = "LangExtract did not find this extraction in the text."
            issues.append({"kind": "not_found", "message": message, "raw": quoted, "label": label})
            continue
        start, end = jsontypes.whole_number(start, "start_pos"), jsontypes.whole_number(end, "end_pos")
        notes = [
            f"{name}: {value}"
            for name, value in jsontypes.mapping(found.get("attributes"), "attributes").items()
        ]
        exact = found.get("alignment_status") == "match_exact" and (text or "")[start:end] == quoted
        if not exact:
            notes.insert(0, f"The model wrote: {quoted}")
        flags = [] if exact else [Flag.INEXACT_MATCH.value]
        said = {"flags": flags, "notes": "; ".join(notes), "attributes": found.get("attributes")}
        spans.append({"start": start, "end": end, "label": label} | said)
    id = jsontypes.key_like(record, source.options.id_column or "document_id")
    meta = jsontypes.rest(record, key, id, "extractions")
    return {"id": record[id] if id else None, "text": text, "meta": meta, "spans": spans, "issues": issues}
