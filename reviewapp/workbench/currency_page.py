"""The page on which an admin mends the amounts that were taken for USD."""

import uuid

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from reviewapp.audit.chain import log_access
from reviewapp.projects.access import MANAGE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.projects.setup import check_currency
from reviewapp.review import default_currency, operations


@require_http_methods(["GET", "HEAD", "POST"])
@project_view(MANAGE)
def mend(request: Request, project: Project) -> HttpResponse:
    currency = check_currency(request.GET.get("currency", "").strip())
    if request.method == "POST":
        key = request.POST.get("key") or None
        return redirect(
            operations.start_mending(project=project, user=request.user, currency=currency, key=key)
        )
    mends, count = default_currency.preview(project, currency)
    log_access(project, request.user.username, (one.span.document_id for one in mends), "search")
    context = {
        "project": project,
        "currency": currency,
        "mends": mends,
        "count": count,
        "key": uuid.uuid4().hex,
    }
    return render(request, "workbench/currencies.html", context)
