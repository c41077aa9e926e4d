"""Streaming an export, and noting it in the audit trail."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import orjson
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from extraction import formats
from extraction.errors import InputError
from extraction.selection import only_labels
from extraction.spans import Document
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.audit.former_inspections import states_in
from reviewapp.audit.models import Event, Head
from reviewapp.exports.contents import newest_document
from reviewapp.exports.signals import export_starting
from reviewapp.projects.models import Project, Renaming

_PIECE_BYTES = 1 << 16
_WITH_UNREVIEWED = ("records", "sheet")  # The exports that hold answers which nobody looked at.


def statement_for(project: Project, *, with_proof: bool = False) -> dict[str, Any]:
    replies: list[tuple[Any, Any]] = export_starting.send(Project, project=project, with_proof=with_proof)
    return {name: value for _, reply in replies for name, value in reply.items()}


def download(
    project: Project, user: User, name: str, documents: Iterable[Document], format: str, labels: str = ""
) -> StreamingHttpResponse:
    """An export of the project as it is. `labels`, with commas between them, are the only ones to write."""
    if wanted := _wanted(project, labels):
        documents = (only_labels(document, wanted) for document in documents)
    if former := Renaming.former_labels(project):
        documents = (replace(document, former_labels=former) for document in documents)
    return download_unchanged(project, user, name, documents, format)


def download_unchanged(
    project: Project, user: User, name: str, documents: Iterable[Document], format: str
) -> StreamingHttpResponse:
    """`name` says which export it is."""
    if format not in formats.WRITERS:
        raise InputError(f"There is no format {format!r} to export. There are: {', '.join(formats.WRITERS)}.")
    chunks = partial(formats.write, documents, format)
    return streamed(project, user, name, format, formats.WRITERS[format], chunks)


def _wanted(project: Project, labels: str) -> set[str]:
    known = list(project.labels.values_list("name", flat=True)) if labels else []
    wanted = {labels} if labels in known else {name.strip() for name in labels.split(",")} - {""}
    if unknown := wanted.difference(known):
        raise InputError(f"The project has no label {min(unknown)!r}. It has: {', '.join(known)}.")
    return wanted


def streamed(
    project: Project,
    user: User,
    name: str,
    format: str,
    writer: formats.Format,
    chunks: Callable[[Counter[str]], Iterable[bytes]],
) -> StreamingHttpResponse:
    """What the format could not hold is known only at the end, so it goes to the trail, and from there to the
    exports page."""
    about = {"export": name, "format": format}
    before = Head.objects.get(project_id=project.id).sequence
    newest = newest_document(project)
    stated = statement_for(project) if name in _WITH_UNREVIEWED else {}
    started = chain.append(project, "export.started", actor=user.username, data=about | stated)

    def content() -> Iterator[bytes]:
        losses: Counter[str] = Counter()
        yield from _gathered(chunks(losses))
        data = about | stated | {"started": started, "losses": dict(losses)}
        if stated and (late := _accepted_since(project, before, newest)):
            data["unreviewed"] = _with_more(stated["unreviewed"], late)
        chain.append(project, "export.finished", actor=user.username, data=data)

    file_name = f"{project.slug}-{name}.{writer.extension.lstrip('.')}"
    headers = {"Content-Disposition": content_disposition_header(True, file_name) or ""}
    if stated:
        headers["Spanreview-Unreviewed"] = json.dumps(stated["unreviewed"])
    return StreamingHttpResponse(content(), content_type=writer.media_type, headers=headers)


def _accepted_since(project: Project, sequence: int, newest: int) -> int:
    """The answers that were accepted in an export's documents while it was being written."""
    events = Event.objects.filter(project_id=project.id, sequence__gt=sequence).values_list(
        "payload", flat=True
    )
    states = (state for payload in events.iterator() for state in states_in(orjson.loads(payload)))
    return len(
        {own["id"] for own in states if own["status"] == "auto_accepted" and own["document"] <= newest}
    )


def _with_more(unreviewed: dict[str, Any], late: int) -> dict[str, Any]:
    """Nothing is known of the late ones."""
    most = unreviewed["at_most_wrong"]
    return unreviewed | {
        "count": unreviewed["count"] + late,
        "at_most_wrong": None if most is None else most + late,
    }


def _gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each piece that is yielded costs a system call."""
    buffer = bytearray()
    for piece in pieces:
        buffer += piece
        if len(buffer) >= _PIECE_BYTES:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer)
