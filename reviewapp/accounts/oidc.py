"""Signing in through an OpenID Connect provider. Authlib is loaded only when someone does."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from reviewapp.accounts.credentials import digest
from reviewapp.accounts.models import Invitation, User
from reviewapp.accounts.users import add_user
from reviewapp.accounts.views import destination
from reviewapp.errors import ConflictError
from reviewapp.logs import summary

logger = logging.getLogger(__name__)


@lru_cache(maxsize=1)
def _client(issuer: str, client_id: str, client_secret: str) -> Any:
    from authlib.integrations.django_client import OAuth

    discovery = issuer.rstrip("/") + "/.well-known/openid-configuration"
    _check_issuer(issuer, discovery)
    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=client_secret or None,
        server_metadata_url=discovery,
        client_kwargs={
            "scope": "openid profile email",
            "code_challenge_method": "S256",
            "default_timeout": 10,
        },
    )


def _check_issuer(issuer: str, discovery: str) -> None:
    """Some versions of Authlib check this too, but none gives the issuer that it found."""
    import requests

    found = str(requests.get(discovery, timeout=10).json()["issuer"])
    if found.rstrip("/") != issuer.rstrip("/"):
        advice = (
            "Use that with your tenant's id in place of {tenantid}" if "{tenantid}" in found else "Use that"
        )
        raise PermissionDenied(
            f"The provider says that its issuer is {found[:300]}, but SPANREVIEW_OIDC_ISSUER is {issuer}. "
            f"{advice}, if it is the provider that you meant."
        )


def _require_configured() -> None:
    if not settings.OIDC["issuer"]:
        raise Http404("Single sign-on is not set up.")


@contextmanager
def _provider() -> Iterator[Any]:
    _require_configured()
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield _client(*(settings.OIDC[name] for name in ("issuer", "client_id", "client_secret")))
    except (AuthlibBaseError, JoseError, OSError, ValueError, KeyError) as error:
        code = re.sub(r"\W", "", str(getattr(error, "error", "")))[:40] or type(error).__name__
        logger.warning("Single sign-on failed: %s (%s).", code, summary(error))
        raise PermissionDenied(
            f"Single sign-on failed ({code}). Try again from the sign-in page, or tell your admin."
        ) from None


@require_GET
def begin(request: HttpRequest) -> HttpResponse:
    with _provider() as client:
        response: HttpResponse = client.authorize_redirect(
            request, settings.PUBLIC_URL + reverse("oidc-back")
        )
    request.session["oidc_next"] = destination(request)
    return response


@require_POST
@login_required
def connect(request: HttpRequest) -> HttpResponse:
    """Tie the provider's account to the one that is signed in."""
    _require_configured()
    request.session["oidc_connect"] = True
    # Not a redirect: the content security policy lets no form lead to another site.
    return HttpResponse(headers={"Refresh": f"0; url={reverse('oidc')}?next={reverse('account')}"})


@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    connecting = request.session.pop("oidc_connect", False) and request.user.is_authenticated
    with _provider() as client:
        claims = client.authorize_access_token(request)["userinfo"]
        identity = f"{claims['iss']} {claims['sub']}"
    path = request.session.pop("oidc_next", "/")
    user = User.objects.filter(identity=identity).first()
    if connecting:
        user = _connected(cast(User, request.user), user, identity)
        messages.success(request, "Single sign-on is connected.")
    elif user is None:
        user = _new_user(claims, identity, path)
    if not user.is_active:
        raise PermissionDenied("Your account is deactivated.")
    login(request, user)
    request.session.pop("by_link", None)
    return HttpResponseRedirect(path)


def _connected(user: User, holder: User | None, identity: str) -> User:
    if holder and holder != user:
        raise ConflictError(f"That account of the provider is already connected to {holder.username}.")
    user.identity = identity
    if not user.is_superuser:  # A site admin keeps a way in for when the provider is down.
        user.set_unusable_password()
    user.save(update_fields=["identity", "password"])
    return user


@transaction.atomic
def _new_user(claims: Mapping[str, Any], identity: str, path: str) -> User:
    """Never an existing user of the same name or address: at many providers, people choose those freely."""
    secret = path.removeprefix("/join/").rstrip("/")
    invited = Invitation.objects.filter(digest=digest(secret), expires_at__gt=timezone.now()).exists()
    if not invited and settings.OIDC["sign_up"].lower() not in ("1", "true", "yes"):
        raise PermissionDenied(
            "You have no account here yet. Ask a project's admin for an invitation. If you have one with a "
            "password, sign in with that, and connect single sign-on on your account page."
        )
    wanted = str(claims.get("preferred_username") or claims.get("email") or "")
    stem = re.sub(r"[^\w.@+-]+", "-", wanted).strip("_.@+-")[:140] or "user"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    user = add_user(next(name for name in names if not User.objects.filter(username__iexact=name).exists()))
    user.identity = identity
    user.save(update_fields=["identity"])
    return user
