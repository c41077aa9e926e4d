"""Removing documents, and restoring or erasing what a removal took."""

from collections import Counter
from collections.abc import Collection

from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from extraction.errors import InputError
from extraction.labels import Label
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document, Import, Submission
from reviewapp.documents.texts import documents_of, lock_stored, stored_documents
from reviewapp.errors import ConflictError
from reviewapp.imports import unread_files
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project
from reviewapp.projects.setup import save_label
from reviewapp.removal import label_changes, sight
from reviewapp.removal.erasing import erase_locked
from reviewapp.removal.impacts import Impact, impact_on, refuse_if_held
from reviewapp.removal.models import Mark, Removal
from reviewapp.review.models import Answer

REMOVE, RESTORE, ERASE = "documents.remove", label_changes.RESTORE, "removal.erase"


def removals_of(project: Project) -> QuerySet[Removal]:
    return project.removals.select_related("operation__owner", "upload", "project")


def find_removal(project: Project, removal_id: int) -> Removal:
    if removal := removals_of(project).filter(id=removal_id).first():
        return removal
    raise Http404("The project has no such removal.")


def held_by(removal: Removal) -> QuerySet[Document]:
    """The documents that it keeps out of sight or, for a label, of which it keeps something."""
    stored = stored_documents(removal.project)
    if removal.kind == Removal.Kind.LABEL:
        marked = Answer.objects.filter(project=removal.project, removal_id=removal.id)
        return stored.filter(id__in=marked.exclude(overridden="").values("document"))
    held = Q(id__in=removal.marks.values("document"))
    if removal.upload and removal.upload.taken_back_at and removal.state == Removal.State.REMOVED:
        held |= sight.brought_by(removal.upload) & ~sight.is_claimed()
    return stored.filter(held)


def preview(project: Project, ids: Collection[int]) -> Impact:
    return impact_on(project, documents_of(project).filter(id__among=ids))


def start_removing(
    *, project: Project, user: User, ids: Collection[int], key: str | None = None
) -> Operation:
    if earlier := lifecycle.started_with(key, REMOVE, project=project, user=user):
        return earlier
    documents = documents_of(project).filter(id__among=ids)
    if not documents.exists():
        raise InputError("Choose at least one document that is still in the project.")
    refuse_if_held(project, documents)
    return lifecycle.start(REMOVE, project=project, user=user, arguments={"ids": sorted(ids)}, key=key)


def start_on(kind: str, *, removal: Removal, user: User, key: str | None = None) -> Operation:
    """`kind` is RESTORE or ERASE."""
    project = removal.project
    if earlier := lifecycle.started_with(key, kind, project=project, user=user):
        return earlier
    if removal.operation.running:
        raise ConflictError("The removal is still under way. Wait for it, or cancel it first.")
    if removal.state != Removal.State.REMOVED:
        raise ConflictError(f"What it removed has already been {removal.state}.")
    if kind == ERASE and removal.kind == Removal.Kind.LABEL:
        raise InputError("Only documents are erased. A removed label's spans are already out of the records.")
    if kind == ERASE:
        refuse_if_held(project, held_by(removal))
    return lifecycle.start(kind, project=project, user=user, arguments={"removal": removal.id}, key=key)


def remove(work: Work, documents: QuerySet[Document]) -> Counter[str]:
    """The operation's removal is made with its first documents, so a cancelled one can be restored too."""

    def mark(locked: dict[int, Document]) -> Counter[str]:
        refuse_if_held(work.project, Document.objects.filter(id__among=locked))
        removal, _ = work.project.removals.get_or_create(
            operation=work.operation, kind=Removal.Kind.DOCUMENTS
        )
        return _mark(removal, work.user, locked)

    return work.over_documents(documents, mark, name="removed")


def _mark(removal: Removal, user: User, documents: dict[int, Document]) -> Counter[str]:
    Mark.objects.bulk_create(Mark(removal=removal, document_id=id) for id in documents)
    return sight.follow_marks(removal, user, documents)


