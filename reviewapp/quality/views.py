"""The quality pages. Whatever needs SciPy is imported on first use, so that an idle server stays small."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from reviewapp.operations.lifecycle import start
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project
from reviewapp.projects.setup import update_project
from reviewapp.quality import dashboard, drawing, following, summaries
from reviewapp.quality.forms import ByHandForm, DrawForm, LimitForm
from reviewapp.quality.source_rows import source_rows
from reviewapp.quality.statement import Statement
from reviewapp.quality.templatetags.quality import level, target
from reviewapp.runs import rerouting
from reviewapp.runs.rerouting import unproven_connections
from reviewapp.runs.router import REROUTE, router_of

PAGE = 50


def _page(request: Request, project: Project, name: str, **context: Any) -> HttpResponse:
    return render(request, f"quality/{name}.html", {"project": project, **context})


@require_safe
@project_view(AUDIT)
def overview(request: Request, project: Project) -> HttpResponse:
    statement = Statement.of(project)
    figures = summaries.figures(project, statement)
    return _page(
        request,
        project,
        "dashboard",
        statement=statement,
        figures=figures,
        sources=[] if project.policy.set_by_hand else source_rows(statement.seen),
        plots=dashboard.plots(figures, project.max_error) if "acceptance" in figures else [],
        limit=LimitForm(initial={"percent": f"{project.max_error * 100:g}"}),
        form=DrawForm(),
    )


@require_safe
@project_view(AUDIT)
def statement(request: Request, project: Project) -> HttpResponse:
    """The statement alone, for other pages to load."""
    return _page(request, project, "statement", statement=Statement.of(project))


@require_POST
@project_view(MANAGE)
def set_limit(request: Request, project: Project) -> HttpResponse:
    max_error = round(cleaned(LimitForm(request.POST))["percent"] / 100, 8)
    update_project(project=project, user=request.user, max_error=max_error)
    messages.success(request, f"Your limit is {target(max_error)}.")
    return redirect("quality", project.slug)


@require_POST
@project_view(MANAGE)
def draw_checks(request: Request, project: Project) -> HttpResponse:
    following.deal_what_is_needed(project=project, user=request.user)
    return redirect("review", project.slug)


@require_POST
@project_view(MANAGE)
def draw_documents(request: Request, project: Project) -> HttpResponse:
    count = drawing.queue_documents(project=project, user=request.user, **cleaned(DrawForm(request.POST)))
    messages.success(request, f"Documents queued to be read in full: {count:,}.")
    return redirect("quality", project.slug)


@require_safe
@project_view(AUDIT)
def policy(request: Request, project: Project) -> HttpResponse:
    current = project.policy
    initial = {
        "threshold": current.threshold if current.set_by_hand else None,
        "learned": bool(current.scorer),
    }
    history = (
        project.policies.defer("scorer", "trust").select_related("created_by").order_by("-version")[:PAGE]
    )
    return _page(request, project, "policy", by_hand=ByHandForm(initial=initial), history=history)


@require_POST
@project_view(MANAGE)
def set_by_hand(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality import certificates

    made = certificates.set_by_hand(project=project, user=request.user, **cleaned(ByHandForm(request.POST)))
    said = (
        f"The threshold is {level(made.threshold)}."
        if made.set_by_hand
        else "Each source earns its own threshold."
    )
    messages.success(request, said)
    return redirect("reroute", project.slug)


@project_view(AUDIT, change=MANAGE)
def reroute(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        return redirect(start(REROUTE, project=project, user=request.user))
    router = router_of(project)
    links = 0 if router.policy.set_by_hand else unproven_connections(project).count()
    return _page(request, project, "reroute", moves=rerouting.preview(router), links=links)
