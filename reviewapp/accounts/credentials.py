"""API tokens and one-time links. Both are long random secrets, so a plain hash is safe to store."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from extraction.errors import InputError
from reviewapp.accounts.models import ApiToken, SignInLink, User
from reviewapp.accounts.users import require_active
from reviewapp.db.rows import Columns, query
from reviewapp.errors import ConflictError

LINK_LIFE = timedelta(days=7)
_USER = Columns(User, "u")
_TOKEN_USER = (
    f"SELECT {_USER} FROM accounts_user u JOIN accounts_apitoken t ON t.user_id = u.id "
    "WHERE t.digest = %s AND t.revoked_at IS NULL AND u.is_active"
)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_token(user: User, name: str = "") -> str:
    if len(name) > 100 or not name.isprintable():
        raise InputError("A token's name has at most 100 printable characters.")
    token = "sr_" + secrets.token_urlsafe(32)
    ApiToken.objects.create(user=user, name=name, digest=digest(token), hint=token[:9])
    return token


def live_tokens(user: User) -> QuerySet[ApiToken]:
    return user.tokens.filter(revoked_at=None).order_by("-id")


def revoke_token(user: User, token_id: int) -> None:
    if not live_tokens(user).filter(id=token_id).update(revoked_at=timezone.now()):
        raise Http404("You have no such token, or it was revoked already.")


def revoke_tokens(user: User) -> None:
    live_tokens(user).update(revoked_at=timezone.now())


def user_for_token(token: str) -> User | None:
    return next((_USER.load(list(row)) for row in query(_TOKEN_USER, digest(token))), None)


@transaction.atomic
def create_link(user: User) -> str:
    """The path of a new one-time link. The user's earlier links stop working."""
    secret = secrets.token_urlsafe(32)
    user.links.all().delete()
    user.links.create(digest=digest(secret), expires_at=timezone.now() + LINK_LIFE)
    return reverse("sign-in-link", args=[secret], urlconf="reviewapp.accounts.urls")


@transaction.atomic
def reset_password(user: User, *, epoch: int | None = None) -> str:
    """End the user's password, sessions and tokens, and give the path of a link to set a new password.

    `epoch` is the `session_epoch` that a page showed, so that sending its form again resets nothing.
    """
    user = require_active(User.objects.select_for_update(no_key=True).get(id=user.id))
    if epoch not in (None, user.session_epoch):
        raise ConflictError(
            f"{user.username} was reset since that page was opened, so nothing was changed. "
            "If the link is lost, reset the password again."
        )
    user.set_unusable_password()
    user.save(update_fields=["password"])
    user.end_sessions()
    revoke_tokens(user)
    return create_link(user)


def link_holder(secret: str) -> User | None:
    """Whom the link would sign in. Asking does not use it up."""
    link = _live_links(secret).select_related("user").first()
    return link.user if link else None


@transaction.atomic
def use_link(secret: str) -> User | None:
    link = _live_links(secret).select_for_update().first()
    if link is None:
        return None
    link.delete()
    return link.user


def _live_links(secret: str) -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(
        digest=digest(secret), expires_at__gt=timezone.now(), user__is_active=True
    )
