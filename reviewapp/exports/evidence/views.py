"""The auditor's pages."""

import json
from typing import Any

import orjson
from django.http import FileResponse, Http404, HttpResponse, JsonResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST, require_safe

from extraction.errors import InputError
from reviewapp.audit import export
from reviewapp.audit.models import Event
from reviewapp.db.paging import page_of
from reviewapp.exports.evidence import packages, trail_files
from reviewapp.exports.evidence.event_wording import action_in_words
from reviewapp.exports.evidence.findings import examine
from reviewapp.exports.evidence.story import story
from reviewapp.exports.evidence.trail_filters import SYSTEM, Filters, distinct
from reviewapp.exports.evidence.wording import Reader
from reviewapp.exports.sheet.files import site_of
from reviewapp.operations.lifecycle import start
from reviewapp.operations.models import Operation
from reviewapp.projects.access import AUDIT, Request, project_view
from reviewapp.projects.models import Project

MAX_LINKS = 200


def _people(project: Project, filters: Filters) -> list[str]:
    names = {*distinct(project, "actor"), *project.memberships.values_list("user__username", flat=True)}
    return sorted((names | {filters.person}) - {"", SYSTEM})


def _actions(project: Project) -> list[tuple[str, str]]:
    """The filter's choices, each with its words."""
    actions = distinct(project, "action")
    words = {name: action_in_words(name) for action in actions for name in (action.partition(".")[0], action)}
    return sorted(words.items(), key=lambda choice: choice[1].removesuffix(" all"))


@require_safe
@project_view(AUDIT)
def trail(request: Request, project: Project) -> HttpResponse:
    filters = Filters.from_query(request.GET)
    page = page_of(filters.events(project), "-sequence", request.GET.get("after", ""))
    context = {
        "project": project,
        "filters": filters,
        "entries": Reader(project, request.user).entries(page.rows),
        "page": page,
        "people": [SYSTEM, *_people(project, filters)],
        "actions": _actions(project),
    }
    return render(request, "evidence/trail.html", context)


@require_safe
@project_view(AUDIT)
def event(request: Request, project: Project, sequence: int) -> HttpResponse:
    found = Event.objects.filter(project_id=project.id, sequence=sequence).first()
    if found is None:
        raise Http404("The trail has no such event.")
    context = {
        "project": project,
        "entry": Reader(project, request.user).entries([found], MAX_LINKS)[0],
        "data": json.dumps(orjson.loads(found.payload)["data"], indent=2, ensure_ascii=False),
    }
    return render(request, "evidence/event.html", context)


@require_safe
@project_view(AUDIT)
def access_log(request: Request, project: Project) -> HttpResponse:
    filters = Filters.from_query(request.GET)
    page = page_of(filters.accesses(project), "-id", request.GET.get("after", ""))
    context = {
        "project": project,
        "filters": filters,
        "rows": trail_files.describe_accesses(project, page.rows),
        "page": page,
        "people": _people(project, filters),
    }
    return render(request, "evidence/access.html", context)


@require_GET
@project_view(AUDIT)
def export_trail(request: Request, project: Project) -> StreamingHttpResponse:
    format, filters = request.GET.get("format", "jsonl"), Filters.from_query(request.GET)
    return trail_files.trail(project=project, user=request.user, format=format, filters=filters)


@require_GET
@project_view(AUDIT)
def export_access_log(request: Request, project: Project) -> StreamingHttpResponse:
    format, filters = request.GET.get("format", "csv"), Filters.from_query(request.GET)
    return trail_files.access_log(project=project, user=request.user, format=format, filters=filters)


@require_safe
@project_view(AUDIT)
def checkpoint(request: Request, project: Project) -> HttpResponse:
    head = export.checkpoint(project)
    name = f"{project.slug}-checkpoint-{head['sequence']}.json"
    return JsonResponse(head, headers={"Content-Disposition": f'attachment; filename="{name}"'})


@require_GET
@project_view(AUDIT)
def package(request: Request, project: Project) -> FileResponse:
    originals = request.GET.get("originals") == "true"
    return packages.download(project=project, user=request.user, site=site_of(request), originals=originals)


@require_POST
@project_view(AUDIT)
def check(request: Request, project: Project) -> HttpResponse:
    context = _proof_context(project, "")
    try:
        if (file := request.FILES.get("file")) is None:
            raise InputError("Choose a package or a trail to check.")
        context |= {"finding": examine(project, file), "file_name": file.name}
    except InputError as error:
        return render(request, "evidence/proof.html", context | {"refusal": str(error)}, status=422)
    return render(request, "evidence/proof.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@project_view(AUDIT)
def proof(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        return redirect(start("trail.replay", project=project, user=request.user))
    return render(request, "evidence/proof.html", _proof_context(project, request.GET.get("operation", "")))


def _proof_context(project: Project, operation: str) -> dict[str, Any]:
    replays = project.operations.filter(kind="trail.replay", state=Operation.State.DONE).order_by("-id")
    shown = (replays.filter(id=operation) if operation.isdecimal() else replays).first()
    return {
        "project": project,
        "head": export.checkpoint(project),
        "replayed": shown,
        "result": shown and shown.result,
    }


@require_safe
@project_view(AUDIT)
def span(request: Request, project: Project, span_id: int) -> HttpResponse:
    context = story(project=project, user=request.user, span_id=span_id)
    return render(request, "evidence/span.html", context | {"project": project})
