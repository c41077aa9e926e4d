"""Taking a file in, and saying how far it has got."""

import io
import os
from dataclasses import asdict, dataclass, field, fields
from typing import IO, Any

from django.db import transaction
from django.db.models import Count, Max

from extraction.errors import InputError
from extraction.formats import ReadOptions, limits
from reviewapp import disk
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.tables import storable
from reviewapp.documents.files import store_files
from reviewapp.documents.models import Import, Scan
from reviewapp.imports.operations import IMPORT
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project

LONGEST_NAME = 200


@dataclass(frozen=True)
class ImportOptions:
    format: str | None = None
    offsets: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    ignore_spans: bool = False  # Run the engines instead.
    truth: bool = False  # The spans are ground truth, not predictions.
    complete: bool = False  # With truth: whatever is unmarked is not a span.
    add_truth: bool = False  # With truth: keep what earlier imports said of a document.
    add_labels: bool = False
    label_map: dict[str, str] = field(default_factory=dict)  # To the empty string: leave those spans out.
    model: str | None = None  # What made the predictions. They replace those of earlier imports.
    id_prefix: str | None = None
    replace: bool = False  # A document whose file now reads differently gives way to the new reading.
    keep_emails: bool = False  # See reviewapp.imports.covering_emails.

    def __post_init__(self) -> None:
        for what, name in (("A model's name", self.model), ("An id prefix", self.id_prefix)):
            if name and not (name.isprintable() and len(name) <= LONGEST_NAME):
                raise InputError(f"{what} is one line of at most {LONGEST_NAME} characters.")
        object.__setattr__(self, "model", (self.model or "").strip() or None)
        if self.model and (self.truth or self.ignore_spans):
            raise InputError("A model's name belongs to predictions, not to ground truth or ignored spans.")
        if self.truth and self.ignore_spans:
            raise InputError("A file's spans cannot be both ignored and taken as ground truth.")
        words = (self.format, self.offsets, self.encoding, self.text_column, self.id_column)
        if any(
            word != storable(word) for word in (*words, *self.label_map, *self.label_map.values()) if word
        ):
            raise InputError("An import's options cannot hold NUL.")
        self.reading()

    def reading(self) -> ReadOptions:
        mine = asdict(self)
        return ReadOptions(**{f.name: mine[f.name] for f in fields(ReadOptions) if f.name in mine})


@dataclass(frozen=True)
class Progress:
    state: str  # running, done or failed
    reading: bool
    failure: str
    scanned_pages_read: int
    delay: str  # What it is waiting for, if that takes a person to put right.


@transaction.atomic
def start_import(
    *, project: Project, user: User, file: IO[bytes], name: str, options: ImportOptions
) -> Import:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    name = storable(name)
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"{name} has {size:,} bytes; the most is {limits.MAX_FILE_BYTES:,}. Split it.")
    upload = project.imports.create(name=name, size=size, options=asdict(options), created_by=user)
    store_files([(upload, file)])
    reading = Job(project=project, upload=upload, kind="read")
    lifecycle.start_jobs(IMPORT, [reading], project=project, user=user, arguments={"import": upload.id})
    noted = {
        name: getattr(options, name) for name in ("truth", "complete", "ignore_spans", "format", "model")
    }
    chain.append(
        project, "import.started", actor=user.username, data={"import": upload.id, "bytes": size} | noted
    )
    return upload


def import_lines(*, project: Project, user: User, lines: list[bytes], name: str, **options: Any) -> Import:
    """Documents that did not come as a file, each as a line of span JSON Lines."""
    file, chosen = io.BytesIO(b"\n".join(lines)), ImportOptions(format="jsonl", **options)
    return start_import(project=project, user=user, file=file, name=name, options=chosen)


def progress(upload: Import) -> Progress:
    """It refreshes `upload` after looking at the jobs, so that an ended import has its final counts."""
    jobs = list(upload.jobs.values("kind", "state").annotate(Count("id"), cause=Max("failure")))
    upload.refresh_from_db()
    live = [job["kind"] for job in jobs if job["state"] != Job.State.FAILED]
    failure = upload.failure or max(
        (job["cause"] for job in jobs if job["state"] == Job.State.FAILED), default=""
    )
    state = "running" if live else "failed" if failure else "done"
    unread = Scan.objects.filter(original__upload=upload, reading=None).count() if "scan" in live else 0
    delay = f"{disk.FULL} It goes on once there is room." * any(job["cause"] == disk.FULL for job in jobs)
    return Progress(state, bool({"read", "scan"} & set(live)), failure, upload.scanned_pages - unread, delay)


def unread_count(upload: Import) -> int:
    """Its documents that are waiting for a person to read them, because a reader or an engine gave up."""
    return upload.documents.filter(escalated=True, complete=False).count()
