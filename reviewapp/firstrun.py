"""What `spanreview up` prepares: the first user, and the demo."""

from importlib import resources
from urllib.parse import urlencode

import orjson
from django.contrib.auth.hashers import make_password
from django.db import transaction

from extraction.engines import engine_class
from extraction.labels import Label
from reviewapp.accounts.credentials import create_link
from reviewapp.accounts.models import User
from reviewapp.imports.uploads import import_lines
from reviewapp.projects.models import Project
from reviewapp.projects.setup import create_project

DEMO = "demo"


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
        project = create_project(user=admin, slug=DEMO, name="Demo", labels=labels)
        files = sorted((resources.files("reviewapp") / "demo").iterdir(), key=lambda file: file.name)
        lines = [orjson.dumps({"id": file.name, "text": file.read_text("utf-8")}) for file in files]
        import_lines(project=project, user=admin, lines=lines, name="Demo documents")
    return f"/projects/{DEMO}/review/"


def _admin() -> User:
    first = {"is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username="admin", defaults=first)[0]
