from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render

from extraction.fields.templates import TEMPLATES
from reviewapp.projects import lookalikes, policies, setup
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view, projects_of
from reviewapp.projects.counts import counts
from reviewapp.projects.forms import NewProjectForm, SettingsForm, refusals_shown_on
from reviewapp.projects.models import Project
from reviewapp.projects.templates import from_template

_TEMPLATES = {"invoices": TEMPLATES["invoices"]} | TEMPLATES  # The commonest first.


@login_required
def project_list(request: Request) -> HttpResponse:
    rows = [(project, counts(project.id).summary) for project in projects_of(request.user).order_by("name")]
    context = {
        "rows": [row for row in rows if not row[0].archived_at],
        "archived": [project for project, _ in rows if project.archived_at],
        "erased": request.user.is_superuser
        and Project.objects.exclude(erased_at=None).order_by("-erased_at"),
        "templates": _TEMPLATES,
    }
    return render(request, "projects/list.html", context)


@login_required
def new_project(request: Request) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Only a site admin makes projects.")
    form = NewProjectForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            if template := form.cleaned_data["template"]:
                project = from_template(template, user=request.user, **form.arguments())
            else:
                project = setup.create_project(user=request.user, **form.arguments())
            for label, other in lookalikes.lookalike_pairs(project):
                messages.warning(request, lookalikes.warning(label.name, other.name))
            return redirect("project", project.slug)
    return render(request, "projects/new.html", {"form": form, "templates": _TEMPLATES})


@project_view(AUDIT, change=MANAGE)
def settings(request: Request, project: Project) -> HttpResponse:
    current = vars(project) | {name: getattr(project.policy, name) for name in policies.RATES}
    if not project.policy.set_by_hand:
        current["threshold"] = None
    form = SettingsForm(request.POST or None, initial=current)
    if form.is_valid():
        with refusals_shown_on(form):
            before = project.policy
            setup.update_project(project=project, user=request.user, **form.changes())
            messages.success(request, "Saved. The settings apply to documents from now on.")
            moved = (before.threshold, before.set_by_hand) != (
                project.policy.threshold,
                project.policy.set_by_hand,
            )
            offers_to_apply = moved and counts(project.id).summary["spans"]
            return redirect("reroute" if offers_to_apply else "settings", project.slug)
        project.refresh_from_db()
    return render(request, "projects/settings.html", {"project": project, "form": form})
