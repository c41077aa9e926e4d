"""Removing documents, and restoring or erasing what a removal took."""

from collections import Counter
from collections.abc import Collection

from django.db.models import Count, QuerySet
from django.http import Http404
from django.utils import timezone

from extraction.errors import InputError
from extraction.labels import Label
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document, Import
from reviewapp.documents.texts import documents_of, lock_stored, stored_documents
from reviewapp.errors import ConflictError
from reviewapp.imports import unread_files
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project
from reviewapp.projects.setup import save_label
from reviewapp.removal import label_changes
from reviewapp.removal.erasing import erase_locked
from reviewapp.removal.impacts import Impact, impact_on, refuse_if_held
from reviewapp.removal.models import Removal
from reviewapp.removal.shelves import shelve_documents, unshelve

REMOVE, RESTORE, ERASE = "documents.remove", "removal.restore", "removal.erase"


def removals_of(project: Project) -> QuerySet[Removal]:
    """Each with the number of `documents` that it still holds something of."""
    removals = project.removals.select_related("operation__owner", "upload")
    return removals.defer("operation__arguments").annotate(documents=Count("shelves"))


def find_removal(project: Project, removal_id: int) -> Removal:
    if removal := removals_of(project).filter(id=removal_id).first():
        return removal
    raise Http404("The project has no such removal.")


def shelved(removal: Removal) -> QuerySet[Document]:
    return stored_documents(removal.project).filter(id__in=removal.shelves.values("document"))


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
        refuse_if_held(project, shelved(removal))
    return lifecycle.start(kind, project=project, user=user, arguments={"removal": removal.id}, key=key)


def remove(work: Work, documents: QuerySet[Document], upload: Import | None = None) -> Counter[str]:
    """The operation's removal is made with its first documents, so a cancelled one can be restored too."""
    kind = Removal.Kind.IMPORT if upload else Removal.Kind.DOCUMENTS

    def shelve(locked: dict[int, Document]) -> Counter[str]:
        refuse_if_held(work.project, Document.objects.filter(id__among=locked))
        removal, _ = work.project.removals.get_or_create(operation=work.operation, kind=kind, upload=upload)
        return shelve_documents(removal, work.user, locked)

    return work.over_documents(documents, shelve, name="removed")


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
    operation.result = dict(shelve_documents(removal, upload.created_by, documents)) | {"removal": removal.id}
    operation.save(update_fields=["result"])


def restore(work: Work, removal: Removal) -> Counter[str]:
    project = work.project
    work.wait_for(lifecycle.running(project, *label_changes.KINDS))
    if "labels" not in work.checkpoint:
        with work.step():
            work.checkpoint["labels"] = _restore_labels(work, removal)

    def put_back(locked: dict[int, Document]) -> Counter[str]:
        project.refresh_from_db(fields=["policy"])
        return unshelve(project, removal, work.user, locked)

    counts = work.over_documents(shelved(removal), put_back, lock=lock_stored)
    with work.step():
        if not counts["left"]:
            Removal.objects.filter(id=removal.id).update(state=Removal.State.RESTORED, labels=[])
        if counts["documents"]:
            Import.objects.filter(id=removal.upload_id or 0).update(taken_back_at=None)
        data = {"removal": removal.id, **counts}
        chain.append(project, "removal.restored", actor=work.user.username, data=data)
    return counts


def _restore_labels(work: Work, removal: Removal) -> int:
    labels = [
        Label(**kept | {name: tuple(kept[name]) for name in ("patterns", "terms")}) for kept in removal.labels
    ]
    work.project.renamings.filter(id=removal.operation.checkpoint.get("renaming", 0)).delete()
    missing = [label for label in labels if not work.project.labels.filter(name=label.name).exists()]
    for label in missing:
        save_label(project=work.project, user=work.user, label=label)
    return len(missing)


def erase(work: Work, removal: Removal) -> Counter[str]:
    work.wait_for(unread_files.unread(work.project).filter(created_at__lt=work.operation.created_at))
    counts = erase_all(work, shelved(removal))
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
