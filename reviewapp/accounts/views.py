"""Signing in."""

from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from reviewapp.accounts.credentials import link_holder, use_link
from reviewapp.accounts.forms import SignInForm


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    redirect_authenticated_user = True

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, provider=provider_name())

    def form_valid(self, form: Any) -> HttpResponse:
        self.request.session.clear_expired()
        return super().form_valid(form)

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error("__all__", "throttled"):
            response.status_code = 429
        return response


def provider_name() -> str:
    """What the pages call the OpenID Connect provider, if there is one."""
    return (settings.OIDC["name"] or "single sign-on") if settings.OIDC["issuer"] else ""


def destination(request: HttpRequest) -> str:
    """Where `?next=` points, if that is a path on this site."""
    path = request.GET.get("next", "")
    safe = path.startswith("/") and path.isprintable() and url_has_allowed_host_and_scheme(path, None)
    return path if safe else "/"


@require_http_methods(["GET", "HEAD", "POST"])
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only its button uses the link, since chats and mail filters open every link that they see."""
    is_pressed = request.method == "POST"
    user = use_link(secret) if is_pressed else link_holder(secret)
    if user is None:
        if request.user.is_authenticated:  # Most likely they have opened their own link a second time.
            return HttpResponseRedirect(destination(request))
        raise Http404(
            "This link was used already, or has expired. An admin can make a new one, on the Users page or "
            "with `spanreview user reset NAME`."
        )
    if not is_pressed:
        return render(request, "accounts/link.html", {"holder": user})
    login(request, user)
    request.session["by_link"] = True  # They may set a password without knowing the old one.
    return HttpResponseRedirect(destination(request))
