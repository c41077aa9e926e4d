"""Prodigy's tasks. Only one whose answer is `accept` is gold."""

from collections import Counter
from collections.abc import Iterable, Iterator

from extraction.formats import jsontypes
from extraction.formats.annotations.jsonl import json_line, named_keys
from extraction.formats.annotations.losses import is_gold, kept_spans, without_gaps
from extraction.formats.annotations.tokens import tokenise
from extraction.formats.jsontypes import Json
from extraction.formats.source import Source
from extraction.spans import Document


def recognises(record: Json) -> bool:
    if "_input_hash" in record or "_task_hash" in record:
        return True
    return "spans" in record and (
        "tokens" in record or record.get("answer") in ("accept", "reject", "ignore")
    )


def _span(span: Json, text: object, source: Source, line: int) -> Json:
    quoted = span.get("text")
    start, end = span.get("start"), span.get("end")
    # A pattern's match quotes the pattern, whose letter case may differ.
    if isinstance(quoted, str) and isinstance(text, str) and type(start) is int and type(end) is int:
        quoted = text[start:end] if quoted.casefold() == text[start:end].casefold() else quoted
    confidence = source.score(span.get("score", span.get("confidence")), line)
    return span | {"text": quoted, "confidence": confidence}


def translate(record: Json, source: Source, line: int) -> Json | None:
    text, id = named_keys(record, source.options)
    answer = record.get("answer")
    if source.options.truth and answer != "accept":
        source.note('tasks whose answer is not "accept" are not ground truth, and were left out.', line)
        return None
    if record.get("relations"):
        source.note("relations were left out.", line)
    spans = [
        _span(span, record[text], source, line) for span in jsontypes.objects(record.get("spans"), "spans")
    ]
    own = [key for key in record if key.startswith("_")]
    meta = jsontypes.rest(record, text, id, *own, "spans", "tokens", "answer", "options", "relations")
    result = {"id": record[id] if id else None, "text": record[text], "meta": meta}
    if answer in ("reject", "ignore"):
        source.note("tasks that were rejected or ignored were read as documents without spans.", line)
        return result | {"rejected": spans if answer == "reject" else None}
    if "spans" not in record and answer is None:
        return result
    refused = [span for span in spans if span.get("answer") == "reject"]
    kept = [span for span in spans if span.get("answer") not in ("reject", "ignore")]
    return result | {"spans": kept, "rejected": refused or None}


def _task(document: Document, losses: Counter[str]) -> Json:
    text = document.text
    spans = kept_spans(document, losses, ("document ids", "documents' metadata", "confidences"))
    pieces = without_gaps(spans, text, losses)
    # Its span interface allows overlaps, so tokens are cut at every edge rather than spans dropped.
    tokens = tokenise(text, pieces, Counter())
    first = {start: n for n, (start, _) in enumerate(tokens)}
    last = {end: n for n, (_, end) in enumerate(tokens)}
    task: Json = {"text": text, "meta": dict(document.meta), "spans": []}
    task["tokens"] = [
        {"text": text[start:end], "start": start, "end": end, "id": n, "ws": text[end : end + 1].isspace()}
        for n, (start, end) in enumerate(tokens)
    ]
    for span in pieces:
        entry: Json = {"start": span.start, "end": span.end, "label": span.label}
        entry["text"] = text[span.start : span.end]
        if span.start in first and span.end in last:
            entry |= {"token_start": first[span.start], "token_end": last[span.end]}
        else:
            losses["spans with a space at an edge written without tokens"] += 1
        task["spans"].append(entry if span.confidence is None else entry | {"score": span.confidence})
    if is_gold(document, spans):
        task["answer"] = "accept"
    return task if document.id is None else {"id": document.id} | task


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    return (json_line(_task(document, losses)) for document in documents)
