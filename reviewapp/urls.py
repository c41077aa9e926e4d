from importlib.util import find_spec

from django.conf import settings
from django.urls import include, path

from reviewapp.api.routes import api
from reviewapp.health import healthz

# Each app of ours that has pages lists them in its `urls`.
PAGES = [f"{app}.urls" for app in settings.INSTALLED_APPS if app.startswith("reviewapp.")]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", api.urls),
    *(path("", include(module)) for module in PAGES if find_spec(module)),
]
handler404 = "reviewapp.errors.refuse"
handler500 = "reviewapp.errors.crash"
