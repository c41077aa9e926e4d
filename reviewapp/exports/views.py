import orjson
from django import forms
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from extraction.formats import WRITERS
from reviewapp.audit.models import Event
from reviewapp.exports.downloads import download
from reviewapp.exports.predictions import predictions
from reviewapp.exports.results import download_results
from reviewapp.projects.access import AUDIT, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project


class RunForm(forms.Form):
    run = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)


@require_GET
@project_view(AUDIT)
def exports(request: Request, project: Project) -> HttpResponse:
    events = Event.objects.filter(project_id=project.id, action="export.finished").order_by("-sequence")[:10]
    latest = [(event, orjson.loads(event.payload)["data"]) for event in events]
    context = {"project": project, "formats": WRITERS, "counts": counts(project.id).summary, "latest": latest}
    context["runs"] = project.runs.order_by("-id")[:200]
    return render(request, "exports/latest.html" if request.htmx else "exports/exports.html", context)


@require_GET
@project_view(AUDIT)
def export(request: Request, project: Project, name: str) -> StreamingHttpResponse:
    format, labels = request.GET.get("format", "jsonl"), request.GET.get("labels", "")
    return download_results(request, project, name, format, labels)


@require_GET
@project_view(AUDIT)
def export_predictions(request: Request, project: Project) -> StreamingHttpResponse:
    found = predictions(project, cleaned(RunForm(request.GET))["run"])
    format, labels = request.GET.get("format", "jsonl"), request.GET.get("labels", "")
    return download(project, request.user, "predictions", found, format, labels)
