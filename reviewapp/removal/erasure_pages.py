from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from extraction.errors import InputError
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of, stored_documents
from reviewapp.errors import ConflictError
from reviewapp.imports import unread_files
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.removal.erasing import attachments_of, erase, find_document
from reviewapp.removal.holds import set_hold
from reviewapp.runtime import upgrade_backups

MAX_LISTED = 500


@require_http_methods(["GET", "HEAD", "POST"])
@project_view(MANAGE, archived=True)
def erase_document(request: Request, project: Project, document_id: int) -> HttpResponse:
    document = find_document(project, id=document_id)
    error, status = "", 200
    if request.method == "POST" and "sure" not in request.POST:
        error, status = "Tick the box to confirm.", 422
    elif request.method == "POST":
        try:
            stop = "stop_imports" in request.POST
            event = erase(project=project, user=request.user, document=document, stop_imports=stop)
        except ConflictError as conflict:
            error, status = str(conflict), 409
        else:
            # Not by name: a message is kept in a cookie.
            messages.success(request, f"The document is erased. Event {event} of the trail records it.")
            return redirect(f"/projects/{project.slug}/documents/")
    removed = stored_documents(project).filter(state=Document.State.REMOVED)
    context = {
        "project": project,
        "document": document,
        "error": error,
        "unread": unread_files.unread(project).exists(),
        "attachments": documents_of(project)
        .filter(id__among=attachments_of(project, [document]))
        .order_by("id"),
        "has_backup": bool(upgrade_backups.stored()),
        "removed_copies": removed.filter(name=document.name).count(),
        "removed_twins": removed.filter(digest=document.digest).exclude(name=document.name)[:20],
        "twins": documents_of(project).filter(digest=document.digest).exclude(id=document.id)[:20],
    }
    return render(request, "erasure/erase.html", context, status=status)


def _held(request: Request) -> bool:
    if request.POST.get("held") not in ("1", "0"):
        raise InputError("held must be 1 to place the hold, or 0 to release it.")
    return request.POST["held"] == "1"


@require_http_methods(["GET", "HEAD", "POST"])
@project_view(MANAGE, archived=True)
def hold_document(request: Request, project: Project, document_id: int) -> HttpResponse:
    document = find_document(project, id=document_id)
    if request.method != "POST":
        return render(request, "erasure/hold.html", {"project": project, "document": document})
    held = _held(request)
    set_hold(project=project, user=request.user, held=held, document_id=document.id)
    messages.success(request, f"The document's legal hold is {'placed' if held else 'released'}.")
    return redirect(f"/projects/{project.slug}/documents/{document.id}/")


@require_safe
@project_view(AUDIT)
def holds(request: Request, project: Project) -> HttpResponse:
    held = documents_of(project).filter(legal_hold=True).order_by("id")
    context = {"project": project, "documents": held[:MAX_LISTED], "more": max(held.count() - MAX_LISTED, 0)}
    return render(request, "erasure/holds.html", context)


@require_POST
@project_view(MANAGE, archived=True)
def hold_project(request: Request, project: Project) -> HttpResponse:
    set_hold(project=project, user=request.user, held=_held(request))
    return redirect("holds", project.slug)
