from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from reviewapp.operations.lifecycle import start
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.forms import TargetForm, refusals_shown_on
from reviewapp.projects.models import Project
from reviewapp.quality.inspections import opening, progress
from reviewapp.quality.inspections.offers import offers_after
from reviewapp.quality.models import Inspection

_EXAMPLE_LIMITS = (0.01, 0.02, 0.05, 0.1)
page_or_form = require_http_methods(["GET", "HEAD", "POST"])


@page_or_form
@project_view(AUDIT, change=MANAGE)
def inspections(request: Request, project: Project) -> HttpResponse:
    form = TargetForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            max_error, confidence = form.shares()
            target = {"max_error": max_error, "confidence": confidence}
            return redirect(opening.open_inspection(project=project, user=request.user, **target))
    progress.bring_up_to_date(project)
    unseen = counts(project.id).of("span", "auto_accepted")
    context = {
        "project": project,
        "tab": "inspections",
        "form": form,
        "unseen": unseen,
        "costs": [(x, opening.checks_if_flawless(unseen, x, 0.95)) for x in _EXAMPLE_LIMITS if unseen],
        "rows": project.inspections.select_related("created_by").defer("sample").order_by("-id")[:50],
    }
    return render(request, "inspections/list.html", context)


@page_or_form
@project_view(AUDIT, change=MANAGE)
def inspection(request: Request, project: Project, inspection_id: int) -> HttpResponse:
    found = get_object_or_404(project.inspections, id=inspection_id)
    if request.method == "POST":
        return _act(request, found)
    progress.bring_up_to_date(project)
    found.refresh_from_db()
    context = {"project": project, "tab": "inspections", "inspection": found, "offers": offers_after(found)}
    if found.state != Inspection.State.OPEN:
        drawn = zip(found.sample, found.answers, strict=False)
        context |= {
            "labels": found.members.values_list("label").annotate(Count("id")).order_by("label"),
            "documents": found.members.values("document_id").distinct().count(),
            "errors": [(span, answer) for span, answer in drawn if answer in ("wrong", "lost")],
            "standing": found.covered.count(),
            "left_out": found.pile.members.count() - found.population,
        }
    return render(request, "inspections/inspection.html", context)


def _act(request: Request, found: Inspection) -> HttpResponse:
    if "offer" in request.POST:
        return redirect(opening.take_offer(failed=found, user=request.user, key=request.POST["offer"]))
    if "return" in request.POST:
        arguments = {"inspection_id": found.id}
        return redirect(
            start("inspection.return", project=found.project, user=request.user, arguments=arguments)
        )
    if "cancel" in request.POST:
        progress.cancel(inspection=found, user=request.user)
    return redirect(found)
