"""The pages of a bulk decision: its preview, what it did, and its undo."""

import re
import uuid
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from extraction.errors import InputError
from reviewapp.audit.chain import log_access
from reviewapp.projects.access import DECIDE, READ, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.review import bulk, operations
from reviewapp.review.filters import filtered_items, open_items, read_filter
from reviewapp.review.journal import Context
from reviewapp.review.models import Decision, Item
from reviewapp.review.undo import undo
from reviewapp.workbench import listings
from reviewapp.workbench.options import parts_of

_HIDDEN = "This project hides which answers are random checks, so only an admin accepts in bulk."
_PATIENCE = 5  # A preview searches longer than a list does.
page_or_form = require_http_methods(["GET", "HEAD", "POST"])


@page_or_form
@never_cache
@project_view(DECIDE)
def accept(request: Request, project: Project) -> HttpResponse:
    user = request.user
    if not project.shows_scores:
        raise PermissionDenied(_HIDDEN)
    if request.method == "POST":
        versions = _ticked(request)
        first = bulk.accept_all(project=project, user=user, versions=versions, context=_context(request))
        return _done(request, project, first, versions)
    items = filtered_items(project, request.GET)
    items = open_items(project) if items is None else items
    after, q = request.GET.get("after", ""), read_filter(project, request.GET).get("q", "")
    unclear = Exists(Item.objects.filter(bulk.AMBIGUOUS, id=OuterRef("id")))
    takeable = bulk.takeable(user) & ~unclear
    page = listings.item_page(project, items.filter(takeable), after, q, size=bulk.MOST, patience=_PATIENCE)
    context = {
        "rows": listings.span_rows(project, user.username, [item.span for item in page.rows]),
        "left_out": listings.item_page(project, items.exclude(takeable), after, q, size=bulk.MOST),
    }
    return render(request, "workbench/accept.html", _preview(request, project, page) | context)


@page_or_form
@never_cache
@project_view(DECIDE)
def apply(request: Request, project: Project, decision_id: int) -> HttpResponse:
    user, correction = request.user, bulk.Correction.of(project, decision_id)
    if "everywhere" in request.POST:
        key = _context(request).key
        return redirect(
            operations.start_everywhere(project=project, user=user, decision_id=decision_id, key=key)
        )
    if request.method == "POST":
        versions = _ticked(request)
        first = bulk.apply_all(
            project=project, user=user, correction=correction, versions=versions, context=_context(request)
        )
        return _done(request, project, first, versions)
    spans = bulk.undecided(correction.lookalikes(project), user)
    page = listings.span_page(
        project, spans, request.GET.get("after", ""), q=correction.text(), size=bulk.MOST, patience=_PATIENCE
    )
    states, excerpts = correction.outcomes(page.rows), correction.excerpts(page.rows)
    matches = [span for span in page.rows if span.id in states]
    rows = listings.span_rows(project, user.username, matches)
    source = correction.decision.document_id
    log_access(project, user.username, [source], "search")
    context = {
        "correction": correction,
        "before": excerpts.snippet(source, parts_of(correction.before)),
        "after": excerpts.snippet(source, parts_of(correction.after)),
        "rows": [
            replace(row, snippet=excerpts.snippet(span.document_id, parts_of(states[span.id])))
            for row, span in zip(rows, matches, strict=True)
        ],
    }
    return render(request, "workbench/apply.html", _preview(request, project, page) | context)


@page_or_form
@never_cache
@project_view(READ, change=DECIDE)
def batch(request: Request, project: Project, decision_id: int) -> HttpResponse:
    made = Decision.objects.filter(project=project, source=Decision.Source.BULK).exclude(action="undo")
    first = made.filter(id=decision_id).select_related("user").first()
    if first is None:
        raise Http404("The project has no such bulk decision.")
    decisions = made.filter(batch=first.batch)
    if request.method == "POST" and operations.is_long_to_undo(first):
        key = _context(request).key
        return redirect(
            operations.start_undo(project=project, user=request.user, decision_id=first.id, key=key)
        )
    if request.method == "POST":
        undo(project=project, user=request.user, decision_id=first.id, context=_context(request))
        return _to_batch(request, project, first)
    spans = [decision.span for decision in decisions.select_related("answer").order_by("id")[: bulk.MOST]]
    living = [span for span in spans if span and span.status in listings.STATUSES]
    context = {
        "project": project,
        "first": first,
        "count": decisions.count(),
        "most": bulk.MOST,
        "undone": decisions.exclude(undone_by=None).count(),
        "may_undo": project.can_manage or (project.can_decide and first.user == request.user),
        "rows": listings.span_rows(project, request.user.username, living),
    } | _form(request, project)
    return render(request, "workbench/batch.html", context)


def _preview(request: Request, project: Project, page: Any) -> dict[str, Any]:
    return {"project": project, "page": page, "most": bulk.MOST} | _form(request, project)


def _form(request: Request, project: Project) -> dict[str, Any]:
    """Its script tells the saver of the form's key, by which U undoes the decision."""
    return {"key": uuid.uuid4().hex, "setup": {"slug": project.slug, "user": request.user.id}}


def _context(request: Request) -> Context:
    return Context(request.POST.get("key") or None)


def _ticked(request: Request) -> bulk.Versions:
    pairs = [re.fullmatch(r"([0-9]{1,18}):([0-9]{1,9})", value) for value in request.POST.getlist("span")]
    if not all(pairs):
        raise InputError("The form does not come from a preview. Open the preview again.")
    return {int(pair[1]): int(pair[2]) for pair in pairs if pair}


def _done(request: Request, project: Project, first: Decision, versions: bulk.Versions) -> HttpResponse:
    if missed := len(versions) - Decision.objects.filter(batch=first.batch).count():
        were = pluralize(missed, "value was,values were")
        messages.warning(request, f"{missed} {were} left out: changed or taken by someone since the preview.")
    return _to_batch(request, project, first)


def _to_batch(request: Request, project: Project, first: Decision) -> HttpResponse:
    """The filter goes along, so that the way back to reviewing keeps it."""
    return redirect(reverse("bulk-decision", args=[project.slug, first.id], query=request.GET))
