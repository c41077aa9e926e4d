"""Taking an import back.

The documents that no other import brought are removed. In the others, its predictions or ground truth no
longer count, and what they had replaced comes back. Nothing is deleted, so all of it can be restored.
"""

from collections import Counter
from dataclasses import asdict, dataclass

from django.db.models import QuerySet
from django.db.models.functions import Now

from extraction.labels import Label
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document, Import
from reviewapp.documents.texts import documents_of
from reviewapp.errors import ConflictError
from reviewapp.imports import unread_files
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Job, Operation
from reviewapp.operations.work import Work
from reviewapp.projects.counts import counts
from reviewapp.removal import removals, sight
from reviewapp.removal.impacts import Impact, hold_on, impact_on, refuse_if_held
from reviewapp.removal.models import Removal
from reviewapp.review.models import Span

TAKE_BACK = "import.take_back"
_ALREADY = "That import has already been taken back."
_LIVE = [status for status in Span.Status.values if status != Span.Status.RETIRED]


@dataclass(frozen=True)
class ImportImpact(Impact):
    """Its counts are of the documents that go."""

    staying: int  # Documents that lose only what this import said of them.


def preview(upload: Import) -> ImportImpact:
    _check(upload)
    going = asdict(impact_on(upload.project, _going(upload)))
    going["refusal"] = hold_on(upload.project, _touched(upload))
    return ImportImpact(**going, staying=_staying(upload).count())


def start(*, upload: Import, user: User, key: str | None = None) -> Operation:
    project, arguments = upload.project, {"import_id": upload.id}
    earlier = lifecycle.started_with(key, TAKE_BACK, project=project, user=user)
    if earlier := earlier or lifecycle.running(project, TAKE_BACK).filter(arguments=arguments).first():
        return earlier
    _check(upload)
    refuse_if_held(project, _touched(upload))
    return lifecycle.start(TAKE_BACK, project=project, user=user, arguments=arguments, key=key)


def _check(upload: Import) -> None:
    if upload.taken_back_at:
        raise ConflictError(_ALREADY)


def _touched(upload: Import) -> QuerySet[Document]:
    return documents_of(upload.project).filter(sight.touched_by(upload))


def _going(upload: Import) -> QuerySet[Document]:
    return _touched(upload).filter(~sight.is_claimed(besides=upload))


def _staying(upload: Import) -> QuerySet[Document]:
    return _touched(upload).filter(sight.is_claimed(besides=upload))


def take_back(work: Work, upload: Import) -> Counter[str]:
    project = work.project
    unread_files.stop_reading(project, upload, "It was stopped, and taken back.")
    if "removal" not in work.checkpoint:
        with work.step(binding=True):
            refuse_if_held(project, _touched(upload))
            if not Import.objects.filter(id=upload.id, taken_back_at=None).update(taken_back_at=Now()):
                raise ConflictError(_ALREADY)
            made = project.removals.create(operation=work.operation, kind=Removal.Kind.IMPORT, upload=upload)
            work.checkpoint["removal"] = made.id
    removal = removals.find_removal(project, work.checkpoint["removal"])
    totals = work.over_documents(
        _touched(upload), lambda locked: sight.follow_marks(removal, work.user, locked)
    )
    if "labels" not in work.checkpoint:
        with work.step():
            upload.jobs.filter(state=Job.State.FAILED).delete()
            work.checkpoint["labels"] = _drop_labels(work, upload)
            data = {"import": upload.id, "labels": work.checkpoint["labels"], **totals}
            chain.append(project, "import.taken_back", actor=work.user.username, data=data)
    return totals


def _drop_labels(work: Work, upload: Import) -> list[str]:
    """Those that the import added, unless a span has one or an admin has worked on it."""
    project = work.project
    used = counts(project.id).by_label("span", *_LIVE)
    added = (label.spec for label in project.labels.filter(name__in=upload.added_labels))
    spare = [label for label in added if not used[label.name] and label == Label.named(label.name)]
    names = [label.name for label in spare]
    if not project.labels.exclude(name__in=names).exists():
        return []
    project.labels.filter(name__in=names).delete()
    Removal.objects.filter(operation=work.operation).update(labels=[asdict(label) for label in spare])
    return names
