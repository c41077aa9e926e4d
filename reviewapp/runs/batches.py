"""Cutting documents into jobs: for an import, a re-run, or another try."""

from collections.abc import Iterator, Mapping

from django.db import transaction

from extraction.engines import engine_class
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document, Import
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.operations.ledger import add_jobs, try_again
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project

# A job takes a second or so, so that other imports get their turn and a crash repeats little.
MOST_DOCUMENTS = 250
QUICK_CHARACTERS = 400_000
MODEL_CHARACTERS = 10_000


def schedule(
    project: Project,
    sizes: Mapping[int, int],
    *,
    engines: bool,
    upload: Import | None = None,
    turn: int = 0,
    sparing: bool = False,
) -> None:
    """`sizes` gives each document's characters. Without `engines`, the jobs store what documents brought.

    With `sparing`, they leave alone each document of which a reviewer holds an item.
    """
    if not sizes:
        return
    names = set(project.engines) if engines else set()
    remote = any(engine_class(name).remote for name in names)
    budget = 0 if remote else MODEL_CHARACTERS if names - {"rules"} else QUICK_CHARACTERS
    jobs = []
    for ids in groups(sizes, budget):
        payload = {"documents": ids, "engines": engines} | ({"sparing": True} if sparing else {})
        lane = "io" if remote else "work"
        jobs.append(
            Job(project=project, upload=upload, kind="process", payload=payload, lane=lane, turn=turn)
        )
        turn += len(ids)
    add_jobs(jobs)


def groups(sizes: Mapping[int, int], budget: int, most: int = MOST_DOCUMENTS) -> Iterator[list[int]]:
    ids: list[int] = []
    total = 0
    for document_id, size in sizes.items():
        if ids and (total + size > budget or len(ids) == most):
            yield ids
            ids, total = [], 0
        ids.append(document_id)
        total += size
    if ids:
        yield ids


@transaction.atomic
def start_rerun(*, project: Project, user: User) -> int:
    """Run the project's engines, as they are set up now, on every document. Gives how many that is."""
    idle = documents_of(project).filter(state=Document.State.DONE)
    sizes = dict(idle.order_by("id").select_for_update(no_key=True).values_list("id", "length"))
    idle.filter(id__among=sizes).update(state=Document.State.PENDING)
    schedule(project, sizes, engines=True)
    count = len(sizes) + _requeue_failed(project)
    chain.append(project, "run.requested", actor=user.username, data={"documents": count})
    return count


@transaction.atomic
def retry_failed(*, project: Project, user: User) -> int:
    """Give the documents that were set aside another try. Gives how many there are."""
    count = _requeue_failed(project)
    chain.append(project, "run.retried", actor=user.username, data={"documents": count})
    return count


def _requeue_failed(project: Project) -> int:
    failed = list(project.jobs.filter(state=Job.State.FAILED))
    locked = lock_documents(project, [one for job in failed for one in job.payload.get("documents", ())])
    try_again(project.jobs.filter(id__in=[job.id for job in failed]))
    aside = Document.objects.filter(id__in=locked, state=Document.State.FAILED)
    return aside.update(state=Document.State.PENDING, failure="")