def make_way(upload: Import, documents: dict[int, Document]) -> None:
    """Remove locked documents that an import replaces. They are listed with every other removal."""
    operation = upload.project.operations.create(
        owner=upload.created_by,
        kind=REMOVE,
        arguments={"ids": sorted(documents)},
        state=Operation.State.DONE,
        ended_at=timezone.now(),
    )
    removal = upload.project.removals.create(operation=operation, kind=Removal.Kind.DOCUMENTS)
    counts = _mark(removal, upload.created_by, documents)
    operation.result = {"documents": counts["documents"], "spans": counts["spans"], "removal": removal.id}
    operation.save(update_fields=["result"])


def restore(work: Work, removal: Removal) -> Counter[str]:
    project, upload = work.project, removal.upload
    earlier = lifecycle.running(project, *label_changes.KINDS, RESTORE).filter(id__lt=work.operation.id)
    work.wait_for(earlier)
    if "labels" not in work.checkpoint:
        with work.step(binding=bool(upload) or removal.kind == Removal.Kind.LABEL):
            if not project.removals.filter(id=removal.id, state=Removal.State.REMOVED).exists():
                raise ConflictError("What it removed has been restored or erased meanwhile.")
            work.checkpoint["labels"] = _restore_labels(work, removal)
            Import.objects.filter(id=removal.upload_id or 0).update(taken_back_at=None)
    if upload:
        upload.taken_back_at = None

    def put_back(locked: dict[int, Document]) -> Counter[str]:
        if removal.kind == Removal.Kind.LABEL:
            return sight.show_label(removal, work.user, locked)
        removal.marks.filter(document__among=locked).delete()
        counts = sight.follow_marks(removal, work.user, locked)
        counts["covered"] = (
            sum(own.state == Document.State.REMOVED for own in locked.values()) - counts["left"]
        )
        return counts

    counts = work.over_documents(_reach(removal), put_back, lock=lock_stored)
    with work.step():
        if not counts["left"]:
            Removal.objects.filter(id=removal.id).update(state=Removal.State.RESTORED, labels=[])
        data = {"removal": removal.id, **counts}
        chain.append(project, "removal.restored", actor=work.user.username, data=data)
    return counts


def _reach(removal: Removal) -> QuerySet[Document]:
    """The documents in which restoring it may change something."""
    stored = stored_documents(removal.project)
    if removal.kind == Removal.Kind.LABEL:
        marked = Answer.objects.filter(project=removal.project, removal_id=removal.id).values("document")
        return stored.filter(
            Q(id__in=marked) | Q(id__in=Submission.objects.filter(truth=True).values("document"))
        )
    return stored.filter(
        Q(id__in=removal.marks.values("document"))
        | (sight.touched_by(removal.upload) if removal.upload else Q())
    )


def _restore_labels(work: Work, removal: Removal) -> int:
    labels = [
        Label(**kept | {name: tuple(kept.get(name, ())) for name in ("patterns", "terms", "choices")})
        for kept in removal.labels
    ]
    work.project.renamings.filter(id=removal.operation.checkpoint.get("renaming", 0)).delete()
    missing = [label for label in labels if not work.project.labels.filter(name=label.name).exists()]
    for label in missing:
        save_label(project=work.project, user=work.user, label=label)
    return len(missing)


def erase(work: Work, removal: Removal) -> Counter[str]:
    work.wait_for(unread_files.unread(work.project).filter(created_at__lt=work.operation.created_at))
    counts = erase_all(work, held_by(removal))
    with work.step():
        Removal.objects.filter(id=removal.id).update(state=Removal.State.ERASED, labels=[])
    return counts


def erase_all(work: Work, documents: QuerySet[Document]) -> Counter[str]:
    def erase_batch(locked: dict[int, Document]) -> Counter[str]:
        # One that was restored meanwhile is no longer meant.
        meant = [locked[id] for id in documents.filter(id__among=locked).values_list("id", flat=True)]
        if meant:
            erase_locked(work.project, work.user, meant)
        return Counter(documents=len(meant))

    return work.over_documents(documents, erase_batch, size=250, lock=lock_stored, name="erased")
