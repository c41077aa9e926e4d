"""Prodigy's tasks. Only one whose answer is `accept` is gold."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from extraction.formats import jsontypes
from extraction.formats.annotations.jsonl import json_line, named_keys
from extraction.formats.annotations.losses import is_gold, kept_links, kept_spans, without_gaps
from extraction.formats.annotations.tokens import tokenise
from extraction.formats.jsontypes import Json
from extraction.formats.references import UNNAMED_LINK, are_links, with_links
from extraction.formats.source import Source
from extraction.spans import Document, Span

_HOLDS = ("document ids", "documents' metadata", "confidences", "links", "attributes")
_END = ("start", "end", "token_start", "token_end", "label")  # What a relation says of each of its spans.
# In these interfaces a person judges what is shown, and says nothing of the other words.
_YES_OR_NO = ("ner", "spans", "pos", "dep", "classification", "choice", "text", "html")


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
    links = _links(record.get("relations"), kept)
    result |= with_links(kept, links, lambda message: source.note(message, line))
    if answer and record.get("_view_id") in _YES_OR_NO:
        result["complete"] = False
    return result | {"rejected": refused or None}


def _links(relations: Any, spans: list[Json]) -> list[Json]:
    """Prodigy names a relation's ends by their places. This gives those spans ids."""
    given = jsontypes.objects(relations, "relations")
    if not any("head_span" in relation for relation in given):
        return [relation for relation in given if are_links([relation], spans)]
    ids: dict[str, str] = {}
    for number, span in enumerate(spans, 1):
        span["id"] = f"s{number}"
        for label in (span.get("label"), None):
            ids.setdefault(repr((span.get("start"), span.get("end"), label)), span["id"])

    def id_of(end: Any) -> str | None:
        place = jsontypes.mapping(end, "head_span")
        keys = (repr((place.get("start"), place.get("end"), label)) for label in (place.get("label"), None))
        return next((ids[key] for key in keys if key in ids), None)

    return [
        {
            "from": id_of(relation.get("head_span")),
            "to": id_of(relation.get("child_span")),
            "label": relation.get("label") or UNNAMED_LINK,
            "confidence": relation.get("score"),
        }
        for relation in given
    ]


def _relations(
    document: Document, spans: list[Span], entries: list[Json], losses: Counter[str]
) -> list[Json]:
    placed = [(span, entry) for span, entry in zip(spans, entries, strict=True) if "token_end" in entry]
    ends = {span.id: {key: entry[key] for key in _END} for span, entry in placed}
    return [
        {
            "head": ends[link.source]["token_end"],
            "child": ends[link.target]["token_end"],
            "head_span": ends[link.source],
            "child_span": ends[link.target],
            "label": link.label,
        }
        | ({} if link.confidence is None else {"score": link.confidence})
        for link in kept_links(document, [span for span, _ in placed], losses, ("link confidences",))
    ]


def _task(document: Document, losses: Counter[str]) -> Json:
    text = document.text
    spans = kept_spans(document, losses, _HOLDS)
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
        if span.attributes:
            entry["attributes"] = dict(span.attributes)  # Prodigy gives back the keys that it does not know.
        task["spans"].append(entry if span.confidence is None else entry | {"score": span.confidence})
    if document.relations is not None:
        task["relations"] = _relations(document, pieces, task["spans"], losses)
    if is_gold(document, spans):
        task["answer"] = "accept"
    return task if document.id is None else {"id": document.id} | task


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    return (json_line(_task(document, losses)) for document in documents)
