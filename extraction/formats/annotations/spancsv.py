"""The span table: a row for each span, with a document's text on its first row."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from extraction.formats import limits
from extraction.formats.annotations.cells import plain_cell, safe_cell
from extraction.formats.annotations.jsonl import json_line
from extraction.formats.annotations.losses import kept_spans
from extraction.formats.assembly import build
from extraction.formats.jsontypes import Json
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.spans import Document

COLUMNS = (
    "document_id",
    "start",
    "end",
    "parts",
    "label",
    "span_text",
    "value",
    "confidence",
    "status",
    "document_text",
    "document_meta",
)
_HOLDS = ("document ids", "documents' metadata", "values", "confidences", "statuses", "rejected spans")


def recognises(names: list[str]) -> bool:
    return {"start", "end", "label"} <= set(names) and bool({"document_id", "document_text"} & set(names))


def _span(row: dict[str, str]) -> Json:
    edges = re.findall(r"\d+", row.get("parts", ""))
    return {
        **{key: row.get(key, "").strip() or None for key in ("start", "end", "label", "status")},
        "parts": [edges[at : at + 2] for at in range(0, len(edges), 2)],
        "text": row.get("span_text"),
        "value": row.get("value") or None,
        "confidence": row.get("confidence", "").strip().replace(",", "."),
    }


def _meta(cell: str) -> Json:
    try:
        meta = json.loads(cell or "{}")
    except (ValueError, RecursionError):
        meta = None
    return meta if isinstance(meta, dict) else {"document_meta": cell}


def _continues(record: Json, id: str | None, text: str) -> bool:
    if text:
        return id is not None and (id, text) == (record["id"], record["text"])
    return id in (None, record["id"])


def read_rows(
    source: Source, rows: Iterable[tuple[int, dict[str, str]] | FileProblem]
) -> Iterator[Document | FileProblem]:
    record: Json | None = None
    first = 0
    for entry in rows:
        if isinstance(entry, FileProblem):
            record = None  # The row may be one of its spans, and a document is taken whole or not at all.
            yield source.problem(entry.line, f"{entry.message} The document before it was left out too.")
            continue
        line, row = entry[0], {name: plain_cell(cell) for name, cell in entry[1].items()}
        id, text = row.get("document_id") or None, row.get("document_text", "")
        has_span = any(row.get(key, "").strip() for key in ("start", "end", "label"))
        if not (record and has_span and _continues(record, id, text)):
            if record:
                yield build(source, record, first)
            record, first = (
                {"id": id, "text": text, "meta": _meta(row.get("document_meta", "")), "spans": []},
                line,
            )
            if not text:
                record = None
                yield source.problem(
                    line, "the row has no document_text. Keep a document's rows together, its text first."
                )
        if record and has_span and len(record["spans"]) <= limits.MAX_SPANS:
            record["spans"].append(_span(row))
    if record:
        yield build(source, record, first)


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)  # Quoted, a ; or a tab cannot start a cell either.
    yield ",".join(COLUMNS).encode() + b"\r\n"
    for document in documents:
        once = [document.text, json_line(dict(document.meta)).decode()[:-1] if document.meta else ""]
        rows: list[list[object]] = [
            [
                s.start,
                s.end,
                ";".join(f"{a}-{b}" for a, b in s.parts),
                s.label,
                s.text,
                s.value,
                s.confidence,
                s.status,
            ]
            for s in kept_spans(document, losses, _HOLDS)
        ]
        for row in rows or [[None] * 8]:
            writer.writerow([safe_cell(cell) for cell in (document.id, *row, *once)])
            once = ["", ""]
        yield buffer.getvalue().encode()
        buffer.seek(0)
        buffer.truncate()
