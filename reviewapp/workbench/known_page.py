"""The pages of known values: uploading a table, and its preview. Only a worker reads the table."""

import uuid
from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from extraction.errors import InputError
from extraction.fields.sheet import value_in_words
from reviewapp.errors import ConflictError
from reviewapp.imports.known_values import tables
from reviewapp.imports.known_values.operations import KNOWN, start_known
from reviewapp.imports.known_values.previews import Preview
from reviewapp.imports.models import WaitingTable
from reviewapp.operations.models import Operation
from reviewapp.projects.access import MANAGE, Request, project_view
from reviewapp.projects.forms import refusals_shown_on
from reviewapp.projects.models import Label, Project
from reviewapp.workbench.known_form import MatchingForm

_LISTS = ("conflicts", "unreadable", "rows_left")
_PAGE = 50
_CHANGED = "The preview was changed meanwhile, perhaps in another window. Look at it again."


class TableForm(forms.Form):
    table = forms.FileField(
        label="Your table",
        help_text="An Excel workbook or a CSV file, of up to 20 MB.",
        widget=forms.FileInput({"accept": ".xlsx,.csv,.tsv,.txt"}),
    )
    key = forms.CharField(widget=forms.HiddenInput, required=False)


@project_view(MANAGE)
def upload(request: Request, project: Project) -> HttpResponse:
    form = TableForm(request.POST or None, request.FILES or None, initial={"key": uuid.uuid4().hex})
    if form.is_valid():
        with refusals_shown_on(form):
            table, key = form.cleaned_data["table"], form.cleaned_data["key"] or None
            started = start_known(
                project=project, user=request.user, file=table.file, name=table.name, preview=True, key=key
            )
            return redirect("known-table", project.slug, started.arguments["table"])
    waiting = project.waiting_tables.filter(preview__isnull=False).defer("preview").order_by("-used_at")
    context = {"project": project, "form": form, "fields": project.fields, "waiting": waiting[:10]}
    return render(request, "sheets/known.html", context)


@never_cache
@project_view(MANAGE)
def preview(request: Request, project: Project, table_id: int) -> HttpResponse:
    try:
        table = tables.find_table(project, table_id)
    except Http404:
        if (last := tables.last_operation(project, table_id)) is None:
            raise
        return _after_the_table(request, project, last)
    if request.method == "POST":
        try:
            if "discard" in request.POST:
                tables.discard_table(project=project, user=request.user, table_id=table.id)
                messages.success(request, "The table was discarded. Nothing was changed.")
                return redirect("known-values", project.slug)
            _match_or_confirm(request, project, table)
        except (ConflictError, InputError) as refusal:
            messages.warning(request, str(refusal))
            return _go_to(request, redirect(request.path))
        if not request.htmx:
            return redirect(request.path)
        table = tables.find_table(project, table_id)
    return _page(request, project, table)


def _match_or_confirm(request: Request, project: Project, table: WaitingTable) -> None:
    """A matching that has not been previewed is never taken in, whichever button was pressed."""
    if table.preview is None:
        raise ConflictError("The table has not been read yet.")
    form = MatchingForm(table.preview, project.fields, request.POST)
    if not form.is_valid() or ("confirm" in request.POST and "digest" in form.changed_data):
        raise ConflictError(_CHANGED)
    if "confirm" in request.POST and not form.has_changed():
        digest = form.cleaned_data["digest"]
        tables.confirm_table(project=project, user=request.user, table_id=table.id, digest=digest)
    else:
        tables.rematch_table(project=project, user=request.user, table_id=table.id, matching=form.matching())


def _after_the_table(request: Request, project: Project, last: Operation) -> HttpResponse:
    if last.kind == KNOWN:
        return _go_to(request, redirect(last))
    messages.error(request, last.error or tables.GONE)
    return _go_to(request, redirect("known-values", project.slug))


def _go_to(request: Request, moved: HttpResponse) -> HttpResponse:
    return HttpResponse(headers={"HX-Redirect": moved["Location"]}) if request.htmx else moved


def _page(request: Request, project: Project, table: WaitingTable) -> HttpResponse:
    operation = table.operation
    is_busy = table.preview is None or (operation is not None and operation.running)
    context = {
        "project": project,
        "table": table,
        "operation": operation,
        "is_busy": is_busy,
        "is_confirmed": bool(tables.being_taken_in(table)),
    }
    if request.htmx and is_busy:  # The form stays as the person left it, until there is a new preview.
        return render(request, "sheets/known_progress.html", context)
    if table.preview and not is_busy:
        context |= _shown(request, project, table, table.preview)
    if not request.htmx:
        return render(request, "sheets/known_table.html", context)
    response = render(request, "sheets/known_preview.html", context)
    response["HX-Retarget"] = "#known"
    return response


def _shown(request: Request, project: Project, table: WaitingTable, shown: Preview) -> dict[str, Any]:
    fields = {field.name: field for field in project.fields}
    form = MatchingForm(shown, list(fields.values()))
    pages = {name: Paginator(shown[name], _PAGE).get_page(request.GET.get(name)) for name in _LISTS}
    tables.log_shown(table, request.user, pages["conflicts"])
    for conflict in pages["conflicts"]:
        field = fields.get(conflict["field"])
        conflict["is_contested"] = field and field.field == "one" and len(conflict["after"]) > 1
        for key in ("stands", "table", "after"):
            conflict[key] = _in_words(field, conflict[key])
    for column, role in zip(shown["columns"], form.roles(), strict=True):
        column |= {"role": role, "field": fields.get(shown["matching"]["columns"].get(column["name"]))}
        for sample in (sample for sample in column["samples"] if sample["values"]):
            sample["values"] = _in_words(column["field"], sample["values"])
    return {"form": form, "preview": shown, "counts": shown["counts"], **pages}


def _in_words(field: Label | None, values: Sequence[str]) -> list[str]:
    return [value_in_words(field.value_type, value) if field else value for value in values]
