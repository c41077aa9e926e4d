"""Reaching a stored document without loading all of its text."""

from collections.abc import Collection

from django.db.models import Model, QuerySet
from django.http import Http404

from reviewapp.db.rows import Columns, query
from reviewapp.documents.models import ABSENT, Document
from reviewapp.projects.models import Project

_BULKY = ("text", "meta", "doubts", "omissions", "e_invoice")
_DOCUMENT = Columns(Document, "d", without=_BULKY)
_LOCK_OWNER = f"""
SELECT {_DOCUMENT} FROM documents_document d WHERE id = (SELECT document_id FROM {{table}} WHERE id = %s)
FOR NO KEY UPDATE
"""


def documents_of(project: Project) -> QuerySet[Document]:
    return Document.objects.filter(project=project).exclude(state__in=ABSENT).defer(*_BULKY)


def stored_documents(project: Project) -> QuerySet[Document]:
    """The same, with those that were removed and not erased."""
    return Document.objects.filter(project=project).exclude(state=Document.State.ERASED).defer(*_BULKY)


def lock_stored(project: Project, ids: Collection[int]) -> dict[int, Document]:
    locked = stored_documents(project).filter(id__among=ids).order_by("id").select_for_update(no_key=True)
    return {document.id: document for document in locked}


def lock_documents(project: Project, ids: Collection[int]) -> dict[int, Document]:
    """Lock in id order, so that two writers cannot deadlock. Erased documents are left out."""
    locked = documents_of(project).filter(id__among=ids).order_by("id").select_for_update(no_key=True)
    return {document.id: document for document in locked}


def lock_document(project: Project, document_id: int) -> Document:
    """Not by `lock_documents`: an id from an address may be too large for an array of ids."""
    for document in documents_of(project).filter(id=document_id).select_for_update(no_key=True):
        return document
    raise Http404("The document has been removed or erased, or never existed.")


def lock_document_of(project: Project, model: type[Model], row_id: int) -> Document:
    """The document to which an answer or an item belongs."""
    for row in query(_LOCK_OWNER.format(table=model._meta.db_table), row_id):
        document = _DOCUMENT.load(list(row))
        if document.project_id == project.id and document.state not in ABSENT:
            return document
    raise Http404(
        f"The project has no such {model._meta.verbose_name}, or its document was removed or erased."
    )


def excerpt(document_id: int, start: int, end: int) -> str:
    """`text[start:end]`. Postgres counts code points too."""
    statement = "SELECT substr(text, %s, %s) FROM documents_document WHERE id = %s"
    return str(query(statement, start + 1, max(end - start, 0), document_id)[0][0])


def document_numbered(project: Project, document_id: int) -> Document:
    if document := documents_of(project).filter(id=document_id).first():
        return document
    raise Http404("The document has been removed or erased, or never existed.")


def document_named(project: Project, name: str) -> Document:
    """By the user's own id."""
    if "\0" not in name and (document := documents_of(project).filter(name=name).first()):
        return document
    raise Http404("The project has no document with that id.")
