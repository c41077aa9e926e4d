"""Predictions that come with no offsets: spans that only quote the text, and `{field: value}`."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from extraction.formats import jsontypes
from extraction.formats.jsontypes import Json
from extraction.spans import Flag

_MOST_RIVALS = 8
_TYPES = ("date", "duration", "money", "percent")


@dataclass(frozen=True, slots=True)
class _Found:
    places: list[tuple[int, int]]
    exact: bool


def is_quote(span: Any) -> bool:
    return (
        isinstance(span, dict)
        and isinstance(span.get("text"), str)
        and all(span.get(key) is None for key in ("start", "end", "parts"))
    )


def stated_record(given: Any, *, exactly: bool = False) -> Json | None:
    """An object of fields and their values, which may come as a model's reply, in JSON. With `exactly`, a
    figure keeps its digits, as text."""
    if isinstance(given, str) and given.lstrip().startswith(("{", "```")) and '"extractions"' not in given:
        from extraction.replies.envelope import unwrap

        try:
            given = json.loads(
                unwrap(given), parse_float=str if exactly else float, parse_constant=lambda _: None
            )
        except (ValueError, RecursionError):
            return None
    is_other = not isinstance(given, dict) or given.keys() & {"start", "end", "extractions", "error"}
    return None if is_other or not given else given


def stated_values(given: Any) -> Json | None:
    """Such an object, if each of its values could be a quote."""
    if (record := stated_record(given, exactly=True)) is None:
        return None
    values = (one for value in record.values() for one in (value if isinstance(value, list) else [value]))
    return record if all(one is None or type(one) in (str, int, float) for one in values) else None


def as_quotes(values: Json) -> Json:
    """The `spans` and `fields` that say the same."""
    spans: list[Json] = []
    fields: dict[str, list[Json]] = {}
    for name, value in values.items():
        own = fields[name] = []
        for one in value if isinstance(value, list) else [value]:
            if one is not None and (quoted := str(one).strip()):
                spans.append({"id": f"s{len(spans) + 1}", "label": name, "text": quoted, "stated": True})
                own.append({"value": quoted, "span": spans[-1]["id"]})
    return {"spans": spans, "fields": fields, "output": None}


def grounded(record: Json, text: str) -> Json:
    """The record with offsets for its quotes. One that is nowhere becomes an issue, and escalates it."""
    from extraction.fields.mentions import Mentions
    from extraction.labels import Conventions

    mentions, given = Mentions(text, Conventions()), record["spans"]
    asked = Counter((span["text"], str(span.get("label"))) for span in given if is_quote(span))
    found = {quoted: _find(quoted, mentions) for quoted, _ in asked}
    taken: Counter[tuple[str, str]] = Counter()
    spans, issues, lost = [], [], set()
    for span in given:
        if not is_quote(span):
            spans.append(span)
            continue
        key, own = (span["text"], str(span.get("label"))), found[span["text"]]
        if own.places:
            spans.append(_placed(span, own, taken[key], asked[key]))
            taken[key] += 1
        else:
            lost.add(str(span.get("id")))
            message = f"The quote {json.dumps(span['text'][:200], ensure_ascii=False)} is not in the text."
            if any(
                str(span.get("id")) in (str(x["from"]), str(x["to"])) for x in record.get("relations") or ()
            ):
                message += " Its links were left out with it."
            issues.append({"kind": "not_found", "message": message, "label": span.get("label")})
    if not issues:
        return record | {"spans": spans}
    earlier = jsontypes.objects(record.get("issues"), "issues")
    return _without(record, lost) | {"spans": spans, "issues": [*earlier, *issues], "escalated": True}


def _find(quoted: str, mentions: Any) -> _Found:
    """Word for word if it can be, else whatever the case and spacing, else as a date or an amount."""
    from extraction.fields.places import locate, verbatim
    from extraction.labels import Label
    from extraction.values import read_value

    if places := list(verbatim(quoted.strip(), mentions.text)):
        return _Found(places, True)
    places = list(mentions.spelled(quoted))
    for kind in _TYPES:
        field = Label(kind, value_type=kind, field="one")
        if not places and read_value(field.reads_as, quoted).value:
            places = sorted(locate(field, quoted, mentions))
    return _Found(places, False)


def _placed(span: Json, found: _Found, nth: int, times: int) -> Json:
    """A quote that is given as often as it occurs takes its places in order."""
    start, end = found.places[min(nth, len(found.places) - 1)]
    is_open = len(found.places) > times and not span.get("stated")  # Any mention of a value will do.
    rivals = (
        [{"start": a, "end": b} for a, b in found.places[times : times + _MOST_RIVALS]] if is_open else []
    )
    flags = [Flag.RIVAL_OCCURRENCE.value] * is_open + [Flag.INEXACT_MATCH.value] * (not found.exact)
    flags += jsontypes.strings(span["flags"], "flags") if span.get("flags") else ()
    return span | {"start": start, "end": end, "text": None, "flags": flags, "alternatives": rivals}


def _without(record: Json, lost: set[str]) -> Json:
    """A link goes with its span. A field's value stays, with no place."""
    links, fields = record.get("relations"), record.get("fields")
    return record | {
        "relations": links and [x for x in links if not {str(x["from"]), str(x["to"])} & lost],
        "fields": fields
        and {
            name: [one | {"span": None} if str(one.get("span")) in lost else one for one in values]
            for name, values in fields.items()
        },
    }
