from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from reviewapp.home.progress import Progress
from reviewapp.projects.access import READ, Request, project_view
from reviewapp.projects.models import Project


@never_cache  # The browser's Back button must not show a step that has been taken.
@project_view(READ)
def home(request: Request, project: Project) -> HttpResponse:
    progress = Progress(project, request.user)
    context = {"project": project, "progress": progress, "counts": progress.counts}
    return render(request, "home/progress.html" if request.htmx else "home/home.html", context)
