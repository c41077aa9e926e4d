"""Erasure and legal holds."""

from typing import Any

from ninja import Field, Router, Schema

from reviewapp.api import documents
from reviewapp.documents.texts import documents_of, stored_documents
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for
from reviewapp.removal.erasing import erase, find_document, find_to_erase
from reviewapp.removal.holds import set_hold

router = Router()


class Erasure(Schema):
    erased: bool
    event: int = Field(description="The event of the trail that records it.")
    copies: list[str] = Field(
        description="The ids under which the same text is still stored, removed or not."
    )


class Hold(Schema):
    held: bool


class Holds(Schema):
    project: bool
    documents: list[str]


# Django routes by path alone, so every method on one path has to be on one router.
@documents.router.delete("/projects/{slug}/documents/{text:id}", response=Erasure, tags=["erasure"])
def erase_document(request: Request, slug: str, id: str, stop_imports: bool = False) -> Any:
    """Erase a document's text and all that quotes it, before replying. It cannot be undone.

    A legal hold gives 409. So does an uploaded file that is still unread after 20 seconds, since it may hold
    the document; `stop_imports` deletes such files instead.
    """
    project = project_for(request.user, MANAGE, slug=slug, archived=True)
    document = find_to_erase(project, id)
    event = erase(project=project, user=request.user, document=document, stop_imports=stop_imports)
    copies = stored_documents(project).filter(digest=document.digest).order_by("id")
    return {"erased": True, "event": event, "copies": list(copies.values_list("name", flat=True)[:100])}


@router.get("/projects/{slug}/holds", response=Holds)
def list_holds(request: Request, slug: str) -> Any:
    project = project_for(request.user, AUDIT, slug=slug)
    held = documents_of(project).filter(legal_hold=True).order_by("id")
    return {"project": project.legal_hold, "documents": list(held.values_list("name", flat=True))}


@router.put("/projects/{slug}/holds", response=Hold)
def hold_project(request: Request, slug: str, hold: Hold) -> Any:
    """Place or release a legal hold on the whole project. Holds on its documents are not changed."""
    set_hold(
        project=project_for(request.user, MANAGE, slug=slug, archived=True), user=request.user, held=hold.held
    )
    return hold


@router.put("/projects/{slug}/holds/{text:id}", response=Hold)
def hold_document(request: Request, slug: str, id: str, hold: Hold) -> Any:
    """Place or release a legal hold on one document."""
    project = project_for(request.user, MANAGE, slug=slug, archived=True)
    document = find_document(project, name=id)
    set_hold(project=project, user=request.user, held=hold.held, document_id=document.id)
    return hold
