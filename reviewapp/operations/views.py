"""The page of any operation, and a project's list of them."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from reviewapp.db.paging import page_of
from reviewapp.errors import ConflictError
from reviewapp.operations import lifecycle
from reviewapp.operations.kinds import kind_named
from reviewapp.operations.models import Operation
from reviewapp.projects.access import READ, Request, project_for, project_view, projects_of
from reviewapp.projects.models import Project


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@login_required
def operation_page(request: Request, operation_id: int) -> HttpResponse:
    operation = lifecycle.find_operation(request.user, operation_id)
    if request.method == "POST":
        try:
            lifecycle.cancel(user=request.user, operation=operation)
        except ConflictError as conflict:
            messages.warning(request, str(conflict))
        return redirect(operation)
    kind = kind_named(operation.kind)
    receipt = kind.receipt_of(operation) if operation.state == Operation.State.DONE else None
    if receipt and receipt.follow and operation.owner_id == request.user.id:
        return HttpResponse(headers={"HX-Redirect": receipt.url}) if request.htmx else redirect(receipt.url)
    is_member = projects_of(request.user).filter(id=operation.project_id).exists()
    context = {
        "project": project_for(request.user, READ, id=operation.project_id) if is_member else None,
        "operation": operation,
        "title": kind.title_of(operation),
        "receipt": receipt,
        "waiting": operation.running and not operation.done and not operation.jobs.filter(state="running"),
        "may_cancel": operation.cancellable and lifecycle.may_cancel(request.user, operation),
    }
    return render(request, "operations/status.html" if request.htmx else "operations/operation.html", context)


@require_safe
@project_view(READ)
def operation_list(request: Request, project: Project) -> HttpResponse:
    operations = lifecycle.operations_of(project, request.user).defer("result", "checkpoint")
    page = page_of(operations, "-id", request.GET.get("after", ""))
    context = {
        "project": project,
        "page": page,
        "rows": [(operation, kind_named(operation.kind).title_of(operation)) for operation in page.rows],
        "running": any(operation.running for operation in page.rows),
    }
    return render(request, "operations/list.html", context)


@require_safe
@never_cache
@project_view(READ)
def running(request: Request, project: Project) -> HttpResponse:
    """For the sign in the header: 204 once nothing runs."""
    return HttpResponse(
        status=200 if lifecycle.is_busy(project, request.user) else 204, content_type="text/plain"
    )
