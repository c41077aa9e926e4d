"""The pages of the call log."""

from typing import Any

from django import forms
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from reviewapp.audit.chain import log_access
from reviewapp.calls import log
from reviewapp.db.paging import page_of
from reviewapp.projects.access import AUDIT, Request, project_view
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project
from reviewapp.runs.models import Call


class CallsForm(forms.Form):
    RESULTS = ("valid", "repaired", "invalid", "refused", "cut_off", "timeout")

    validation = forms.ChoiceField(required=False, choices=[("", "Any"), *((r, r) for r in RESULTS)])


def _page(request: Request, project: Project, name: str, **context: Any) -> HttpResponse:
    return render(request, f"calls/{name}.html", {"project": project, "tab": "calls", **context})


@require_safe
@project_view(AUDIT)
def calls(request: Request, project: Project) -> HttpResponse:
    choice = cleaned(CallsForm(request.GET))
    page = page_of(log.calls(project, **choice), "-id", request.GET.get("after", ""))
    form = CallsForm(initial={"validation": choice["validation"]})
    return _page(request, project, "calls", rows=page.rows, page=page, form=form)


@require_safe
@project_view(AUDIT)
def call(request: Request, project: Project, id: int) -> HttpResponse:
    found = log.calls(project).filter(id=id).first()
    if found is None:
        raise Http404("The project has no such call.")
    output, document = Call.objects.values_list("output", "document").get(id=id)
    log_access(project, request.user.username, [document], "call")
    facts = [
        (name.removesuffix("_id").replace("_", " ").capitalize(), value) for name, value in found.items()
    ]
    return _page(request, project, "call", id=id, facts=facts[1:], output=output, document=document)


@require_safe
@project_view(AUDIT)
def export_calls(request: Request, project: Project) -> StreamingHttpResponse:
    validation = cleaned(CallsForm(request.GET))["validation"]
    return log.export(project, request.user, request.GET.get("format", "jsonl"), validation)
