"""What `spanreview up` prepares: the first user, and the demo."""

from importlib import resources
from importlib.resources.abc import Traversable
from urllib.parse import urlencode

import orjson
from django.contrib.auth.hashers import make_password
from django.db import transaction

from extraction.engines import engine_class
from extraction.labels import Label
from reviewapp.accounts.credentials import create_link
from reviewapp.accounts.models import User
from reviewapp.imports.uploads import ImportOptions, import_lines, start_import
from reviewapp.projects.models import Project
from reviewapp.projects.setup import create_project
from reviewapp.projects.templates import from_template

DEMO, INVOICES = "demo", "demo-invoices"
_FOLDER = resources.files("reviewapp") / "demo"


def ensure_admin(next: str | None = None) -> str | None:
    """The path of a one-time link that signs `admin` in and goes on to `next`, until they have a password."""
    admin = _admin()
    if admin.has_usable_password() or not admin.is_active:
        return None
    return create_link(admin) + ("?" + urlencode({"next": next}, safe="/") if next else "")


@transaction.atomic
def load_demo() -> str:
    """The demo's documents go to the workers like any others. Gives the path of its review page."""
    if not Project.objects.filter(slug=DEMO).exists():
        admin = _admin()
        labels = [Label.named(name) for name in engine_class("rules").default_labels]
        # With no spot checks among them, its items come in the order that the tutorial shows.
        project = create_project(user=admin, slug=DEMO, name="Demo", labels=labels, spot_check_rate=0)
        files = _files(_FOLDER)
        lines = [orjson.dumps({"id": file.name, "text": file.read_text("utf-8")}) for file in files]
        import_lines(project=project, user=admin, lines=lines, name="Demo documents")
        _load_invoices(admin)
    return f"/projects/{DEMO}/review/"


def _load_invoices(admin: User) -> None:
    """A second project, with fields: two PDFs and a scan."""
    if Project.objects.filter(slug=INVOICES).exists():
        return
    project = from_template("invoices", user=admin, slug=INVOICES, name="Demo invoices")
    for file in _files(_FOLDER / "invoices"):
        with file.open("rb") as opened:
            start_import(project=project, user=admin, file=opened, name=file.name, options=ImportOptions())


def _files(folder: Traversable) -> list[Traversable]:
    return sorted((file for file in folder.iterdir() if file.is_file()), key=lambda file: file.name)


def _admin() -> User:
    first = {"is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username="admin", defaults=first)[0]
