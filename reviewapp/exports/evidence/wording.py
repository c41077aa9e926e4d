"""Events as a page shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from reviewapp.audit.models import Event
from reviewapp.exports.evidence.trail_filters import document_names, removed_among
from reviewapp.projects.models import Project

SHOWN = 3  # Documents or spans named in one row.
_LONGEST = 64  # Characters of a fact, which leaves out digests.


@dataclass(frozen=True)
class Entry:
    event: Event
    summary: str
    documents: list[
        tuple[int, str | None, bool]
    ]  # Each with its id unless it is erased, and whether it is removed.
    spans: list[dict[str, Any]]
    more_documents: int
    more_spans: int


def entries(project: Project, events: Sequence[Event], shown: int = SHOWN) -> list[Entry]:
    names = document_names(project, (number for event in events for number in event.documents[:shown]))
    removed, found = removed_among(names), []
    for event in events:
        said = orjson.loads(event.payload)
        data, spans = said["data"], [*said["spans"], *said.get("answers", ())]
        about = next((data[kind] for kind in ("span", "cell", "link") if kind in data), None)
        if not spans and about and (place := data.get("answer") or data.get("before")):
            spans = [place | {"id": about, "status": ""}]  # Decided on, but not changed.
        documents = [(number, names.get(number), number in removed) for number in event.documents[:shown]]
        summary = _summary(event.action, data)
        more = (len(event.documents) - len(documents), max(len(spans) - shown, 0))
        found.append(Entry(event, summary, documents, spans[:shown], *more))
    return found


def _summary(action: str, data: dict[str, Any]) -> str:
    """The members that are short enough to read at a glance."""
    if action.startswith("decision."):
        return "approved the whole record" if action == "decision.approve" else ""
    if action == "schema.changed":
        data = {"added": _few(data["added"]), "removed": _few(data["removed"]), "checks": data["checks"]}
    facts = []
    for name, value in data.items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        if isinstance(value, str | int | float) and 0 < len(str(value)) < _LONGEST:
            facts.append(f"{name.replace('_', ' ')}: {value}")
    return " · ".join(facts)


def _few(fields: Sequence[str]) -> str:
    names = ", ".join(fields)
    return names if len(names) < _LONGEST else f"{len(fields)} field{'s' * (len(fields) > 1)}"
