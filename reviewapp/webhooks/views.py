from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from extraction.errors import InputError
from reviewapp.accounts.repeats import once
from reviewapp.db.paging import page_of
from reviewapp.documents.texts import stored_documents
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.webhooks import changes, endpoints
from reviewapp.webhooks.models import Delivery, Endpoint


class EndpointForm(forms.Form):
    url = forms.CharField(label="URL", widget=forms.URLInput({"autocomplete": "off"}))
    types = forms.MultipleChoiceField(
        label="Send",
        choices=[(kind, kind) for kind in changes.TYPES],
        initial=list(changes.TYPES),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one."},
    )


class NewEndpointForm(EndpointForm):
    backfill = forms.BooleanField(label="Send the project's earlier changes too", required=False)


@project_view(AUDIT, change=MANAGE)
@once()
def webhooks(request: Request, project: Project) -> HttpResponse:
    form = NewEndpointForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            made = endpoints.add_endpoint(project=project, user=request.user, **form.cleaned_data)
        except InputError as error:
            form.add_error("url", str(error))
        else:
            return _secret(request, project, made)
    rows = [(row, endpoints.shown_url(project, row)) for row in project.endpoints.order_by("id")]
    context = {"project": project, "form": form, "endpoints": rows}
    return render(request, "webhooks/list.html", context, status=422 if form.errors else 200)


@project_view(AUDIT, change=MANAGE)
@once()
def webhook(request: Request, project: Project, id: int) -> HttpResponse:
    endpoint = endpoints.find_endpoint(project, id)
    form = EndpointForm(initial={"url": endpoint.url, "types": endpoint.types})
    if request.method == "POST":
        if "action" in request.POST:
            return _act(request, project, endpoint, request.POST["action"])
        if (form := EndpointForm(request.POST)).is_valid():
            try:
                endpoints.change_endpoint(endpoint=endpoint, user=request.user, **form.cleaned_data)
            except InputError as error:
                form.add_error("url", str(error))
            else:
                messages.success(request, "Saved.")
                return redirect(request.path)
    context = {"project": project, "endpoint": endpoint, "url": endpoints.shown_url(project, endpoint)}
    context |= {"form": form, **_log(request, project, endpoint)}
    return render(request, "webhooks/webhook.html", context, status=422 if form.errors else 200)


def _act(request: Request, project: Project, endpoint: Endpoint, action: str) -> HttpResponse:
    asked: dict[str, Any] = {"endpoint": endpoint, "user": request.user}
    match action:
        case "rotate":
            endpoints.rotate_secret(**asked)
            return _secret(request, project, endpoint)
        case "remove":
            endpoints.remove_endpoint(**asked)
            messages.success(request, "The webhook was removed.")
            return redirect("webhooks", project.slug)
        case "pause" | "resume":
            endpoints.change_endpoint(**asked, active=action == "resume")
        case "ping":
            endpoints.ping(**asked)
            messages.success(request, "A test message is queued.")
        case "replay":
            count = endpoints.replay(**asked, delivery_id=_number(request.POST.get("delivery")))
            messages.success(request, f"Queued again: {count:,}.")
        case _:
            raise InputError("There is no such action. Reload the page.")
    return redirect(request.get_full_path())


def _secret(request: Request, project: Project, endpoint: Endpoint) -> HttpResponse:
    return render(request, "webhooks/secret.html", {"project": project, "endpoint": endpoint})


def _number(text: str | None) -> int | None:
    if text and not (text.isdecimal() and len(text) < 19):
        raise InputError("A delivery is named by its number.")
    return int(text) if text else None


def _log(request: Request, project: Project, endpoint: Endpoint) -> dict[str, Any]:
    rows, state = endpoint.deliveries.all(), request.GET.get("state", "")
    state = state if state in Delivery.State.values else ""
    retried = Q(state=Delivery.State.PENDING, tries__gt=0) if state == Delivery.State.FAILED else Q()
    rows = rows.filter(Q(state=state) | retried) if state else rows
    page = page_of(rows, "-id", request.GET.get("after", ""))
    named = stored_documents(project).filter(id__in=[d.document for d in page.rows]).only("name", "state")
    documents = named.in_bulk()
    deliveries = [
        (
            row,
            documents.get(row.document or 0),
            [a | {"at": datetime.fromisoformat(a["at"])} for a in row.attempts],
        )
        for row in page.rows
    ]
    is_sending = endpoint.active and any(row.state == "pending" and not row.tries for row in page.rows)
    return {
        "is_sending": is_sending,
        "deliveries": deliveries,
        "page": page,
        "state": state,
        "states": Delivery.State.choices,
    }
