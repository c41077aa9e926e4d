"""The quality pages. Whatever needs SciPy is imported on first use, so that an idle server stays small."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project
from reviewapp.quality import dashboard, samples, summaries
from reviewapp.quality.forms import (
    ByHandForm,
    DrawForm,
    TargetForm,
)
from reviewapp.quality.templatetags.quality import level

PAGE = 50


def _page(request: Request, project: Project, name: str, **context: Any) -> HttpResponse:
    return render(request, f"quality/{name}.html", {"project": project, "tab": name, **context})


@require_safe
@project_view(AUDIT)
def overview(request: Request, project: Project) -> HttpResponse:
    figures = summaries.figures(project)
    plots = dashboard.plots(figures) if "acceptance" in figures else []
    return _page(request, project, "dashboard", figures=figures, plots=plots, form=DrawForm())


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
    return _page(request, project, "policy", policy=current, by_hand=by_hand, history=history, **context)


@require_POST
@project_view(MANAGE)
def certify(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality import certificates

    max_error, confidence = TargetForm(request.POST).shares()
    outcome = certificates.certify(
        project=project,
        user=request.user,
        max_error=max_error,
        confidence=confidence,
        release="release" in request.POST,
    )
    if outcome["certified"]:
        released = "Waiting items that pass it are being released." if outcome["releasing"] else ""
        messages.success(request, f"The threshold {level(outcome['threshold'])} is certified. {released}")
    else:
        queued = f"Spans newly drawn to the front of the queue: {outcome['queued']:,}."
        messages.warning(request, f"No threshold can be certified yet, so the policy is unchanged. {queued}")
    return redirect("policy", project.slug)


@require_POST
@project_view(MANAGE)
def set_by_hand(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality import certificates

    made = certificates.set_by_hand(project=project, user=request.user, **cleaned(ByHandForm(request.POST)))
    messages.success(request, f"The threshold is {level(made.threshold)}, uncertified.")
    return redirect("policy", project.slug)
