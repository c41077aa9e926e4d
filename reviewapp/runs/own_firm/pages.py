"""Saving the card "Your own firm" of the general settings."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from reviewapp.projects.access import MANAGE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.runs.own_firm.setting import tell


@require_POST
@project_view(MANAGE)
def save(request: Request, project: Project) -> HttpResponse:
    count = tell(project=project, user=request.user, names=[request.POST.get("names", "")])
    messages.success(request, f"Saved. Invoices that are read again now: {count:,}." if count else "Saved.")
    return redirect("settings", project.slug)
