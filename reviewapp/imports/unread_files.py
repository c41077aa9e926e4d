"""Uploaded files that no worker has read yet, which an erasure must wait for or stop."""

import time

from django.db import transaction
from django.db.models import QuerySet

from reviewapp.documents.files import with_files
from reviewapp.documents.models import Import
from reviewapp.documents.originals.intake import delete_originals, waiting_originals
from reviewapp.errors import ConflictError
from reviewapp.imports import read_job
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project

WAIT_SECONDS = 20.0
_STOPPED = "It was stopped for an erasure. Upload the file again, without the erased document."


def unread(project: Project) -> QuerySet[Import]:
    """A file may be packed or in any encoding, so each one that is still stored might hold the document."""
    return with_files(project.imports.all())


def await_reading(project: Project) -> None:
    """Workers delete a file once they have read it. One uploaded from now on is a new copy."""
    waiting = unread(project).filter(id__in=list(unread(project).values_list("id", flat=True)))
    deadline = time.monotonic() + WAIT_SECONDS
    while ids := list(waiting.values_list("id", flat=True)):
        if time.monotonic() >= deadline:
            raise ConflictError(
                f"Import {ids[0]} is still being read, and its file may hold this document, so nothing was "
                "erased. Try again when it is read, or stop the unread imports (stop_imports=true)."
            )
        time.sleep(0.25)


def stop_reading(project: Project, only: Import | None = None, cause: str = _STOPPED) -> None:
    """Delete the unread files. The documents that were read from them stay. Call it outside a transaction."""
    for job in Job.objects.filter(upload__in=[only] if only else unread(project), kind="read"):
        with transaction.atomic():
            # This waits for a batch under way, and the worker's next one finds its job gone.
            if Job.objects.filter(id=job.id).delete()[0]:
                read_job.give_up(job, cause)
    if only:
        _stop_ocr(only)


@transaction.atomic
def _stop_ocr(upload: Import) -> None:
    upload.jobs.filter(kind="scan").delete()
    delete_originals(waiting_originals(upload=upload))
