"""Saving the language model's server, and giving the one in force to the engine."""

import base64
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from extraction.engines.llm.server import Server, ServerSettings
from extraction.errors import EngineError, InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.errors import ConflictError
from reviewapp.projects.language_model.guard import GuardedTransport, allowed_addresses
from reviewapp.projects.models import Project, SavedServer

LONGEST = {"url": 2_000, "model": 200, "key": 8_000}
MOST_SECONDS, MOST_AT_ONCE = 3_600, 64
_NAMES = {
    "url": "the language model's address",
    "model": "the model's name",
    "key": "the API key",
    "timeout": "the time limit",
    "concurrency": "the number of requests at once",
}
_NO_SERVER = (
    "The llm engine has no server. A site admin sets one up under Language model, "
    "or the operator sets SPANREVIEW_LLM_URL and SPANREVIEW_LLM_MODEL."
)
_UNREADABLE_KEY = (
    "The language model's API key cannot be read, because the site's secret key has changed. "
    "A site admin must enter it again under Language model."
)


@dataclass(frozen=True)
class Entered:
    """What a site admin gives. With no `key`, the saved one is kept; an empty one removes it."""

    url: str
    model: str
    key: str | None = field(default=None, repr=False)
    timeout: int = 120
    concurrency: int = 4


def require_site_admin(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only a site admin sets up the language model.")


def server_in_force() -> ServerSettings:
    """The environment wins. But a key goes only to the address that it was given with."""
    operators = ServerSettings.from_environment()
    if operators.url:
        return operators
    saved = SavedServer.objects.first()
    if saved is None:
        return replace(operators, fault=_NO_SERVER)
    key = _decrypted(saved.encrypted_key)
    settings = _settings(Entered(saved.url, saved.model, key, saved.timeout, saved.concurrency))
    return replace(settings, fault=_UNREADABLE_KEY if key is None else "")


def checked(entered: Entered) -> ServerSettings:
    """The settings that would be in force if these were saved. Raises InputError if they cannot be."""
    if ServerSettings.from_environment().url:
        raise ConflictError(
            "SPANREVIEW_LLM_URL sets the server, and wins over these settings. The operator can unset it."
        )
    for name, longest in LONGEST.items():
        given = getattr(entered, name) or ""
        if len(given) > longest or not given.strip().isprintable():
            raise InputError(f"Give {_NAMES[name]} as one line of at most {longest:,} characters.")
    if not (entered.url.strip() and entered.model.strip()):
        raise InputError("Give the server's address and the model's name.")
    settings = _settings(replace(entered, key=_key_for(entered)))
    try:
        allowed_addresses(Server.of(settings).endpoint)
    except EngineError as error:
        raise InputError(str(error)) from None
    return settings


def save_server(*, user: User, entered: Entered) -> None:
    settings = checked(entered)  # Outside the transaction: it may wait for a name to be looked up.
    values = {
        "url": settings.url,
        "model": entered.model.strip(),
        "encrypted_key": _cipher().encrypt(settings.key.encode()).decode() if settings.key else "",
        "timeout": entered.timeout,
        "concurrency": entered.concurrency,
        "changed_by": user,
    }
    with transaction.atomic():
        SavedServer.objects.update_or_create(id=1, defaults=values)
        _record(user, {"server": urlsplit(settings.url).netloc, "model": settings.model})


@transaction.atomic
def remove_server(*, user: User) -> None:
    if SavedServer.objects.all().delete()[0]:
        _record(user, {"server": None})


def projects_that_ask() -> QuerySet[Project]:
    return Project.objects.filter(engines__has_key="llm").order_by("id")


def _record(user: User, data: dict[str, str | None]) -> None:
    """Where a project's documents are sent belongs in its trail."""
    for project in projects_that_ask():
        chain.append(project, "settings.language_model", actor=user.username, data=data)


def _settings(entered: Entered) -> ServerSettings:
    operators = ServerSettings.from_environment()
    overridden = [name for name in ("model", "timeout", "concurrency") if getattr(operators, name)]
    return ServerSettings(
        url=entered.url.strip(),
        model=operators.model or entered.model.strip(),
        key=(entered.key or "").strip(),
        timeout=operators.timeout or str(entered.timeout),
        concurrency=operators.concurrency or str(entered.concurrency),
        names=_NAMES | {name: operators.names[name] for name in overridden},
        transport=GuardedTransport,
    )


def _key_for(entered: Entered) -> str:
    """A saved key is never sent to another server, where whoever typed the address could read it."""
    saved = SavedServer.objects.first()
    if entered.key is not None or not (saved and saved.encrypted_key):
        return entered.key or ""
    if entered.url.strip().split("/")[:3] != saved.url.split("/")[:3]:
        raise InputError("The saved API key is for another server. Enter the key for this one, or remove it.")
    if (key := _decrypted(saved.encrypted_key)) is None:
        raise InputError(_UNREADABLE_KEY)
    return key


def _cipher() -> Fernet:
    secret = salted_hmac("spanreview.language_model", "key", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(secret))


def _decrypted(encrypted: str) -> str | None:
    try:
        return _cipher().decrypt(encrypted).decode() if encrypted else ""
    except InvalidToken:
        return None
