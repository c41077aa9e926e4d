import re
import uuid

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from reviewapp.documents.texts import documents_of
from reviewapp.operations.lifecycle import running
from reviewapp.projects.access import AUDIT, DECIDE, MANAGE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.projects.setup import update_project
from reviewapp.training import learning_curve, operations, stream, versions
from reviewapp.training.engine import learns
from reviewapp.workbench.document_page import page_context


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@project_view(AUDIT, change=MANAGE)
def models(request: Request, project: Project) -> HttpResponse:
    if "learn" in request.POST:
        update_project(project=project, user=request.user, engines=[*project.engines, "learned"])
        return redirect("models", project.slug)
    if request.method == "POST":
        key = request.POST.get("key") or None
        return redirect(operations.start_training(project=project, user=request.user, key=key))
    stored = list(versions.versions_of(project))
    latest = next((version for version in reversed(stored) if not version.retired), None)
    context = {
        "project": project,
        "learns": learns(project),
        "key": uuid.uuid4().hex,
        "training": running(project, operations.TRAIN).first(),
        "versions": [(version, learning_curve.f1_of(version.scores)) for version in reversed(stored)],
        "in_use": next((version for version in stored if version.active), None),
        "plot": stored and learning_curve.learning_curve(stored),
        "projection": learning_curve.projection(stored),
        "disputes": latest and learning_curve.disputes(project, request.user, latest),
    }
    return render(request, "training/models.html", context)


@require_POST
@project_view(MANAGE)
def activate(request: Request, project: Project, version: int) -> HttpResponse:
    return redirect(operations.start_activating(project=project, user=request.user, number=version))


@require_safe
@project_view(AUDIT)
def download(request: Request, project: Project, version: int) -> HttpResponse:
    return versions.download(project, request.user, version)


@require_safe
@never_cache
@project_view(DECIDE)
def annotate(request: Request, project: Project) -> HttpResponse:
    """The next document. `besides` names those that the page has already."""
    besides = [int(number) for number in re.findall(r"\d{1,18}", request.GET.get("besides", ""))[:200]]
    document_id = stream.next_document(project=project, user=request.user, besides=besides)
    if document_id is None:
        context = {"project": project, "unread": documents_of(project).filter(complete=False).count()}
        return render(request, "training/nothing_to_annotate.html", context)
    return render(request, "training/stream.html", page_context(request, project, document_id))
