"""Label Studio's tasks: the full JSON export, a snapshot, and the flat JSON-MIN."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from extraction.errors import InputError
from extraction.formats import jsontypes
from extraction.formats.annotations.jsonl import json_array, named_keys
from extraction.formats.annotations.losses import is_gold, kept_spans, without_gaps
from extraction.formats.jsontypes import Json
from extraction.formats.offsets import squeezed
from extraction.formats.source import Source
from extraction.spans import Document, Span

_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_LINK = re.compile(r"((https?|s3|gs|azure-blob)://|/data/)\S+")


def recognises(record: Json) -> bool:
    if "spans" in record:
        return False
    if isinstance(record.get("data"), dict) and "text" not in record:
        return True
    return ("annotation_id" in record and "annotator" in record) or any(map(_are_regions, record.values()))


def _are_regions(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(v, dict) and "labels" in v and "start" in v for v in value
    )


def translate(task: Json, source: Source, line: int) -> Json | None:
    if isinstance(task.get("data"), dict):
        data, regions = task["data"], _regions(task, source, line)
    else:
        marked = [key for key, value in task.items() if _are_regions(value)]
        data = {key: value for key, value in task.items() if key not in (*marked, *_BOOKKEEPING)}
        regions = [region for key in marked for region in jsontypes.objects(task[key], key)]
        regions = regions if regions or task.get("annotation_id") else None
    options = source.options
    if not options.text_column and not jsontypes.key_like(data, "text"):
        options = replace(options, text_column=_text_key(data, regions or []))
    text, id = named_keys(data, options)
    link = isinstance(data[text], str) and _LINK.fullmatch(data[text])
    if link and any(not region.get("text") or str(region["text"]) not in link[0] for region in regions or ()):
        raise InputError(
            "the task holds a link to its text, which is not fetched. Put the text in its place."
        )
    spans = [
        {key: region.get(key) for key in ("start", "end", "text")}
        | {"label": label, "confidence": source.score(region.get("score"), line)}
        for region in regions or ()
        for label in jsontypes.strings(region.get("labels"), "labels")
    ]
    return {
        "id": data[id] if id else task.get("id"),
        "text": data[text],
        "meta": jsontypes.rest(data, text, id),
        "spans": None if regions is None else spans,
    }


def _text_key(data: Json, regions: list[Json]) -> str:
    """The project chose the key. It is the only string, or the only one that holds the spans' text."""
    keys = [key for key, value in data.items() if isinstance(value, str) and key != "id"]
    quotes = [region["text"] for region in regions if isinstance(region.get("text"), str)]
    texts = {key: squeezed(data[key]) for key in keys}
    likely = [key for key in keys if all(squeezed(quote) in texts[key] for quote in quotes[:20])] or keys
    if len(likely) != 1:
        raise InputError(
            f"name the key that holds the text (--text-column). Found: {', '.join(keys[:12]) or 'none'}."
        )
    return likely[0]


def _regions(task: Json, source: Source, line: int) -> list[Json] | None:
    def whole(key: str) -> list[Json]:  # A default export lists predictions as bare ids.
        entries = jsontypes.array(task.get(key), key)
        return [entry for entry in entries if isinstance(entry, dict) and not entry.get("was_cancelled")]

    annotations, predictions = whole("annotations") or whole("completions"), whole("predictions")
    chosen = annotations if source.options.truth or not predictions else predictions
    if not chosen or source.options.ignore_spans:
        return None
    if chosen is predictions and annotations:
        source.note(
            "the predictions were read. For the annotations, read it as ground truth (--truth).", line
        )
    if len(chosen) > 1:
        source.note(
            "of a task's several annotations or predictions, only the ground truth or last was read.", line
        )
    entry = next((entry for entry in chosen if entry.get("ground_truth")), chosen[-1])
    regions = []
    for result in jsontypes.objects(entry.get("result"), "result"):
        value = jsontypes.mapping(result.get("value"), "value")
        if value.get("labels") and "start" in value:
            regions.append(value | {"score": result.get("score", value.get("score", entry.get("score")))})
        else:
            source.note(
                "results that are not labelled spans, such as choices and relations, were left out.", line
            )
    return regions


def _result(span: Span, number: int, text: str) -> Json:
    value = {
        "start": span.start,
        "end": span.end,
        "text": text[span.start : span.end],
        "labels": [span.label],
    }
    result = {"id": f"s{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    return result if span.confidence is None else result | {"score": span.confidence}


def _task(document: Document, losses: Counter[str]) -> Json:
    spans = kept_spans(document, losses, ("document ids", "documents' metadata", "confidences"))
    data: Json = {"text": document.text}
    if document.id is not None:
        data["id"] = document.id
    if document.meta:
        data["meta"] = dict(document.meta)
    if document.spans is None:
        return {"data": data}
    pieces = without_gaps(spans, document.text, losses)
    result = [_result(span, number, document.text) for number, span in enumerate(pieces, 1)]
    if is_gold(document, spans):
        return {"data": data, "annotations": [{"result": result}]}
    prediction: Json = {"model_version": "spanreview", "result": result}
    scores = [span.confidence for span in spans if span.confidence is not None]
    if scores and len(scores) == len(spans):
        prediction["score"] = min(scores)
    return {"data": data, "predictions": [prediction]}


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    return json_array(_task(document, losses) for document in documents)
