"""What imports keep of a document: the uploaded file until it is read, its name, and notes on its lines."""

import re
import time
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Q, QuerySet

from reviewapp.documents.models import Chunk, Document, Import, Problem
from reviewapp.errors import ConflictError
from reviewapp.imports import read_job
from reviewapp.projects.models import Project
from reviewapp.runs.models import Job

ERASED = "[erased]"
WAIT_SECONDS = 20.0
_QUOTATION = re.compile(r"""(?<!\w)(?:"([^"]{6,})"|“([^”]{6,})”|'([^']{6,})')""")


def unread(project: Project) -> QuerySet[Import]:
    """A file may be packed or in any encoding, so each one that is still stored might hold the document."""
    return project.imports.filter(id__in=Chunk.objects.values("upload"))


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


def stop_reading(project: Project) -> None:
    """Delete the unread files. The documents that were read from them stay. Call it outside a transaction."""
    cause = "It was stopped for an erasure. Upload the file again, without the erased document."
    for job in Job.objects.filter(upload__in=unread(project), kind="read"):
        with transaction.atomic():
            # This waits for a batch under way, and the worker's next one finds its job gone.
            if Job.objects.filter(id=job.id).delete()[0]:
                read_job.give_up(job, cause)


def forget(document: Document) -> None:
    """Call it while the document still has its name, text and submissions."""
    name = document.name
    imports = Import.objects.filter(project=document.project_id)
    own = {document.upload_id, *document.submissions.values_list("upload", flat=True)}
    others = Document.objects.exclude(id=document.id).exclude(state=Document.State.ERASED)
    said = f"{name}\n{document.meta}\n{document.text}"
    for upload in imports.filter(Q(id__in=own) | Q(name__contains=name)).order_by("id"):
        # A file of many documents keeps its name, unless it is named for this one.
        alone = upload.id in own and not others.filter(upload=upload).exists()
        if alone or _is_named(upload.name, name):
            for problem in upload.problems.filter(source__startswith=upload.name):
                problem.source = ERASED
                problem.save(update_fields=["source"])
            upload.name, upload.failure = ERASED, upload.failure.replace(upload.name, ERASED)
        upload.failure = _without(upload.failure, said)
        upload.save(update_fields=["name", "failure"])
    problems = Problem.objects.filter(upload__in=imports)
    for problem in problems.filter(Q(source__contains=name) | Q(message__regex="[\"“']")).iterator():
        source = ERASED if _is_named(problem.source, name) else problem.source
        message = _without(problem.message, said)
        if (source, message) != (problem.source, problem.message):
            problems.filter(id=problem.id).update(source=source, message=message)


def _is_named(path: str, name: str) -> bool:
    """Whether a file, perhaps inside an archive, is named for a document."""
    stem = path.removesuffix(PurePosixPath(path).suffix)
    pattern = rf"(?:^|[/:] ?){re.escape(name)}\Z"
    return bool(re.search(pattern, path) or re.search(pattern, stem)) or (len(name) >= 8 and name in path)


def _without(message: str, said: str) -> str:
    def blank(quotation: re.Match[str]) -> str:
        words = quotation[quotation.lastindex or 0].strip("….")
        return ERASED if words in said else quotation[0]

    return _QUOTATION.sub(blank, message)
