"""The job that reads an upload into documents. A retry goes on from the last batch that was stored."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import BinaryIO, cast

from extraction import formats, spans
from extraction.errors import InputError
from reviewapp.audit import chain
from reviewapp.documents.files import delete_files, open_file
from reviewapp.documents.models import Import
from reviewapp.documents.originals.intake import detached, size_of, waiting_originals
from reviewapp.imports.admission import Batch, Entry, lock_imports
from reviewapp.imports.covering_emails import reads_values, without_covering_emails
from reviewapp.imports.operations import fail_import
from reviewapp.imports.uploads import ImportOptions
from reviewapp.operations.ledger import finishing, holding
from reviewapp.operations.models import Job

BATCH_ENTRIES = 500
BATCH_CHARACTERS = 2_000_000


def run(job: Job) -> None:
    upload = Import.objects.select_related("project", "created_by").get(id=job.upload_id or 0)
    options = ImportOptions(**upload.options)
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(open_file(upload), file)
        file.seek(0)
        entries = formats.read(
            cast(BinaryIO, file), upload.name, replace(options.reading(), originals=True, scans={})
        )
        wanted: Iterable[Entry] = map(detached_entry, entries)
        if not options.keep_emails and reads_values(upload.project):
            wanted = without_covering_emails(wanted)
        for batch in _batches(islice(wanted, upload.position, None)):
            with holding(job):
                Job.objects.filter(id=job.id).update(attempts=1)  # It is getting somewhere.
                Batch(upload, options).store(batch)
    with finishing(job):
        _close(upload, "")


def give_up(job: Job, cause: str) -> None:
    upload = Import.objects.get(id=job.upload_id or 0)
    Job.objects.filter(id=job.id).delete()
    _close(upload, cause)


def detached_entry(entry: Entry) -> Entry:
    return detached(entry) if isinstance(entry, spans.Document) else entry


def _close(upload: Import, failure: str) -> None:
    lock_imports(upload)
    upload.failure = failure
    if failure and not upload.position:
        upload.refused += 1  # The file itself.
    upload.save(update_fields=["failure", "refused"])
    delete_files(Import.objects.filter(id=upload.id))
    report_if_read(upload)


def report_if_read(upload: Import) -> None:
    """Call it with the imports locked. A file is read once its last scanned page is."""
    if upload.jobs.filter(kind="read").exists() or waiting_originals(upload=upload).exists():
        return
    if not (upload.imported or upload.duplicates or upload.failure):
        upload.failure = f"{upload.name} holds no document that could be imported."
        upload.save(update_fields=["failure"])
    if upload.failure:
        fail_import(upload)
    totals = {name: getattr(upload, name) for name in ("imported", "duplicates", "refused")}
    chain.append(
        upload.project, "import.read", data={"import": upload.id, "failed": bool(upload.failure)} | totals
    )


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    try:
        for entry in entries:
            batch.append(entry)
            size += _weight(entry) if isinstance(entry, spans.Document) else 0
            if len(batch) >= BATCH_ENTRIES or size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except InputError:
        yield batch  # What came before the fault is kept.
        raise
    if batch:
        yield batch


def _weight(document: spans.Document) -> int:
    file = size_of(document.original) // 10 if document.original else 0
    return len(document.text) + 100 * len(document.spans or ()) + file
