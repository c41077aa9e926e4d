"""The pages that show what a change would touch, and start it."""

import uuid
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from reviewapp.db.paging import page_of
from reviewapp.documents.texts import documents_of
from reviewapp.operations.lifecycle import started_with
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.forms import refusals_shown_on
from reviewapp.projects.lookalikes import lookalike_among
from reviewapp.projects.models import Project
from reviewapp.removal import endings, label_changes, removals, reversals
from reviewapp.removal.impacts import Impact, impact_on
from reviewapp.removal.models import Removal
from reviewapp.workbench.listings import chosen_documents, document_numbers

NAMED = 10  # Documents that a preview lists.
page_or_form = require_http_methods(["GET", "HEAD", "POST"])


class NameForm(forms.Form):
    name = forms.CharField(
        label="New name", max_length=100, help_text="Give another label's name to merge this one into it."
    )


class ErasureForm(forms.Form):
    slug = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}))

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        self.wanted = project.slug
        self.fields["slug"].label = f"Type {project.slug} to confirm"

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"] != self.wanted:
            raise forms.ValidationError(f"That is not the project's short name, {self.wanted}.")
        return self.wanted


def _key(request: Request) -> str | None:
    """A preview gives its form a key, so that a double click or a reload starts nothing twice."""
    return request.POST.get("key") or None


def _preview(request: Request, template: str, impact: Impact | None, **context: Any) -> HttpResponse:
    context |= {"project": request.project, "impact": impact, "key": uuid.uuid4().hex}
    return render(request, f"mistakes/{template}.html", context)


@page_or_form
@project_view(MANAGE)
def change_label(request: Request, project: Project, label_id: int, removing: bool = False) -> HttpResponse:
    if earlier := started_with(_key(request), *label_changes.KINDS, project=project, user=request.user):
        return redirect(earlier)
    label = get_object_or_404(project.labels, id=label_id)
    form = NameForm({} if removing else request.GET or None, initial={"name": label.name})
    impact = new = None
    if removing or form.is_valid():
        new = None if removing else form.cleaned_data["name"]
        with refusals_shown_on(form):
            if request.method == "POST":
                who: dict[str, Any] = {"project": project, "user": request.user, "key": _key(request)}
                return redirect(label_changes.start(name=label.name, new=new, **who))
            impact = label_changes.preview(project, label.name, new)
    return _preview(
        request,
        "remove_label" if removing else "rename_label",
        impact,
        form=form,
        label=label,
        new=new,
        merges=label_changes.kind_of(project, new) == label_changes.MERGE,
        lookalike=new
        and lookalike_among(project.labels.exclude(id=label.id).values_list("name", flat=True), new),
        pending=counts(project.id).summary["pending"],
    )


@page_or_form
@project_view(MANAGE)
def take_back(request: Request, project: Project, import_id: int) -> HttpResponse:
    upload = get_object_or_404(project.imports, id=import_id)
    if request.method == "POST":
        return redirect(reversals.start(upload=upload, user=request.user, key=_key(request)))
    return _preview(request, "take_back", reversals.preview(upload), upload=upload)


@page_or_form
@project_view(MANAGE)
def remove_documents(request: Request, project: Project) -> HttpResponse:
    """None that came after the preview goes."""
    documents = chosen_documents(project, request.GET)
    if request.method == "POST":
        seen = documents.filter(id__lte=max(document_numbers(request.POST.getlist("last")), default=0))
        ids = list(seen.values_list("id", flat=True))
        return redirect(
            removals.start_removing(project=project, user=request.user, ids=ids, key=_key(request))
        )
    ids = list(documents.order_by("id").values_list("id", flat=True))
    if not ids:
        messages.warning(request, "Tick the documents that you want to remove.")
        return redirect("documents", project.slug)
    names = documents_of(project).filter(id__among=ids[:NAMED]).order_by("id").values_list("name", flat=True)
    shown = {"names": names, "more": max(len(ids) - NAMED, 0), "last": ids[-1]}
    return _preview(request, "remove_documents", removals.preview(project, ids), **shown)


@require_safe
@project_view(AUDIT)
def removal_list(request: Request, project: Project) -> HttpResponse:
    page = page_of(removals.removals_of(project), "-id", request.GET.get("after", ""))
    held = ((removal, removals.held_by(removal).order_by("id")) for removal in page.rows)
    rows = [(removal, own.count(), own.values_list("name", flat=True)[:3]) for removal, own in held]
    return _preview(request, "removals", None, page=page, rows=rows)


@require_POST
@project_view(MANAGE)
def restore(request: Request, project: Project, removal_id: int) -> HttpResponse:
    removal = removals.find_removal(project, removal_id)
    return redirect(
        removals.start_on(removals.RESTORE, removal=removal, user=request.user, key=_key(request))
    )


@page_or_form
@project_view(MANAGE, archived=True)
def erase_removed(request: Request, project: Project, removal_id: int) -> HttpResponse:
    removal = removals.find_removal(project, removal_id)
    if request.method == "POST":
        return redirect(
            removals.start_on(removals.ERASE, removal=removal, user=request.user, key=_key(request))
        )
    if removal.kind == Removal.Kind.LABEL or removal.state != Removal.State.REMOVED:
        return redirect("removals", project.slug)
    documents = removals.held_by(removal)
    impact, names = impact_on(project, documents), documents.order_by("id").values_list("name", flat=True)
    return _preview(
        request, "erase_removed", impact, names=names[:NAMED], more=max(impact.documents - NAMED, 0)
    )


@page_or_form
@project_view(AUDIT, change=MANAGE, archived=True)
def archive(request: Request, project: Project) -> HttpResponse:
    if request.method != "POST":
        return render(request, "mistakes/archive.html", {"project": project})
    endings.set_archived(project=project, user=request.user, archived="archive" in request.POST)
    return redirect("archive", project.slug)


@page_or_form
@project_view(MANAGE, archived=True)
def erase_project(request: Request, project: Project) -> HttpResponse:
    form = ErasureForm(project, request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(endings.start_erasing(project=project, user=request.user, key=_key(request)))
    return _preview(request, "erase_project", endings.preview(project), form=form)
