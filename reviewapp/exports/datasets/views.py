from django import forms
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from extraction.errors import InputError
from extraction.formats import WRITERS
from reviewapp.accounts.repeats import once
from reviewapp.exports.datasets import files, versions, withdrawals
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.models import Project


class FreezeForm(forms.Form):
    name = forms.CharField(
        max_length=60, help_text="Such as contracts-2027. Using a name again makes its next version."
    )
    description = forms.CharField(
        label="Description (optional)",
        required=False,
        max_length=versions.MAX_DESCRIPTION,
        widget=forms.Textarea({"rows": 3}),
        help_text="For the data card: where the documents come from, and what they may be used for. "
        "It can never be changed, so quote no document.",
    )
    complete_only = forms.BooleanField(label="Only documents that were read in full", required=False)


@project_view(AUDIT, change=MANAGE)
@once()
def datasets(request: Request, project: Project) -> HttpResponse:
    form = FreezeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            started = versions.start_freezing(project=project, user=request.user, **form.cleaned_data)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect(started)
    context = {"project": project, "form": form, "datasets": files.datasets_of(project)}
    return render(request, "datasets/list.html", context, status=422 if form.errors else 200)


@project_view(AUDIT, change=MANAGE)
def dataset(request: Request, project: Project, name: str, version: int) -> HttpResponse:
    found = files.find_dataset(project, name, version)
    if request.method == "POST":
        withdrawn = "withdraw" in request.POST
        return redirect(
            withdrawals.start(project=project, user=request.user, dataset=found, withdrawn=withdrawn)
        )
    context = {"project": project, "dataset": found, "formats": WRITERS, **files.card_tables(found)}
    return render(request, "datasets/dataset.html", context)


@project_view(AUDIT)
def export(request: Request, project: Project, name: str, version: int) -> StreamingHttpResponse:
    split, format = request.GET.get("split", ""), request.GET.get("format", "jsonl")
    return files.download_dataset(files.find_dataset(project, name, version), request.user, split, format)


@project_view(AUDIT)
def card(request: Request, project: Project, name: str, version: int) -> HttpResponse:
    return files.download_card(files.find_dataset(project, name, version))
