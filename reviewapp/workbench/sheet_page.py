from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Value, Window
from django.http import HttpResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from extraction.labels import TABLE
from reviewapp.audit.chain import log_access
from reviewapp.exports.sheet import files
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.exports.sheet.selection import ANY_CHECK, STATES, WITH_REASON, Selection, field_types, rules_of
from reviewapp.projects.access import AUDIT, READ, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project
from reviewapp.projects.templatetags.fields import path_in_words
from reviewapp.workbench.sheet_grid import Grid

SIZE = 100  # Documents on a page.
_MOST_IMPORTS = 200  # The latest are offered. An address can name any.


def _day(label: str) -> forms.DateField:
    return forms.DateField(required=False, label=label, widget=forms.DateInput({"type": "date"}))


class SelectionForm(forms.Form):
    """The selection checks the names that it is given, so the lists here only offer them."""

    q = forms.CharField(
        required=False, max_length=200, label="Find", widget=forms.SearchInput({"placeholder": "Find"})
    )
    field = forms.CharField(required=False, strip=False, label="Find in", widget=forms.Select)
    state = forms.CharField(required=False, label="State", widget=forms.Select)
    check = forms.CharField(required=False, strip=False, label="Failed check", widget=forms.Select)
    dated = forms.CharField(required=False, strip=False, label="Which date", widget=forms.Select)
    since = _day("From")
    until = _day("To")
    sort = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)
    down = forms.BooleanField(required=False, widget=forms.HiddenInput)
    table = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)
    page = forms.IntegerField(required=False, min_value=1, max_value=10**6)

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query)
        self.fields["import"] = forms.IntegerField(
            required=False, min_value=0, max_value=2**63 - 1, widget=forms.Select
        )

    def offer(self, project: Project) -> list[forms.BoundField]:
        """Fill the lists, and give those in which the project has something to choose."""
        types, rules = field_types(project), rules_of(project)
        checks = rules | {WITH_REASON: "Fails, but kept with a reason"}
        lists: dict[str, dict[Any, str]] = {
            "field": {"": "In any field"} | {x: f"In {path_in_words(x)}" for x in types if types[x] != TABLE},
            "state": {"": "Any state"} | STATES,
            "check": {"": "Passes or fails"} | ({ANY_CHECK: "Fails any check"} | checks if rules else {}),
            "import": {"": "Any import"} | self._imports(project),
            "dated": {"": "Day added"} | {x: path_in_words(x) for x in types if types[x] == "date"},
        }
        for name, choices in lists.items():
            self.fields[name].widget.choices = list(choices.items())
        return [self[name] for name in ("field", "state", "check", "import") if len(lists[name]) > 1]

    def _imports(self, project: Project) -> dict[int, str]:
        standing = project.imports.filter(taken_back_at=None).only("name", "created_at").order_by("-id")
        offered = [*standing[:_MOST_IMPORTS], *project.imports.filter(id=self.cleaned_data["import"] or 0)]
        return {own.id: f"{own.name[:60]}, {own.created_at.day} {own.created_at:%b %H:%M}" for own in offered}


@require_GET
@project_view(READ)
def sheet(request: Request, project: Project) -> HttpResponse:
    if not project.shows_scores:
        raise PermissionDenied("This project hides scores from reviewers, and the sheet would reveal them.")
    if not project.has_sheet:
        return render(request, "sheets/sheet.html", {"project": project})
    form, sheet = SelectionForm(request.GET), Sheet(project)
    given = cleaned(form)
    files.check_table(sheet, given["table"])
    table = given["table"] or ("" if sheet.columns else next(iter(sheet.tables), ""))
    selection = Selection.of(given)
    ids, paging = _page(project, selection, given["page"] or 1)
    grid = Grid(sheet, ids, table)
    log_access(project, request.user.username, ids, "search")
    context = {"project": project, "form": form, "lists": form.offer(project), "selection": selection}
    context |= {"tables": list(sheet.tables), "table": table, "has_columns": bool(sheet.columns)}
    context |= {"heads": grid.heads, "rows": grid.lines(), "paging": paging}
    return render(request, "sheets/sheet.html", context)


def _page(project: Project, selection: Selection, number: int) -> tuple[list[int], dict[str, int]]:
    """A page past the end, as after its rows were reviewed, gives way to the first."""
    passed = SIZE * (number - 1)
    size = Window(Count("id")) if selection.is_filtered else Value(counts(project.id).summary["documents"])
    found = list(selection.documents(project).values_list("id", size)[passed : passed + SIZE])
    if not found and number > 1:
        return _page(project, selection, 1)
    total, last = found[0][1] if found else 0, passed + len(found)
    paging = {"first": passed + 1, "last": last, "total": total, "previous": number - 1}
    return [id for id, _ in found], paging | {"next": number + 1 if last < total else 0}


@require_GET
@project_view(AUDIT)
def export(request: Request, project: Project) -> StreamingHttpResponse:
    """As on the screen, a value that waits is there with its mark. JSON Lines has no mark, so omits it."""
    given, format = cleaned(SelectionForm(request.GET)), request.GET.get("format", "xlsx")
    return files.download(
        project,
        request.user,
        format,
        files.site_of(request),
        waiting=format != "jsonl",
        selection=Selection.of(given),
        table=given["table"],
    )
