"""The page on which an admin gives documents to people."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from reviewapp.accounts.models import User
from reviewapp.projects.access import MANAGE, Request, project_view
from reviewapp.projects.forms import refusals_shown_on
from reviewapp.projects.models import Project
from reviewapp.review import assignments
from reviewapp.workbench.listings import chosen_documents

NAMED = 5  # Documents that the page lists.


class AssignForm(forms.Form):
    people = forms.ModelMultipleChoiceField(
        User.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Who reviews them?",
        help_text="Tick several people, and the documents are shared out evenly.",
    )
    # Documents that came after the page was shown are left out.
    last = forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=2**63 - 1)

    def __init__(self, project: Project, data: Any, last: int) -> None:
        super().__init__(data, initial={"last": last})
        self.fields["people"].queryset = assignments.reviewers_of(project)  # type: ignore[attr-defined]

    def clean_people(self) -> list[User]:
        if "release" in self.data:
            return []
        if not self.cleaned_data["people"]:
            raise forms.ValidationError("Tick at least one person.")
        return list(self.cleaned_data["people"])


@require_http_methods(["GET", "HEAD", "POST"])
@project_view(MANAGE)
def assign(request: Request, project: Project) -> HttpResponse:
    documents = chosen_documents(project, request.GET)
    ids = assignments.chosen_ids(documents)
    if not ids:
        messages.warning(request, "There is nothing to assign. Tick the documents that you mean.")
        return redirect("documents", project.slug)
    form = AssignForm(project, request.POST or None, last=ids[-1])
    if form.is_valid():
        with refusals_shown_on(form):
            people, seen = form.cleaned_data["people"], documents.filter(id__lte=form.cleaned_data["last"])
            shares = assignments.assign(project=project, user=request.user, people=people, documents=seen)
            given = ", ".join(f"{count:,} to {name}" for name, count in shares.items())
            messages.success(request, f"Assigned: {given}." if given else "Anyone may review them again.")
            return redirect("team", project.slug)
    context = {
        "project": project,
        "form": form,
        "count": len(ids),
        "names": documents.filter(id__among=ids[:NAMED]).order_by("id").values_list("name", flat=True),
        "more": max(len(ids) - NAMED, 0),
        "taken": assignments.assignments_of(project).filter(document__among=ids).count(),
    }
    return render(request, "workbench/assign.html", context)
