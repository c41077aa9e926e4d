"""The pages of the call log."""

import json
from typing import Any

from django import forms
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from reviewapp.db.paging import page_of
from reviewapp.projects.access import AUDIT, Request, project_view
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project
from reviewapp.runs.calls import log

RESULTS = {
    "valid": "Understood",
    "repaired": "Understood after repair",
    "invalid": "Not understood",
    "refused": "Refused",
    "cut_off": "Reply cut off",
    "prompt_cut": "Prompt cut off",
    "timeout": "No reply in time",
    "error": "Server error",
}


class CallsForm(forms.Form):
    document = forms.CharField(required=False, label="Document id")
    validation = forms.ChoiceField(required=False, label="Result", choices=[("", "Any"), *RESULTS.items()])


def _page(request: Request, project: Project, name: str, **context: Any) -> HttpResponse:
    return render(request, f"calls/{name}.html", {"project": project, **context})


@require_safe
@project_view(AUDIT)
def calls(request: Request, project: Project) -> HttpResponse:
    choice = cleaned(CallsForm(request.GET))
    page = page_of(log.calls(project, **choice), "-id", request.GET.get("after", ""))
    rows = [row | {"result": RESULTS.get(row["validation"], row["validation"])} for row in page.rows]
    context = {
        "rows": rows,
        "page": page,
        "form": CallsForm(initial=choice),
        "filtered": any(choice.values()),
    }
    return _page(request, project, "calls", **context)


@require_safe
@project_view(AUDIT)
def call(request: Request, project: Project, id: int) -> HttpResponse:
    found = log.whole_call(project, request.user, id)
    options = json.loads(found["request"] or "{}")
    context = {
        "turns": options.pop("messages", []),
        "options": json.dumps(options, indent=2) if options else "",
    }
    result = RESULTS.get(found["validation"], found["validation"])
    return _page(request, project, "call", call=found, result=result, **context)


@require_safe
@project_view(AUDIT)
def export_calls(request: Request, project: Project) -> StreamingHttpResponse:
    choice = cleaned(CallsForm(request.GET))
    return log.export(project, request.user, request.GET.get("format", "jsonl"), **choice)
