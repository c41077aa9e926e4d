"""Label Studio's tasks: the full JSON export, a snapshot, and the flat JSON-MIN."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from extraction.errors import InputError
from extraction.formats import jsontypes
from extraction.formats.annotations.jsonl import json_array, named_keys
from extraction.formats.annotations.losses import is_gold, kept_links, kept_spans, without_gaps
from extraction.formats.jsontypes import Json
from extraction.formats.offsets import squeezed
from extraction.formats.references import UNNAMED_LINK, with_links
from extraction.formats.source import Source
from extraction.spans import Document, Span

_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_HOLDS = ("document ids", "documents' metadata", "confidences", "links", "attributes")
_YES_OR_NO = {"true": True, "false": False}  # As choices.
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
    links: list[Json] = []
    if isinstance(task.get("data"), dict):
        data, entry = task["data"], _chosen(task, source, line)
        regions, links = _results(entry, source, line) if entry is not None else (None, [])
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
        {key: region.get(key) for key in ("start", "end", "text", "attributes")}
        | {"label": label, "confidence": source.score(region.get("score"), line)}
        | {"id": None if place else region.get("id")}  # A region with several labels is linked by its first.
        for region in regions or ()
        for place, label in enumerate(jsontypes.strings(region.get("labels"), "labels"))
    ]
    return {
        "id": data[id] if id else task.get("id"),
        "text": data[text],
        "meta": jsontypes.rest(data, text, id),
    } | ({} if regions is None else with_links(spans, links, lambda message: source.note(message, line)))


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


def _chosen(task: Json, source: Source, line: int) -> Json | None:
    """The annotation or the prediction to read."""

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
    return next((entry for entry in chosen if entry.get("ground_truth")), chosen[-1])


def _results(entry: Json, source: Source, line: int) -> tuple[list[Json], list[Json]]:
    """The regions, each with the attributes that results of the same id give it, and the links."""
    regions, links = [], []
    attributes: dict[str, Json] = defaultdict(dict)
    for result in jsontypes.objects(entry.get("result"), "result"):
        value, id = jsontypes.mapping(result.get("value"), "value"), result.get("id")
        if value.get("labels") and "start" in value:
            score = result.get("score", value.get("score", entry.get("score")))
            regions.append(value | {"score": score, "id": id, "attributes": attributes[repr(id)]})
        elif result.get("type") == "relation":
            links += _links(result)
        elif id and "start" in value and (answer := _answer(result.get("type"), value)) is not None:
            attributes[repr(id)][str(result.get("from_name"))] = answer
        else:
            source.note(
                "results that are not about labelled spans, such as a task's choices, were left out.", line
            )
    return regions, links


def _answer(kind: Any, value: Json) -> Any:
    """What a control with `perRegion` was set to."""
    answer = value.get("text" if kind == "textarea" else str(kind))
    if kind == "choices" and isinstance(answer, list) and len(answer) == 1:
        return _YES_OR_NO.get(str(answer[0]), answer)
    return answer if kind in ("choices", "textarea", "number", "rating", "datetime") else None


def _links(result: Json) -> list[Json]:
    forward = (result.get("from_id"), result.get("to_id"))
    ways = {"left": [forward[::-1]], "bi": [forward, forward[::-1]]}.get(
        str(result.get("direction")), [forward]
    )
    labels = jsontypes.strings(result.get("labels"), "labels") or (UNNAMED_LINK,)
    return [{"from": source, "to": target, "label": label} for source, target in ways for label in labels]


def _region(span: Span, number: int, text: str) -> Iterator[Json]:
    """A span's result, and one more for each of its attributes."""
    place = {"start": span.start, "end": span.end, "text": text[span.start : span.end]}

    def result(name: str, kind: str, **value: Any) -> Json:
        return {
            "id": f"s{number}",
            "from_name": name,
            "to_name": "text",
            "type": kind,
            "value": place | value,
        }

    score = {} if span.confidence is None else {"score": span.confidence}
    yield result("label", "labels", labels=[span.label]) | score
    for name, value in span.attributes.items():
        if isinstance(value, bool):
            yield result(name, "choices", choices=[str(value).lower()])
        else:
            yield result(name, "textarea", text=[value])


def _task(document: Document, losses: Counter[str]) -> Json:
    spans = kept_spans(document, losses, _HOLDS)
    data: Json = {"text": document.text}
    if document.id is not None:
        data["id"] = document.id
    if document.meta:
        data["meta"] = dict(document.meta)
    if document.spans is None:
        return {"data": data}
    pieces = without_gaps(spans, document.text, losses)
    result = [one for number, span in enumerate(pieces, 1) for one in _region(span, number, document.text)]
    ids = {span.id: f"s{number}" for number, span in enumerate(pieces, 1)}
    for link in kept_links(document, pieces, losses):
        ends = {"from_id": ids[link.source], "to_id": ids[link.target]}
        result.append({"type": "relation", **ends, "direction": "right", "labels": [link.label]})
    if is_gold(document, spans):
        return {"data": data, "annotations": [{"result": result}]}
    prediction: Json = {"model_version": "spanreview", "result": result}
    scores = [span.confidence for span in spans if span.confidence is not None]
    if scores and len(scores) == len(spans):
        prediction["score"] = min(scores)
    return {"data": data, "predictions": [prediction]}


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    return json_array(_task(document, losses) for document in documents)
