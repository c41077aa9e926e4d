"""Putting mistakes right. With `preview=true`, a route changes nothing and says what it would touch."""

from datetime import datetime
from typing import Any, Literal

from django.http import Http404
from ninja import Field, Query, Router, Schema

from reviewapp.api import imports, projects
from reviewapp.api.list_schemas import Paged, Paging
from reviewapp.api.operations import STARTS, OperationStarted, accepted, key_of
from reviewapp.api.schemas import Body, Id
from reviewapp.db.tables import storable
from reviewapp.documents.models import Import
from reviewapp.documents.texts import documents_of
from reviewapp.operations.lifecycle import started_with
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for, project_owning
from reviewapp.removal import endings, label_changes, removals, reversals
from reviewapp.removal.impacts import impact_on

router = Router()


class ImpactOut(Schema):
    documents: int
    spans: int
    records: int
    truth: int = Field(description="Spans that were imported as ground truth.")
    decisions: dict[str, int] = Field(description="By person, the answers that stand.")
    datasets: list[str] = Field(description="The frozen versions that hold any of the documents.")
    staying: int = Field(0, description="Documents that stay, and lose only what an import said of them.")
    refusal: str = Field(description="The legal hold that forbids it, or empty.")


class NewName(Body):
    name: str


class Selection(Body):
    documents: list[str] = Field(description="Your own ids.")


class Archival(Body):
    archived: bool


class RemovalOut(Schema):
    id: int
    kind: Literal["documents", "import", "label"]
    state: Literal["removed", "restored", "erased"]
    documents: int = Field(description="Those of which it still holds something.")
    labels: list[str]
    import_id: int | None = Field(alias="upload_id")
    operation: int = Field(alias="operation_id")
    created_at: datetime = Field(alias="operation.created_at")

    @staticmethod
    def resolve_documents(removal: Any) -> int:
        return removals.held_by(removal).count()

    @staticmethod
    def resolve_labels(removal: Any) -> list[str]:
        return [label["name"] for label in removal.labels]


class RemovalPage(Paged):
    results: list[RemovalOut]


_PREVIEWED: dict[str, Any] = {
    "response": {200: ImpactOut, 202: OperationStarted},
    "openapi_extra": STARTS,
    "tags": ["mistakes"],
}


# Django routes by path alone, so every method on one path has to be on one router.
@projects.router.patch("/projects/{slug}/labels/{text:name}", **_PREVIEWED)
def rename_label(request: Request, slug: str, name: str, body: NewName, preview: bool = False) -> Any:
    """Renames a label, or merges it into the label that already has the new name."""
    return _change_label(request, slug, name, body.name, preview)


@projects.router.delete("/projects/{slug}/labels/{text:name}", **_PREVIEWED)
def remove_label(request: Request, slug: str, name: str, preview: bool = False) -> Any:
    """Removes a label, and its spans from the records. The result's `removal` can be restored."""
    return _change_label(request, slug, name, None, preview)


def _change_label(request: Request, slug: str, name: str, new: str | None, preview: bool) -> Any:
    project = project_for(request.user, MANAGE, slug=slug)
    if preview:
        return label_changes.preview(project, name, new)
    return accepted(
        label_changes.start(project=project, user=request.user, name=name, new=new, key=key_of(request))
    )


@imports.router.delete("/imports/{import_id}", **_PREVIEWED)
def take_back_import(request: Request, import_id: Id, preview: bool = False) -> Any:
    """Removes the documents that it brought, and what it said of others."""
    upload = project_owning(request.user, MANAGE, Import, import_id).imports.get(id=import_id)
    if preview:
        return reversals.preview(upload)
    return accepted(reversals.start(upload=upload, user=request.user, key=key_of(request)))


@router.post("/projects/{slug}/removals", **_PREVIEWED)
def remove_documents(request: Request, slug: str, body: Selection, preview: bool = False) -> Any:
    """Takes documents out of the project. They are kept until their removal is restored or erased."""
    project, key = project_for(request.user, MANAGE, slug=slug), key_of(request)
    if not preview and (earlier := started_with(key, removals.REMOVE, project=project, user=request.user)):
        return accepted(earlier)
    names = set(map(storable, body.documents))
    found = dict(documents_of(project).filter(name__in=names).values_list("name", "id"))
    if unknown := names - found.keys():
        raise Http404(f"The project has no document {min(unknown)[:100]!r}, so nothing was removed.")
    if preview:
        return removals.preview(project, found.values())
    return accepted(removals.start_removing(project=project, user=request.user, ids=found.values(), key=key))


@router.get("/projects/{slug}/removals", response=RemovalPage)
def list_removals(request: Request, slug: str, query: Query[Paging]) -> Any:
    project = project_for(request.user, AUDIT, slug=slug)
    query.check(request)
    rows, after = query.page(removals.removals_of(project))
    return {"results": rows, "next": after}


@router.post(
    "/projects/{slug}/removals/{removal_id}/restore", response={202: OperationStarted}, openapi_extra=STARTS
)
def restore_removal(request: Request, slug: str, removal_id: Id) -> Any:
    """Puts the documents, the import or the label back, with their spans and decisions."""
    removal = removals.find_removal(project_for(request.user, MANAGE, slug=slug), removal_id)
    return accepted(
        removals.start_on(removals.RESTORE, removal=removal, user=request.user, key=key_of(request))
    )


@router.post("/projects/{slug}/removals/{removal_id}/erase", **_PREVIEWED)
def erase_removal(request: Request, slug: str, removal_id: Id, preview: bool = False) -> Any:
    """Erases the removed documents. It cannot be undone."""
    project = project_for(request.user, MANAGE, slug=slug, archived=True)
    removal = removals.find_removal(project, removal_id)
    if preview:
        return impact_on(project, removals.held_by(removal))
    return accepted(
        removals.start_on(removals.ERASE, removal=removal, user=request.user, key=key_of(request))
    )


@router.put("/projects/{slug}/archive", response=Archival)
def archive_project(request: Request, slug: str, body: Archival) -> Any:
    """An archived project can be read and exported. A change to it gives 409."""
    project = project_for(request.user, MANAGE, slug=slug, archived=True)
    endings.set_archived(project=project, user=request.user, archived=body.archived)
    return body


@projects.router.delete("/projects/{slug}", **_PREVIEWED)
def erase_project(request: Request, slug: str, preview: bool = False) -> Any:
    """Erases for good all but the audit trail, which site admins find under the result's `slug`."""
    project = project_for(request.user, MANAGE, slug=slug, archived=True)
    if preview:
        return endings.preview(project)
    return accepted(endings.start_erasing(project=project, user=request.user, key=key_of(request)))
