"""What a document says about its spans, by their ids: links between them, and the values of its fields."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from extraction.errors import InputError
from extraction.formats import jsontypes, limits
from extraction.formats.jsontypes import Json
from extraction.spans import Attributes, FieldValue, Link, Span, Status

UNNAMED_LINK = "related"  # The label of a link that its tool let go without one.
SEVERAL = " | "  # Between an attribute's several values.
_STATUSES = {status.value: status for status in Status}


def are_links(value: Any, spans: Any) -> bool:
    """A plain document may use the key `relations` for something else, which then is metadata."""
    if not isinstance(value, list) or not isinstance(spans, list):
        return False
    shaped = all(isinstance(link, dict) and link.keys() >= {"from", "to", "label"} for link in value)
    return shaped and (not value or any(isinstance(span, dict) and "id" in span for span in spans))


def are_fields(value: Any) -> bool:
    """Likewise for the key `fields`."""
    return (
        isinstance(value, dict)
        and bool(value)
        and all(
            isinstance(values, list) and all(isinstance(one, dict) and "value" in one for one in values)
            for values in value.values()
        )
    )


def span_id(value: Any) -> str | None:
    """An id of another shape is one that nothing can point at."""
    return str(value) if type(value) in (str, int) and value != "" else None


def attributes_from_json(given: Any, note: Callable[[str], None]) -> Attributes:
    if not isinstance(given, dict):
        note('a span\'s "attributes" must be an object of names and values. Others were left out.')
        return {}
    attributes: dict[str, bool | str] = {}
    for name, value in given.items():
        values = value if isinstance(value, list) else [value]
        if not name.strip() or any(isinstance(one, list | dict) for one in values):
            note("attributes with no name, or with nested values, were left out.")
        elif isinstance(value, bool):
            attributes[name.strip()] = value
        elif words := SEVERAL.join(str(one) for one in values if one is not None):
            attributes[name.strip()] = words
    return attributes


def links_from_json(given: list[Json], spans: Sequence[Span]) -> tuple[Link, ...]:
    if len(given) > limits.MAX_SPANS:
        raise InputError(f"the document has more than the limit of {limits.MAX_SPANS:,} links. Split it.")
    ids = Counter(span.id for span in spans)
    links = []
    for number, link in enumerate(given, 1):
        try:
            source, target = (_pointer(link[end], ids) for end in ("from", "to"))
            links.append(Link(source, target, jsontypes.label(link["label"]), *_judgement(link)))
        except InputError as error:
            raise InputError(f"in link {number}, {error}") from None
    return tuple(links)


def fields_from_json(given: Json, spans: Sequence[Span]) -> dict[str, tuple[FieldValue, ...]]:
    ids = Counter(span.id for span in spans)

    def read(one: Json) -> FieldValue:
        place = None if one.get("span") is None else _pointer(one["span"], ids)
        return FieldValue(jsontypes.string(one["value"], "value") or "", place, *_judgement(one))

    fields = {}
    for name, values in given.items():
        try:
            fields[jsontypes.label(name)] = tuple(map(read, values))
        except InputError as error:
            raise InputError(f"in the field {name[:40]!r}, {error}") from None
    return fields


def _pointer(value: Any, ids: Mapping[str | None, int]) -> str:
    id = span_id(value)
    if id is None or not ids[id]:
        raise InputError(f'no span has the id {str(value)[:40]!r}. Give the span that is meant this "id".')
    if ids[id] > 1:
        raise InputError(f"{ids[id]} spans have the id {id[:40]!r}. Give each its own.")
    return id


def _judgement(given: Json) -> tuple[float | None, Status | None]:
    status = _STATUSES.get(str(given.get("status")).strip().lower())
    return jsontypes.confidence(given.get("confidence"), "confidence"), status


def link_to_json(link: Link) -> Json:
    return {"from": link.source, "to": link.target, "label": link.label} | _judged(link)


def fields_to_json(fields: Mapping[str, Sequence[FieldValue]]) -> Json:
    return {
        name: [{"value": one.value, "span": one.span} | _judged(one) for one in values]
        for name, values in fields.items()
    }


def _judged(claim: Link | FieldValue) -> Json:
    confidence = {} if claim.confidence is None else {"confidence": float(claim.confidence)}
    return confidence | ({"status": str(claim.status)} if claim.status else {})


def with_links(spans: list[Json], links: list[Json], note: Callable[[str], None]) -> Json:
    """For another tool's reader: its `spans` and `relations`. Only a span that is linked keeps its id."""
    ids = Counter(span_id(span.get("id")) for span in spans)
    whole = [link for link in links if all(ids[span_id(link[end]) or ""] == 1 for end in ("from", "to"))]
    if len(whole) < len(links):
        note("links that do not join two labelled spans were left out.")
    linked = {span_id(link[end]) for link in whole for end in ("from", "to")}
    spans = [span if span_id(span.get("id")) in linked else span | {"id": None} for span in spans]
    return {"spans": spans} | ({"relations": whole} if whole else {})
