import uuid
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from extraction.fields.sheet import Cells, Entry, SheetRow
from extraction.labels import TABLE
from reviewapp.audit.chain import log_access
from reviewapp.exports.sheet import files
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.imports.known_values.operations import start_known
from reviewapp.projects.access import AUDIT, MANAGE, READ, Request, project_view
from reviewapp.projects.forms import cleaned, refusals_shown_on
from reviewapp.projects.models import Project
from reviewapp.projects.templatetags.fields import path_in_words
from reviewapp.workbench.options import in_words
from reviewapp.workbench.sheet_selection import SIZE, STATES, Selection, document_ids


class SelectionForm(forms.Form):
    q = forms.CharField(required=False, max_length=200, label="Find")
    field = forms.ChoiceField(required=False, label="In")
    state = forms.ChoiceField(required=False, label="Cells", choices=[("", "Any"), *STATES.items()])
    sort = forms.ChoiceField(required=False, widget=forms.HiddenInput)
    down = forms.BooleanField(required=False, widget=forms.HiddenInput)
    page = forms.IntegerField(required=False, min_value=1, max_value=10**6)


class KnownForm(forms.Form):
    table = forms.FileField(label="The table", help_text="CSV or XLSX.")
    key = forms.CharField(widget=forms.HiddenInput, required=False)


@require_GET
@project_view(READ)
def sheet(request: Request, project: Project) -> HttpResponse:
    if not project.shows_scores:
        raise PermissionDenied("This project hides scores from reviewers, and the sheet would reveal them.")
    names, form = [label.name for label in project.fields], SelectionForm(request.GET)
    searched = list(project.labels.exclude(field="").exclude(value_type=TABLE).values_list("name", flat=True))
    for name, own in (("field", searched), ("sort", names)):
        form.fields[name].choices = [("", "Any field"), *((x, path_in_words(x)) for x in own)]  # type: ignore[attr-defined]
    given = cleaned(form)
    looked_at = [given["field"]] if given["field"] else searched
    selection = Selection(
        looked_at, given["state"], given["q"], given["sort"], given["down"], given["page"] or 1
    )
    is_set_up = project.has_sheet
    ids = document_ids(project, selection) if is_set_up else []
    rows = Sheet(project).rows(ids[:SIZE])
    log_access(project, request.user.username, rows, "search")
    context = {
        "project": project,
        "form": form,
        "names": names,
        "selection": selection,
        "is_set_up": is_set_up,
    }
    context |= {"rows": [_shown(id, row) for id, row in rows.items()], "has_more": len(ids) > SIZE}
    return render(request, "sheets/sheet.html", context)


def cell_shown(entries: list[Entry]) -> list[tuple[Entry, str]]:
    return [(entry, in_words(entry.value) if entry.typed else entry.value) for entry in entries]


def _shown(document_id: int, row: SheetRow) -> dict[str, Any]:
    def table(title: str, items: list[Cells]) -> tuple[str, list[str], list[list[Any]]]:
        names = list(dict.fromkeys(name for item in items for name in item))
        return (
            "" if title in names else title,
            names,
            [[cell_shown(item.get(name, [])) for name in names] for item in items],
        )

    cells = list(map(cell_shown, row.cells.values()))
    tables = [table(title, items) for title, items in row.tables.items()]
    return {"id": document_id, "name": row.id, "cells": cells, "tables": tables}


@require_GET
@project_view(AUDIT)
def export(request: Request, project: Project) -> StreamingHttpResponse:
    format, site = request.GET.get("format", "xlsx"), files.site_of(request)
    return files.download(project, request.user, format, site, waiting="waiting" in request.GET)


@project_view(MANAGE)
def known_values(request: Request, project: Project) -> HttpResponse:
    form = KnownForm(request.POST or None, request.FILES or None, initial={"key": uuid.uuid4().hex})
    if form.is_valid():
        with refusals_shown_on(form):
            table, key = form.cleaned_data["table"], form.cleaned_data["key"] or None
            return redirect(
                start_known(project=project, user=request.user, file=table.file, name=table.name, key=key)
            )
    return render(request, "sheets/known.html", {"project": project, "form": form, "fields": project.fields})
