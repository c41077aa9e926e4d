"""Writing to the trail. docs/reference/audit.md gives the format."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

import orjson
import rfc8785
from django.utils import timezone

from reviewapp.audit.models import Event, Head
from reviewapp.db.rows import query
from reviewapp.db.tables import copy_rows

# One statement, so that the head is locked for as short a time as can be. The hashed text is the canonical
# JSON of {"event", "previous", "sequence"}.
_APPEND = """
WITH event (payload) AS (VALUES (%s::text)), head AS (
    UPDATE audit_head SET sequence = sequence + 1, previous = hash, hash = encode(sha256(convert_to(
        '{"event":' || payload || ',"previous":"' || hash || '","sequence":' || (sequence + 1) || '}',
        'UTF8')), 'hex')
    FROM event WHERE project_id = %s RETURNING *
)
INSERT INTO audit_event (project_id, sequence, previous, hash, payload, at, actor, action, documents)
SELECT project_id, sequence, previous, hash, payload, %s, %s, %s, %s::bigint[] FROM head RETURNING sequence
"""


class Audited(Protocol):
    """A project, as far as this app knows one."""

    id: int
    slug: Any


def start(project: Audited) -> None:
    Head.objects.create(project_id=project.id)


def append(
    project: Audited,
    action: str,
    *,
    actor: str = "",
    data: Mapping[str, Any] | None = None,
    documents: Sequence[int] = (),
    answers: Sequence[Mapping[str, Any]] = (),
) -> int:
    """Add an event and return its number. Call it last in a transaction: it locks the project's chain.

    `answers` holds the new state of each answer that changed, and no floats. Nothing here can ever be erased,
    so whatever comes from a document goes through `seal`.
    """
    at = timezone.now()
    said: dict[str, Any] = {"action": action, "data": dict(data or {}), "documents": list(documents)}
    event = _stamp(project, actor, at) | said
    # Without floats orjson's sorted output is canonical too, and far quicker.
    members = {name: orjson.Fragment(rfc8785.dumps(value)) for name, value in event.items()}
    payload = orjson.dumps(members | _states(answers), option=orjson.OPT_SORT_KEYS).decode()
    return int(query(_APPEND, payload, project.id, at, actor, action, list(documents))[0][0])


def append_many(project: Audited, events: Sequence[Mapping[str, Any]], *, actor: str) -> None:
    """Append many events. Each has `action`, `data`, `documents` and `answers`, and holds no float."""
    at = timezone.now()
    stamp = _stamp(project, actor, at)
    whole = (
        stamp | {name: event[name] for name in ("action", "data", "documents")} | _states(event["answers"])
        for event in events
    )
    payloads = [orjson.dumps(event, option=orjson.OPT_SORT_KEYS).decode() for event in whole]
    head, rows = Head.objects.select_for_update().get(project_id=project.id), []
    for event, payload in zip(events, payloads, strict=True):
        head.sequence, head.previous = head.sequence + 1, head.hash
        hashed = f'{{"event":{payload},"previous":"{head.previous}","sequence":{head.sequence}}}'
        head.hash = hashlib.sha256(hashed.encode()).hexdigest()
        link = (head.sequence, head.previous, head.hash, payload)
        rows.append((project.id, *link, at, actor, event["action"], event["documents"]))
    copy_rows(Event, "project_id sequence previous hash payload at actor action documents", rows)
    head.save()


def _states(answers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Answers with a place in the text are an event's `spans`. The others, which name their kind, follow."""
    others = [state for state in answers if "kind" in state]
    if not others:
        return {"spans": answers}
    return {"spans": [state for state in answers if "kind" not in state], "answers": others}


def _stamp(project: Audited, actor: str, at: datetime) -> dict[str, Any]:
    written = at.isoformat(timespec="microseconds").replace("+00:00", "Z")
    return {"actor": actor or None, "at": written, "project": project.slug}


def seal(salt: str, text: str | None) -> str | None:
    """Bind erasable text to the trail. Once the document's salt is gone, no guess can be checked."""
    return None if text is None else hashlib.sha256(f"{salt}:{text}".encode()).hexdigest()


def log_access(project: Audited, actor: str, document_ids: Iterable[int], via: str) -> None:
    query(
        "INSERT INTO audit_access (project_id, document_id, actor, via, at) "
        "SELECT %s, unnest(%s::bigint[]), %s, %s, %s",
        *(project.id, sorted(set(document_ids)), actor, via, timezone.now()),
    )
