"""A user's own page: their password and their API tokens."""

from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from reviewapp.accounts import credentials
from reviewapp.accounts.forms import PasswordForm
from reviewapp.accounts.models import User
from reviewapp.accounts.repeats import once
from reviewapp.accounts.views import provider_name


def _may_set_password(request: HttpRequest, user: User) -> bool:
    """A password of their own making would let someone back in whom the provider has shut out."""
    return user.has_password or not user.identity or bool(request.session.get("by_link"))


def _page(request: HttpRequest, form: PasswordForm | None = None, **context: Any) -> HttpResponse:
    user = cast(User, request.user)
    context |= {
        "form": (form or PasswordForm(request, user)) if _may_set_password(request, user) else None,
        "tokens": credentials.live_tokens(user),
        "provider": provider_name(),
        "site": settings.PUBLIC_URL,
    }
    return render(request, "accounts/account.html", context, status=422 if form else 200)


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def account(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    user = cast(User, request.user)
    if not _may_set_password(request, user):
        raise PermissionDenied("You sign in through your organisation, so you have no password here.")
    form = PasswordForm(request, user, request.POST)
    if not form.is_valid():
        return _page(request, form)
    user.set_password(form.cleaned_data["password"])
    user.save(update_fields=["password"])
    user.links.all().delete()
    request.session.pop("by_link", None)
    update_session_auth_hash(request, user)
    messages.success(request, "Your password is set, and any other browser is signed out.")
    return redirect("account")


@require_POST
@login_required
@once("../")
def make_token(request: HttpRequest) -> HttpResponse:
    # Shown in this reply alone: a redirect would have to carry it in a cookie or the session.
    token = credentials.create_token(cast(User, request.user), request.POST.get("name", "").strip())
    return _page(request, token=token)


@require_POST
@login_required
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    credentials.revoke_token(cast(User, request.user), token_id)
    messages.success(request, "The token is revoked.")
    return redirect("account")
