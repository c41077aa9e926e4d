"""Changes to a project's records, read from the audit trail, for the change feed and for webhooks.

An event gets its number under a lock that is held until commit, so numbers become visible in order and a
cursor over them skips nothing.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from django.db.models import Func, IntegerField

from extraction.errors import InputError
from reviewapp.audit.models import Event, Head
from reviewapp.review.models import RECORDS
from reviewapp.runs.batches import groups

FINISHED = "document.finished"
KINDS = ("span", "cell", "link")  # A cell that has evidence is told of as a span.
TYPES = (
    *(f"span.{what}" for what in ("accepted", "changed", "withdrawn")),
    FINISHED,
    *(f"{kind}.{what}" for kind in KINDS[1:] for what in ("accepted", "changed", "withdrawn")),
)
WITHDRAWALS = [f"{kind}.withdrawn" for kind in KINDS]

# type, cursor, timestamp, actor, document (its row), and span (any answer as the trail has it, with a sealed
# value).
Change = dict[str, Any]

# By whether it was a record before, and is one after.
_BY_RECORD = {(False, True): "accepted", (True, True): "changed", (True, False): "withdrawn"}
_MOST_EVENTS = 5_000  # That one read looks at.
_BATCH_BYTES = 200_000


class Cursor(NamedTuple):
    """After every change of the events up to `sequence`, and `offset` changes of the next event."""

    sequence: int = 0
    offset: int = 0

    def __str__(self) -> str:
        return f"{self.sequence}-{self.offset}"


class ChangeBatch(NamedTuple):
    changes: list[Change]
    cursor: Cursor
    more: bool


def head(project_id: int) -> Cursor:
    return Cursor(Head.objects.get(project_id=project_id).sequence)


def parse_cursor(project_id: int, text: str) -> Cursor:
    if text == "now":
        return head(project_id)
    if not (found := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,9})", text or "0-0")):
        raise InputError("cursor: give that of an earlier reply, or now, or none to start at the beginning.")
    cursor = Cursor(int(found[1]), int(found[2]))
    if cursor > head(project_id):
        raise InputError(
            "cursor: it is past the end of this project's changes. It belongs to another project, or a "
            "backup was restored. Start again without a cursor."
        )
    return cursor


def read(project_id: int, cursor: Cursor, limit: int) -> ChangeBatch:
    """Up to `limit` changes after `cursor`. There may be fewer, or none, although there are `more`."""
    events = Event.objects.filter(project_id=project_id).order_by("sequence")
    size = Func("payload", function="octet_length", output_field=IntegerField())
    sizes = dict(events.filter(sequence__gt=cursor.sequence).values_list("sequence", size)[:_MOST_EVENTS])
    found: list[Change] = []
    for numbers in groups(sizes, _BATCH_BYTES):
        batch = events.filter(sequence__range=(numbers[0], numbers[-1]))
        for sequence, payload in batch.values_list("sequence", "payload"):
            for change in list(_changes(orjson.loads(payload)))[cursor.offset :]:
                if len(found) == limit:
                    return ChangeBatch(found, cursor, True)
                cursor = Cursor(sequence - 1, cursor.offset + 1)
                found.append(change | {"cursor": str(cursor)})
            cursor = Cursor(sequence)
    return ChangeBatch(found, cursor, len(sizes) == _MOST_EVENTS)


def _changes(event: dict[str, Any]) -> Iterator[Change]:
    common = {"timestamp": event["at"], "actor": event["actor"]}
    for state in (*event["spans"], *event.get("answers", ())):
        if what := _BY_RECORD.get((state.get("was") in RECORDS, state["status"] in RECORDS)):
            kind = state.get("kind", "span")
            yield common | {"type": f"{kind}.{what}", "document": state["document"], "span": state}
    for document in event["data"].get("finished", ()):
        yield common | {"type": FINISHED, "document": document, "span": None}
