"""Finding what the apps, and the folders of features inside them, register under a module's name."""

from functools import cache
from importlib import import_module
from types import ModuleType

from django.conf import settings


@cache
def modules_named(name: str) -> list[ModuleType]:
    """Import each module of this name. The lowest app's come first, and an app's before its features'."""
    found = []
    for app in settings.APPS:
        folder = settings.PACKAGE / app
        for path in (*folder.glob(f"{name}.py"), *sorted(folder.glob(f"*/{name}.py"))):
            parts = path.relative_to(settings.PACKAGE).with_suffix("").parts
            found.append(import_module(".".join(("reviewapp", *parts))))
    return found
