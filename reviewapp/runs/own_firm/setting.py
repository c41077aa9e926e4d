"""What a project was told and has noticed of its own firm, and reading invoices again when that changes."""

import re
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from extraction.engines.base import Engine
from extraction.engines.invoices import InvoiceEngine
from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.operations import following
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project
from reviewapp.projects.setup import update_project
from reviewapp.review.models import Answer, NoticedFirm
from reviewapp.runs.batches import schedule

ENGINE = InvoiceEngine.name
NOTICE = "own_firm"  # The kind of job that follows the trail.
SELLER, TAX_ID = "seller", "tax_id"  # The engine fills fields of these names, in any case.
MOST_NAMES, LONGEST_NAME = 100, 200


def names_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(name.split()) for name in re.split(r"[;\n]", text)))))


def told(project: Project) -> list[str]:
    return names_in(project.engines.get(ENGINE, {}).get("us", ""))


def noticed(project: Project) -> list[str]:
    return list(NoticedFirm.objects.filter(project=project).order_by("id").values_list("words", flat=True))


def with_noticed(project: Project, engine: Engine) -> Engine:
    """They are not among its settings, so it stays the same source, and no run stores them."""
    assert isinstance(engine, InvoiceEngine)
    engine.noticed = tuple(noticed(project))
    return engine


def notice_after_the_last(project: Project) -> None:
    """Call it as a job of documents ends. Should another end at the same time, the watcher catches up."""
    if (
        ENGINE in project.engines
        and not project.jobs.filter(kind="process").exclude(state=Job.State.FAILED).exists()
    ):
        following.call(project, NOTICE)


@transaction.atomic
def tell(*, project: Project, user: User, names: Sequence[str]) -> int:
    """Set the firm's names and tax numbers. Gives the number of documents that are then read again."""
    Project.objects.select_for_update(no_key=True).only("id").get(id=project.id)
    project.refresh_from_db()
    names = names_in("\n".join(names))
    if ENGINE not in project.engines:
        raise InputError("Only a project that uses the engine invoices has its own firm.")
    if len(names) > MOST_NAMES or not all(len(name) <= LONGEST_NAME and name.isprintable() for name in names):
        raise InputError(
            f"Give up to {MOST_NAMES} names and numbers, of up to {LONGEST_NAME} printable characters."
        )
    if names == told(project):
        return 0
    dropped = [name for name in told(project) if name not in names]
    cells = _waiting_parties(project) | parties_among(project, names) | parties_beside(project, dropped)
    chosen = with_party(project, cells)
    sizes = dict(chosen.select_for_update(no_key=True).values_list("id", "length"))
    Document.objects.filter(id__among=sizes).update(state=Document.State.PENDING)
    schedule(project, sizes, engines=True)
    options = project.engines[ENGINE] | {"us": "; ".join(names)}
    if not names:
        del options["us"]
    update_project(project=project, user=user, engines=project.engines | {ENGINE: options})
    return len(sizes)


def party_cells(project: Project) -> QuerySet[Answer]:
    """The sellers and their tax numbers."""
    fields = project.labels.filter(Q(name__iexact=SELLER) | Q(name__iexact=TAX_ID))
    return Answer.objects.filter(project=project, label__in=list(fields.values_list("name", flat=True)))


def _undecided_parties(project: Project) -> QuerySet[Answer]:
    statuses = (Answer.Status.NEEDS_REVIEW, Answer.Status.AUTO_ACCEPTED)
    return party_cells(project).filter(status__in=statuses, settled=Answer.Settled.NO)


def _waiting_parties(project: Project) -> QuerySet[Answer]:
    return _undecided_parties(project).filter(status=Answer.Status.NEEDS_REVIEW)


def parties_among(project: Project, names: Sequence[str]) -> QuerySet[Answer]:
    """Those that nobody has decided, and that are one of these names or numbers."""
    from extraction.engines.invoices.noticing import among

    cells = _undecided_parties(project)
    values = cells.values_list("value", flat=True).distinct() if names else ()
    return cells.filter(value__in=among(filter(None, values), names))


def parties_beside(project: Project, names: Sequence[str]) -> QuerySet[Answer]:
    """Those that nobody has decided, on invoices that print one of these with any spaces and marks."""
    spellings = "|".join(filter(None, (r"\W*".join(filter(str.isalnum, name)) for name in names)))
    cells = _undecided_parties(project)
    return (
        cells.filter(document__in=documents_of(project).filter(text__iregex=spellings))
        if spellings
        else cells.none()
    )


def with_party(project: Project, cells: QuerySet[Answer]) -> QuerySet[Document]:
    done = documents_of(project).filter(state=Document.State.DONE)
    return done.filter(id__in=cells.values("document")).order_by("id")
