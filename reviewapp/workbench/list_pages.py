"""The pages that list items, documents and spans."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from reviewapp.db.paging import Page
from reviewapp.documents.texts import documents_of
from reviewapp.projects.access import AUDIT, READ, Request, project_view
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.projects.templatetags.fields import engine_title, label_word, path_in_words
from reviewapp.review import assignments
from reviewapp.review.filters import filtered_items, filtered_spans, open_items, read_filter
from reviewapp.review.models import ANYONE, Item, Span
from reviewapp.workbench import listings, workload

_LATEST_IMPORTS = 100
_PINS = {"document": "document", "span": "value", "status": "status"}
_MENU_TITLES = {
    "assignee": "Assigned to",
    "engine": "Found by",
    "import": "Added with",
    "reason": "Why it waits",
}


@require_safe
@never_cache
@project_view(READ)
def queue(request: Request, project: Project) -> HttpResponse:
    items, q = filtered_items(project, request.GET), read_filter(project, request.GET).get("q", "")
    page = listings.item_page(project, open_items(project) if items is None else items, _after(request), q)
    context = _listing(request, project, page, "label", "reason", "stage", "assignee", "engine", "import") | {
        "rows": listings.item_rows(project, request.user.username, page.rows),
        "batches": workload.recent_batches(project, request.user),
    }
    return render(request, "workbench/queue.html", context)


@require_safe
@never_cache
@project_view(READ)
def spans(request: Request, project: Project) -> HttpResponse:
    wanted = read_filter(project, request.GET)
    found = filtered_spans(project, wanted)
    page = listings.span_page(project, found, _after(request), wanted.get("status", ""), wanted.get("q", ""))
    context = _listing(request, project, page, "label", "status", "engine", "import")
    context["rows"] = listings.span_rows(project, request.user.username, page.rows)
    return render(request, "workbench/spans.html", context)


@require_safe
@never_cache
@project_view(READ)
def documents(request: Request, project: Project) -> HttpResponse:
    wanted = read_filter(project, request.GET)
    page = listings.document_page(project, wanted, _after(request))
    context = _listing(request, project, page, "state", "assignee", "import")
    context["has_team"] = assignments.reviewers_of(project).count() > 1
    context["rows"] = listings.document_rows(project, request.user.username, page.rows, wanted.get("q", ""))
    return render(request, "workbench/documents.html", context)


@require_safe
@never_cache
@project_view(AUDIT)
def team(request: Request, project: Project) -> HttpResponse:
    context = {"project": project, "backlog": workload.backlog(project), "work": workload.work(project)}
    context["shares"] = workload.shares(project)
    return render(request, "workbench/team.html", context)


def _after(request: Request) -> str:
    return request.GET.get("after", "")


def _listing(request: Request, project: Project, page: Page, *menus: str) -> dict[str, Any]:
    """A list's context. The form shows every condition that is in force, and "Clear" drops them all."""
    wanted = read_filter(project, request.GET)
    pinned = {name: wanted[name] for name in ("document", "span", "status") if name in wanted.keys() - menus}
    named = documents_of(project).filter(id=wanted["document"]).first() if "document" in wanted else None
    offered = (_menu(project, name, str(wanted.get(name, ""))) for name in menus)
    return {
        "project": project,
        "page": page,
        "counts": counts(project.id).summary,
        "wanted": wanted,
        "query": urlencode(wanted),
        "menus": [menu for menu in offered if len(menu["options"]) > 1 or menu["chosen"]],
        "pinned": [
            (
                name,
                value,
                f"Only {named.name}" if named and name == "document" else f"Only this {_PINS[name]}",
            )
            for name, value in pinned.items()
        ],
    }


def _menu(project: Project, name: str, chosen: str) -> dict[str, Any]:
    options = {str(value): title for value, title in _options(project, name)}
    if chosen:
        options.setdefault(chosen, chosen)
    title = label_word(project) if name == "label" else _MENU_TITLES.get(name, name)
    return {"name": name, "title": title, "options": options, "chosen": chosen}


def _options(project: Project, name: str) -> Iterable[tuple[Any, Any]]:
    match name:
        case "label":
            return ((own, path_in_words(own)) for own in project.labels.values_list("name", flat=True))
        case "import":
            return (
                project.imports.filter(taken_back_at=None)
                .order_by("-id")
                .values_list("id", "name")[:_LATEST_IMPORTS]
            )
        case "engine":
            runs = project.runs.order_by("-id").values_list("engines", flat=True)[:_LATEST_IMPORTS]
            return ((engine, engine_title(engine)) for engine in sorted({*project.engines}.union(*runs)))
        case "assignee":
            people = assignments.reviewers_of(project).filter(id__in=project.assignment_set.values("user"))
            return [(ANYONE, "Nobody"), *people.values_list("id", "username")]
        case "reason":
            return Item.Reason.choices if project.shows_scores else Item.Reason.choices[2:]
        case "stage":
            return workload.STAGES.items()
        case "status":
            return Span.Status.choices[0 if project.shows_scores else 2 : -1]
        case _:
            return ((state, title) for state, (title, _) in listings.DOCUMENT_STATES.items())
