"""Reading the trail out: its events as they were hashed, and its signed head."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils import timezone

from reviewapp.audit import checkpoints
from reviewapp.audit.chain import Audited
from reviewapp.audit.models import Event, Head
from reviewapp.errors import ConflictError
from reviewapp.runtime import environment

_PAGE_CHARACTERS = 2_000_000


def checkpoint(project: Audited, sequence: int | None = None) -> checkpoints.Checkpoint:
    """Of the latest event, or of the one with this number."""
    seed = environment.signing_key()
    if seed is None:
        raise ConflictError("The server has no key to sign with. Set SPANREVIEW_SIGNING_KEY, and restart it.")
    head: Head | Event
    if sequence is None:
        head = Head.objects.get(project_id=project.id)
    else:
        head = Event.objects.defer("payload").get(project_id=project.id, sequence=sequence)
    return checkpoints.sign(seed, project.slug, head.sequence, head.hash, timezone.now())


def pages(events: QuerySet[Event]) -> Iterator[list[Event]]:
    """In order, holding no transaction open. A worker's event can be a thousand times a reviewer's in size,
    so the page grows only while its events are small."""
    after, size = 0, 20
    while page := list(events.filter(sequence__gt=after).order_by("sequence")[:size]):
        yield page
        after = page[-1].sequence
        size = min(size * 2, 320) if sum(len(event.payload) for event in page) < _PAGE_CHARACTERS else 20


def line(event: Event) -> bytes:
    links = f'"hash":"{event.hash}","previous":"{event.previous}","sequence":{event.sequence}'
    return f'{{"event":{event.payload},{links}}}\n'.encode()
