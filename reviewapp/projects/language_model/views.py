"""The page on which a site admin sets up and tries the language model."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from extraction.engines.llm.server import ServerSettings
from extraction.errors import InputError
from reviewapp.errors import ConflictError
from reviewapp.projects.access import Request
from reviewapp.projects.language_model import server_setup
from reviewapp.projects.language_model.server_setup import MOST_AT_ONCE, MOST_SECONDS, Entered
from reviewapp.projects.language_model.trial import SAMPLE, Trial, try_server
from reviewapp.projects.models import SavedServer

_AS_TYPED = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class ServerForm(forms.Form):
    url = forms.CharField(
        label="Address",
        widget=forms.URLInput(_AS_TYPED),
        help_text="Of any OpenAI-compatible server. It usually ends in /v1.",
    )
    model = forms.CharField(widget=forms.TextInput(_AS_TYPED), help_text="Its name on that server.")
    key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),  # Not the admin's own password.
        help_text="It is stored encrypted, and never shown again. Leave it empty if the server needs none.",
    )
    no_key = forms.BooleanField(label="Remove the saved key", required=False)
    timeout = forms.IntegerField(
        label="Time limit",
        min_value=1,
        max_value=MOST_SECONDS,
        initial=120,
        help_text="Seconds for a request.",
    )
    concurrency = forms.IntegerField(
        label="Requests at once",
        min_value=1,
        max_value=MOST_AT_ONCE,
        initial=4,
        help_text="Lower it if the server limits your rate.",
    )

    def __init__(self, data: Any, saved: SavedServer | None) -> None:
        super().__init__(data, initial=vars(saved) if saved else {})
        if saved and saved.encrypted_key:
            self.fields["key"].help_text = "A key is saved. Leave this empty to keep it."
        else:
            del self.fields["no_key"]

    def entered(self) -> Entered:
        if not self.is_valid():
            raise InputError(" ".join(f"{field.label}: {error}" for field in self for error in field.errors))
        given = self.cleaned_data
        key = given["key"] or ("" if given.get("no_key") else None)
        return Entered(given["url"], given["model"], key, given["timeout"], given["concurrency"])


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def language_model(request: Request) -> HttpResponse:
    server_setup.require_site_admin(request.user)
    if "remove" in request.POST:
        server_setup.remove_server(user=request.user)
        messages.success(request, "The server and its key are removed.")
        return redirect("language-model")
    saved = SavedServer.objects.first()
    form = ServerForm(request.POST if request.method == "POST" else None, saved)
    if form.is_valid():
        try:
            server_setup.save_server(user=request.user, entered=form.entered())
        except InputError as error:
            again = " Enter the API key again, too." if form.cleaned_data["key"] else ""
            form.add_error(None, f"{error}{again}")
        else:
            messages.success(request, "Saved. It applies to the next documents, with no restart.")
            return redirect("language-model")
    context = {
        "form": form,
        "saved": saved,
        "operators": ServerSettings.from_environment(),
        "projects": server_setup.projects_that_ask(),
        "sample": SAMPLE,
    }
    return render(request, "language_model/server.html", context, status=422 if form.errors else 200)


@require_POST
@login_required
def trial(request: Request) -> HttpResponse:
    """Tries what is on the page, saved or not."""
    server_setup.require_site_admin(request.user)
    try:
        settings = ServerSettings.from_environment()
        if not settings.url:
            settings = server_setup.checked(ServerForm(request.POST, SavedServer.objects.first()).entered())
        tried = try_server(settings)
    except (InputError, ConflictError) as error:
        tried = Trial([str(error)])
    return render(request, "language_model/trial.html", {"trial": tried})
