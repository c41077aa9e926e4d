"""Streaming an export, and noting it in the audit trail."""

import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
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
_TAGGED = ("conll", "tokens")  # The formats that take only documents which were read in full.


def statement_for(project: Project, *, with_proof: bool = False) -> dict[str, Any]:
    replies: list[tuple[Any, Any]] = export_starting.send(Project, project=project, with_proof=with_proof)
    return {name: value for _, reply in replies for name, value in reply.items()}


@dataclass(frozen=True)
class Stated:
    """The statement of error for some answers that are about to be read."""

    project: Project
    sequence: int  # Of the trail's last event before it.
    newest: int  # The last document that it covers.
    at_first: dict[str, Any]

    @classmethod
    def now(cls, project: Project) -> "Stated":
        """Call it outside any transaction."""
        sequence = Head.objects.get(project_id=project.id).sequence
        return cls(project, sequence, newest_document(project), statement_for(project))

    def at_last(self) -> dict[str, Any]:
        """Once they have been read. Some may have been accepted meanwhile."""
        late = _accepted_since(self.project, self.sequence, self.newest)
        return self.at_first | {"unreviewed": _with_more(self.at_first["unreviewed"], late)}


def download(
    project: Project, user: User, name: str, documents: Iterable[Document], format: str, labels: str = ""
) -> StreamingHttpResponse:
    """An export of the project as it is. `labels`, with commas between them, are the only ones to write."""
    if wanted := wanted_labels(project, labels):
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
    chunks = partial(_tagged if format in _TAGGED else formats.write, documents, format)
    return streamed(project, user, name, format, formats.WRITERS[format], chunks)


def _tagged(documents: Iterable[Document], format: str, losses: Counter[str]) -> Iterator[bytes]:
    """Raises InputError at once if the file would be empty."""
    pieces = formats.write(documents, format, losses)
    if (first := next(pieces, None)) is None:
        raise InputError(
            f"The file would be empty. {formats.WRITERS[format].title} takes only documents that a person "
            "has read in full, with every value decided, and there is none yet. Read some, or choose "
            "another format."
        )
    return itertools.chain([first], pieces)


def wanted_labels(project: Project, labels: str) -> set[str]:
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
    details: Mapping[str, Any] | None = None,
    *,
    is_stated: bool = False,
) -> StreamingHttpResponse:
    """What the format could not hold is known only at the end, so it goes to the trail, and from there to the
    exports page. `details` go there too, and so must quote no document. With `is_stated`, it carries the
    statement of error, as the records and the sheet always do."""
    stated = Stated.now(project) if is_stated or name in _WITH_UNREVIEWED else None
    about = {"export": name, "format": format, **(details or {}), **(stated.at_first if stated else {})}
    losses: Counter[str] = Counter()
    pieces = chunks(losses)
    started = chain.append(project, "export.started", actor=user.username, data=about)

    def content() -> Iterator[bytes]:
        yield from _gathered(pieces)
        data = about | (stated.at_last() if stated else {}) | {"started": started, "losses": dict(losses)}
        chain.append(project, "export.finished", actor=user.username, data=data)

    file_name = f"{project.slug}-{name.replace(' ', '-')}.{writer.extension.lstrip('.')}"
    headers = {"Content-Disposition": content_disposition_header(True, file_name) or ""}
    if "unreviewed" in about:
        headers["Spanreview-Unreviewed"] = json.dumps(about["unreviewed"])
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
