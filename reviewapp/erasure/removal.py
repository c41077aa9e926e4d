"""Erasing a document: its text and every quotation of it. Offsets, labels, decisions and the trail stay."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.http import Http404

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.erasers import Erasing, erasers
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of, lock_document
from reviewapp.erasure.holds import require_no_hold
from reviewapp.imports import unread_files
from reviewapp.projects.models import Project


def find_document(project: Project, **lookup: Any) -> Document:
    try:
        return documents_of(project).get(**lookup)
    except Document.DoesNotExist:
        raise Http404("The project has no such document. It may have been erased.") from None


def erase(*, project: Project, user: User, document: Document, stop_imports: bool = False) -> int:
    """Give the number of the event that records the erasure."""
    require_no_hold(project, document)  # Before any import is stopped for nothing.
    if stop_imports:
        unread_files.stop_reading(project)
    unread_files.await_reading(project)
    with transaction.atomic():
        return erase_locked(project, user, [lock_document(project, document.id)])


def erase_locked(project: Project, user: User, documents: Sequence[Document]) -> int:
    """Call it in the transaction that locked the documents. Gives the number of its event.

    Every writer takes a document's lock and then finds it gone, so no running job writes text back.
    """
    current = Project.objects.select_for_update(no_key=True).get(id=project.id)
    for document in documents:
        require_no_hold(current, document)
    whole = Document.objects.filter(id__among=[document.id for document in documents]).order_by("id")
    erasing = Erasing(project, user, list(whole))
    for erase_own in erasers():
        erase_own(erasing)
    for call in erasing.afterwards:
        call()
    return chain.append(
        project, "document.erased", actor=user.username, documents=erasing.ids, spans=erasing.spans
    )
