"""The pages of batches."""

from itertools import islice

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from reviewapp.audit.chain import log_access
from reviewapp.db.paging import page_of
from reviewapp.errors import ConflictError
from reviewapp.exports.sheet import batches, corrections, files
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.models import Project

_MOST_LISTED = 200  # Of the corrected rows, and of the removed ones.


@project_view(AUDIT, change=MANAGE)
def all_batches(request: Request, project: Project) -> HttpResponse:
    if request.method != "POST":
        page = page_of(batches.batches_of(project), "-number", request.GET.get("after", ""))
        return render(request, "sheets/batch_list.html", {"project": project, "page": page})
    try:
        made = batches.make_batch(project=project, user=request.user, key=request.POST.get("key"))
    except ConflictError as error:
        messages.warning(request, str(error))
        return redirect("batches", project.slug)
    return redirect("batch", project.slug, made.number)


@project_view(AUDIT, change=MANAGE)
def batch(request: Request, project: Project, number: int) -> HttpResponse:
    if request.method == "POST":
        batches.take_back(project=project, user=request.user, number=number)
        return redirect("batch", project.slug, number)
    found = batches.find_batch(project, number)
    changed = corrections.corrections(found)
    listed, removed = list(islice(changed, _MOST_LISTED)), corrections.removed_since(found)
    counts = {
        "corrected": len(listed) + sum(1 for _ in changed),
        "removed": removed.count(),
        "erased": corrections.erased_since(found),
    }
    context = {"project": project, "batch": found, "counts": counts}
    if request.htmx:
        return render(request, "sheets/batch_since.html", context)
    log_access(project, request.user.username, [one.document for one in listed], "search")
    return render(
        request, "sheets/batch.html", context | {"corrected": listed, "removed": removed[:_MOST_LISTED]}
    )


@require_GET
@project_view(AUDIT)
def export(request: Request, project: Project, number: int) -> StreamingHttpResponse:
    download = corrections.download if "corrected" in request.GET else batches.download
    found = batches.find_batch(project, number)
    return download(found, request.user, request.GET.get("format", "xlsx"), files.site_of(request))
