"""Changes as a receiver gets them: with the words that the trail leaves out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from extraction.records.cells import record_of
from extraction.spans import quote
from reviewapp.audit.chain import seal
from reviewapp.documents.excerpts import Excerpt, excerpts
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import RECORDS, Answer, Prediction, Remark
from reviewapp.review.records import cells_by_document
from reviewapp.webhooks.changes import FINISHED, Change

Message = dict[str, Any]


def messages(slug: str, changes: Sequence[Change]) -> list[Message]:
    """A change to a document that has been erased has no document id, text or value."""
    spans = [change["span"] for change in changes if change["span"]]
    places = [(span["document"], span["start"], span["end"]) for span in spans if "kind" not in span]
    texts = excerpts(places, also=(change["document"] for change in changes))
    values = _values(spans, texts)
    records = _records(slug, {one["document"] for one in changes if one["type"] == FINISHED} & texts.keys())
    found = []
    for change in changes:
        window, span = texts.get(change["document"]), change["span"]
        data = {
            "project": slug,
            "cursor": change["cursor"],
            "actor": change["actor"],
            "document_id": window and window.name,
            "document_number": change["document"],
            "span": None,
        }
        if span and "kind" in span:
            data[span["kind"]] = _placeless(span, values.get(span["value"]))
        elif span:
            data["span"] = _span(span, window, values.get(span["value"]))
        if window and change["type"] == FINISHED and change["document"] in records:
            data |= records[change["document"]]
        found.append({"type": change["type"], "timestamp": change["timestamp"], "data": data})
    return found


def _records(slug: str, ids: set[int]) -> dict[int, Message]:
    """As they stand now, which may be later than the change."""
    if not ids or (schema := schema_of(Project.objects.get(slug=slug))) is None:
        return {}
    made = {id: record_of(schema, cells, counting=RECORDS) for id, cells in cells_by_document(ids).items()}
    return {id: {"record": own.if_it_fits(schema), "evidence": own.evidence} for id, own in made.items()}


def _span(span: dict[str, Any], window: Excerpt | None, value: str | None) -> dict[str, Any]:
    text = None
    if window:
        parts = tuple((start - window.offset, end - window.offset) for start, end in span["parts"])
        text = quote(window.text, span["start"] - window.offset, span["end"] - window.offset, parts)
    state = {name: span[name] for name in ("id", "version", "start", "end", "parts", "label", "status")}
    return state | {"text": text, "value": value}


def _placeless(state: dict[str, Any], value: str | None) -> dict[str, Any]:
    own = {name: state[name] for name in ("id", "version", "label", "status")}
    if state["kind"] == "link":
        return own | {"from": state["owner"], "to": state["target"]}
    return own | {"value": value, "span_id": state.get("owner")}


def _values(spans: list[dict[str, Any]], texts: dict[int, Excerpt]) -> dict[str, str]:
    """Each value by its seal. One that a span no longer has is in a prediction or in a decision's remark."""
    wanted: dict[int, set[str]] = defaultdict(set)
    owners = {}
    for span in spans:
        if span["value"] and span["document"] in texts:
            wanted[span["id"]].add(span["value"])
            owners[span["id"]] = span["document"]
    found: dict[str, str] = {}
    for rows, key, columns in (
        (Answer.objects.all(), "id", ["value"]),
        (Prediction.objects.filter(document__in=set(owners.values())), "answer", ["value"]),
        (Remark.objects.all(), "decision__answer", ["value", "value_before"]),
    ):
        missing = [span_id for span_id, seals in wanted.items() if not seals <= found.keys()]
        for span_id, *held in rows.filter(**{f"{key}__in": missing}).values_list(key, *columns):
            salt = texts[owners[span_id]].salt
            found |= {str(seal(salt, value)): value for value in held if value is not None}
    return found
