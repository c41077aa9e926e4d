"""Erasing a document: its text and every quotation of it. Offsets, labels, decisions and the trail stay."""

import json
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.http import Http404

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.erasers import Erasing, erasers
from reviewapp.documents.models import ABSENT, Document
from reviewapp.documents.texts import documents_of, lock_stored, stored_documents
from reviewapp.errors import ConflictError
from reviewapp.imports import unread_files
from reviewapp.projects.models import Project
from reviewapp.removal.holds import require_no_hold
from reviewapp.runtime import upgrade_backups


def find_document(project: Project, **lookup: Any) -> Document:
    try:
        return documents_of(project).get(**lookup)
    except Document.DoesNotExist:
        raise Http404("The project has no such document. It may have been erased.") from None


def find_to_erase(project: Project, name: str) -> Document:
    """By the user's own id, even if it was removed."""
    named = stored_documents(project).filter(name=name).order_by("id")
    return named.exclude(state__in=ABSENT).first() or named.last() or find_document(project, name=name)


def attachments_of(project: Project, documents: Sequence[Document]) -> list[int]:
    """What came with these emails, at any depth. Each names its email, and begins with that id."""
    inside = Q(*(("name__startswith", f"{document.name}/") for document in documents), _connector=Q.OR)
    candidates = stored_documents(project).filter(inside, meta__contains='"parent"')
    emails, found = {document.name for document in documents}, []
    for row_id, meta in candidates.values_list("id", "meta"):
        parent = json.loads(meta).get("parent")
        if isinstance(parent, str) and any(f"{parent}/".startswith(f"{email}/") for email in emails):
            found.append(row_id)
    return found


def erase(*, project: Project, user: User, document: Document, stop_imports: bool = False) -> int:
    """Its attachments and removed documents of its id go with it. Gives the number of the event."""
    require_no_hold(project, document)  # Before any import is stopped for nothing.
    if stop_imports:
        unread_files.stop_reading(project)
    unread_files.await_reading(project)
    with transaction.atomic():
        removed = stored_documents(project).filter(name=document.name, state=Document.State.REMOVED)
        locked = lock_stored(project, [document.id, *removed.values_list("id", flat=True)])
        if document.id not in locked:
            raise Http404("The document has been erased.")
        return erase_locked(project, user, list(locked.values()))


def erase_locked(project: Project, user: User, documents: Sequence[Document]) -> int:
    """Erase these and their attachments, in the transaction that locked them. Gives the number of its event.

    Every writer takes a document's lock and then finds it gone, so no running job writes text back.
    """
    attached = lock_stored(project, attachments_of(project, documents))
    current = Project.objects.select_for_update(no_key=True).get(id=project.id)
    for document in documents:
        require_no_hold(current, document)
    if any(attachment.legal_hold for attachment in attached.values()):
        raise ConflictError(
            "An attachment is under a legal hold, so nothing was erased. An admin can release it."
        )
    ids = {*attached, *(document.id for document in documents)}
    whole = Document.objects.filter(id__among=ids).order_by("id")
    erasing = Erasing(project, user, list(whole))
    for erase_own in erasers():
        erase_own(erasing)
    upgrade_backups.delete_all()  # Before the commit, so that no crash leaves one behind.
    for call in erasing.afterwards:
        call()
    return chain.append(
        project, "document.erased", actor=user.username, documents=erasing.ids, answers=erasing.answers
    )
