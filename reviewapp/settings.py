"""Django's settings, from the environment and the data folder: see docs/reference/configuration.md."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from extraction.errors import InputError
from reviewapp.runtime import environment


def _seconds(name: str, default: int) -> int:
    text = environment.variable(name) or str(default)
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise InputError(f"{name} must be a whole number of seconds, such as {default}.")
    return int(text)


def _prices(name: str) -> tuple[float, float] | None:
    text = environment.variable(name)
    if not text:
        return None
    if not (found := re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*[, ]\s*(\d+\.?\d*|\.\d+)\s*", text)):
        raise InputError(f"{name} is the prices of a million tokens in and out, such as 0.15,0.60.")
    return float(found[1]), float(found[2])


PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

# Without a key Django refuses to sign anything, so only commands that need none will run.
SECRET_KEY = environment.secret_key() or ""
DEBUG = False
PUBLIC_URL = environment.public_url()
_site = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", _site.hostname or "localhost"]
ALLOWED_HOSTS += os.environ.get("SPANREVIEW_ALLOWED_HOSTS", "").replace(",", " ").split()
CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]

# Lowest first: each imports only those before it.
APPS = [
    "audit",
    "accounts",
    "projects",
    "documents",
    "operations",
    "review",
    "runs",
    "imports",
    "exports",
    "workbench",
    "training",
    "quality",
    "home",
    "webhooks",
    "removal",
]
FORMER_APPS = [
    "datasets",
    "erasure",
    "inspections",
    "language_model",
    "links",
    "mistakes",
    "originals",
    "sheets",
]
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    "pgtrigger",
    *(f"reviewapp.{app}" for app in APPS),
    *(f"reviewapp.former_apps.{app}" for app in FORMER_APPS),
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "reviewapp.accounts.middleware.guard",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviewapp.errors.RefusalMiddleware",
]
ROOT_URLCONF = "reviewapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.static", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 1024**2  # Of a pasted text or a JSON body. Files have limits of their own.
DATA_UPLOAD_MAX_NUMBER_FILES = 200
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # Served from where they are installed, so there is no collectstatic step.

DATABASES: dict[str, Any] = {"default": dj_database_url.parse(environment.database_url())}
DATABASES["default"]["ENGINE"] = "reviewapp.db.backend"
DATABASES["default"].setdefault("OPTIONS", {})["prepare_threshold"] = 1
# Every thread keeps its connection: a new one for each request would cost Postgres four times the CPU.
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = environment.redis_url()

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator", "OPTIONS": options}
    for name, options in (
        ("MinimumLength", {"min_length": 12}),
        ("CommonPassword", {}),
        ("NumericPassword", {}),
        ("UserAttributeSimilarity", {}),
    )
]
# A session lasts this long from its last renewal: see reviewapp/accounts/middleware.py.
SESSION_COOKIE_AGE = _seconds("SPANREVIEW_IDLE_SECONDS", 3600)
CSRF_FAILURE_VIEW = "reviewapp.accounts.middleware.refuse_forgery"
OIDC = {
    name: environment.variable(f"SPANREVIEW_OIDC_{name.upper()}") or ""
    for name in ("issuer", "client_id", "client_secret", "name", "sign_up")
}
if any(OIDC.values()) and not (OIDC["issuer"].startswith(("https://", "http://")) and OIDC["client_id"]):
    raise InputError("OpenID Connect needs SPANREVIEW_OIDC_ISSUER (a URL) and SPANREVIEW_OIDC_CLIENT_ID.")

# Spanreview speaks no TLS itself, so an https address means that a proxy stands before it.
BEHIND_PROXY = _site.scheme == "https"
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _site.netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]  # Probes do not come through the proxy.
    # Under the year that browsers' preload lists ask for, so nobody can enrol the host but its owner.
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

USE_I18N = False
TIME_ZONE = "UTC"

# The module that runs each kind of job: see reviewapp/operations/ledger.py.
JOBS = {
    "operation": "reviewapp.operations.work",
    "read": "reviewapp.imports.read_job",
    "scan": "reviewapp.imports.scan_job",
    "process": "reviewapp.runs.process_job",
    "own_firm": "reviewapp.runs.own_firm.follow_job",
    "training.follow": "reviewapp.training.follow_job",
    "quality": "reviewapp.quality.jobs",
    "layouts": "reviewapp.runs.layouts.follow_job",
}
LEASE_SECONDS = _seconds("SPANREVIEW_LEASE_SECONDS", 900)
LLM_PRICES = _prices("SPANREVIEW_LLM_PRICES")
HEARTBEAT_SECONDS = float(os.environ.get("SPANREVIEW_HEARTBEAT_SECONDS", 5))

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "class": "reviewapp.logs.SafeFormatter",
            "format": "{asctime} {levelname} {name} {message}",
            "style": "{",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "reviewapp": {"level": "INFO"},
        "extraction": {"level": "INFO"},
        # It reports a download that fails midway, with the URL and the exception.
        "gunicorn.error": {"handlers": ["stderr"], "propagate": False},
    },
}
