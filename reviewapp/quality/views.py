"""The quality pages. Whatever needs SciPy is imported on first use, so that an idle server stays small."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from reviewapp.operations.lifecycle import start
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.forms import TargetForm, cleaned
from reviewapp.projects.models import Project
from reviewapp.quality import dashboard, samples, summaries
from reviewapp.quality.answers import label_rows, plain_answers
from reviewapp.quality.forms import (
    ByHandForm,
    DrawForm,
)
from reviewapp.quality.inspections.progress import bring_up_to_date
from reviewapp.quality.templatetags.quality import level
from reviewapp.runs import rerouting
from reviewapp.runs.rerouting import unproven_connections
from reviewapp.runs.router import REROUTE, router_of

PAGE = 50


def _page(request: Request, project: Project, name: str, **context: Any) -> HttpResponse:
    return render(request, f"quality/{name}.html", {"project": project, "tab": name, **context})


@require_safe
@project_view(AUDIT)
def overview(request: Request, project: Project) -> HttpResponse:
    bring_up_to_date(project)
    figures = summaries.figures(project)
    plots = dashboard.plots(figures) if "acceptance" in figures else []
    answers = plain_answers(project, figures)
    return _page(
        request, project, "dashboard", figures=figures, plots=plots, form=DrawForm(), answers=answers
    )


@require_POST
@project_view(MANAGE)
def draw_checks(request: Request, project: Project) -> HttpResponse:
    missing = {row.name: row.missing for row in label_rows(project, summaries.figures(project))}
    count = samples.queue_checks(project=project, user=request.user, wanted=missing)
    messages.success(request, f"Random checks newly put at the front of the queue: {count:,}.")
    return redirect("quality", project.slug)


@require_POST
@project_view(MANAGE)
def draw_documents(request: Request, project: Project) -> HttpResponse:
    count = samples.queue_documents(project=project, user=request.user, **cleaned(DrawForm(request.POST)))
    messages.success(request, f"Documents queued to be read in full: {count:,}.")
    return redirect("quality", project.slug)


@require_safe
@project_view(AUDIT)
def policy(request: Request, project: Project) -> HttpResponse:
    current = summaries.describe_policy(project.policy)
    context: dict[str, Any] = {"form": TargetForm(request.GET if "max_error" in request.GET else None)}
    if context["form"].is_valid():
        from reviewapp.quality.certificates import preview

        found = preview(project, *context["form"].shares()).as_json()
        context |= {"preview": found, "plot": dashboard.trade_off(found["trade_off"], found["max_error"])}
    by_hand = ByHandForm(initial={"threshold": current["threshold"], "learned": current["score"] != "raw"})
    history = project.policies.defer("scorer").select_related("created_by").order_by("-version")[:PAGE]
    return _page(
        request,
        project,
        "policy",
        policy=current,
        accepted=counts(project.id).summary["auto_accepted"],
        by_hand=by_hand,
        history=history,
        **context,
    )


@require_POST
@project_view(MANAGE)
def certify(request: Request, project: Project) -> HttpResponse:
    max_error, confidence = TargetForm(request.POST).shares()
    arguments = {"max_error": max_error, "confidence": confidence, "release": "release" in request.POST}
    return redirect(start("policy.certify", project=project, user=request.user, arguments=arguments))


@require_POST
@project_view(MANAGE)
def set_by_hand(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality import certificates

    made = certificates.set_by_hand(project=project, user=request.user, **cleaned(ByHandForm(request.POST)))
    said = (
        f"The threshold is {level(made.threshold)}, uncertified."
        if made.set_by_hand
        else "No threshold is set."
    )
    messages.success(request, said)
    return redirect("reroute", project.slug)


@project_view(AUDIT, change=MANAGE)
def reroute(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        return redirect(start(REROUTE, project=project, user=request.user))
    router = router_of(project)
    context = {"policy": summaries.describe_policy(router.policy), "holds_queue": router.holds_queue}
    context["links"] = 0 if router.policy.trusts_all else unproven_connections(project).count()
    return _page(request, project, "reroute", moves=rerouting.preview(router), **context)
